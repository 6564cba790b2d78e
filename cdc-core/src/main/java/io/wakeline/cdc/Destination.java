package io.wakeline.cdc;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The settings of a map that determine its target table and whether old rows are kept. {@link Placement} is their
 * result for one source table.
 */
record Destination(
        Optional<TableName> into, Map<String, String> tags, boolean softDeletes, Optional<List<String>> history) {
    static final Destination SAME = new Destination(Optional.empty(), Map.of(), false, Optional.empty());

    private static final Pattern VARIABLE = Pattern.compile("\\$[A-Za-z]+");

    Destination withTag(String column, String value) {
        VARIABLE.matcher(value)
                .results()
                .map(MatchResult::group)
                .filter(name -> !name.equals("$schema") && !name.equals("$table"))
                .findFirst()
                .ifPresent(name -> {
                    throw new ConfigurationException(
                            "The tag " + column + " has a variable that is neither $schema nor $table");
                });
        if (value.isEmpty()) {
            throw new ConfigurationException("The tag " + column + " has no value");
        }
        return new Destination(
                into,
                ImmutableMap.<String, String>builder()
                        .putAll(tags)
                        .put(column, value)
                        .buildKeepingLast(),
                softDeletes,
                history);
    }

    TableName tableOf(TableName source) {
        return into.orElse(source);
    }

    Map<String, String> tagsOf(TableName source) {
        return Maps.transformValues(
                tags,
                value -> VARIABLE.matcher(value)
                        .replaceAll(variable -> Matcher.quoteReplacement(
                                variable.group().equals("$schema") ? source.schema() : source.name())));
    }

    boolean keepsRows() {
        return softDeletes || history.isPresent();
    }

    boolean isPlain() {
        return tags.isEmpty() && !keepsRows();
    }
}
