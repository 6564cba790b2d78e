package io.wakeline.cdc.config;

import com.google.common.primitives.Ints;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.RowCondition;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;

/** One entry under an instance's {@code maps}. */
final class MapConfig {
    private final Document document;
    private final Block block;
    private final List<UnaryOperator<ExtractionMap>> steps = new ArrayList<>();

    private MapConfig(Document document, Node node) {
        this.document = document;
        this.block = document.block(node, "a map");
    }

    /** Empty if the entry is invalid. */
    static Optional<ExtractionMap> read(Document document, Node node) {
        return document.attempt(node, () -> new MapConfig(document, node).read());
    }

    private ExtractionMap read() {
        block.optionalText("name").ifPresent(name -> steps.add(map -> map.named(name)));
        readColumns();
        readRows();
        ExtractionMap map = ExtractionMap.of(block.text("table"));
        for (UnaryOperator<ExtractionMap> step : steps) {
            map = step.apply(map);
        }
        return map;
    }

    private void readColumns() {
        list("columns").ifPresent(names -> steps.add(map -> map.columns(names)));
        list("without").ifPresent(names -> steps.add(map -> map.without(names)));
        list("text").ifPresent(names -> steps.add(map -> map.asText(names)));
        block.properties("rename").forEach((from, to) -> steps.add(map -> map.rename(from, to)));
        block.properties("lengths")
                .forEach((column, length) -> Optional.ofNullable(Ints.tryParse(length))
                        .filter(number -> number > 0)
                        .ifPresentOrElse(
                                number -> steps.add(map -> map.length(column, number)),
                                () -> block.reject(
                                        "lengths",
                                        "The length of column " + column + " must be a whole number above zero")));
        allOrList("zeroDatesAsNull").ifPresent(names -> steps.add(map -> map.zeroDatesAsNull(names)));
        allOrList("beforeImages").ifPresent(names -> steps.add(map -> map.withBeforeImages(names)));
        allOrList("changeIndicators").ifPresent(names -> steps.add(map -> map.withChangeIndicators(names)));
        block.flag("captureColumns").filter(on -> on).ifPresent(on -> steps.add(ExtractionMap::withCaptureColumns));
        block.choice("imageType", ExtractionMap.ImageType.class)
                .ifPresent(type -> steps.add(map -> map.imageType(type)));
    }

    private void readRows() {
        Map<String, Node> conditions = block.named("where");
        if (conditions.isEmpty() && block.has("where")) {
            block.reject(
                    "where",
                    "'where' has no condition, and would let every row through. Write one as in {tenant_id: 7}, or leave it out");
        }
        conditions.forEach((column, node) -> document.attempt(
                        node, () -> conditionOf(column, node).declaredAt(document.place(node)))
                .ifPresent(condition -> steps.add(map -> map.where(condition))));
        block.optionalText("into").ifPresent(table -> steps.add(map -> map.into(table)));
        block.properties("tag").forEach((column, value) -> steps.add(map -> map.tag(column, value)));
        block.flag("softDeletes").filter(on -> on).ifPresent(on -> steps.add(ExtractionMap::softDeletes));
        allOrList("history").ifPresent(names -> steps.add(map -> map.history(names)));
    }

    /** Parses a condition: a value, a list of values, or a block with a range or {@code isNull}. */
    private RowCondition conditionOf(String column, Node node) {
        if (node instanceof MappingNode) {
            Block condition = document.block(node, "the condition on " + column);
            Optional<String> from = condition.optionalText("from");
            Optional<String> to = condition.optionalText("to");
            if (!condition.flag("isNull").orElse(false)) {
                return RowCondition.range(column, from.orElse(null), to.orElse(null));
            } else if (from.isPresent() || to.isPresent()) {
                throw new ConfigurationException("The condition on " + column + " has both a range and isNull");
            }
            return RowCondition.isNull(column);
        }
        List<@Nullable String> values = new ArrayList<>();
        for (Node item : node instanceof SequenceNode list ? list.getValue() : document.asList(node)) {
            if (!(item instanceof ScalarNode scalar)) {
                throw new ConfigurationException("The list for " + column + " must have only values");
            }
            values.add(
                    scalar.isPlain() && scalar.getValue().matches("~|null|Null|NULL") ? null : document.text(scalar));
        }
        return RowCondition.oneOf(column, values);
    }

    private Optional<String[]> list(String key) {
        return Optional.of(block.texts(key).toArray(String[]::new)).filter(names -> names.length > 0);
    }

    private Optional<String[]> allOrList(String key) {
        return block.isFlag(key)
                ? block.flag(key).filter(all -> all).map(all -> new String[0])
                : block.value(key).flatMap(names -> list(key));
    }
}
