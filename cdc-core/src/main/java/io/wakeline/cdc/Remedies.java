package io.wakeline.cdc;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Words the steps that messages advise. They are Java calls, unless the process is the {@code cdc} command: then they are
 * commands that can be pasted, and keys of its file.
 */
public final class Remedies {
    private static final Pattern PLAIN = Pattern.compile("[\\w./-]+");
    private static volatile @Nullable Path file;

    private Remedies() {}

    /** For the {@code cdc} command, before it does anything else. */
    public static void forCommandWith(Path configuration) {
        file = configuration;
    }

    /** Loads every table again, from a new position if the source has lost the old one. */
    public static String reloadAll() {
        return either(
                command("reload") + " --all",
                "LoggerControl.of(directory).reloadAll(), or in direct mode Publisher.builder(source).name(name).reload(\"*.*\")");
    }

    /** Loads one table again for every consumer. */
    public static String reload(TableName table) {
        return either(
                command("reload") + " " + shell(table),
                "LoggerControl.of(directory).reload(" + java(table)
                        + "), or in direct mode Publisher.builder(source).name(name).reload(" + java(table) + ")");
    }

    /** Has one instance pass over these tables until they are loaded again. It misses nothing of any other table. */
    public static String reloadFor(String instance, Collection<?> tables) {
        return either(
                command("reload") + " " + each(tables, Remedies::shell, " ") + " --instance " + shell(instance),
                publisher(instance) + ".reload(" + each(tables, Remedies::java, ", ") + ")");
    }

    /** Moves an instance to the end of the log, and has all its tables loaded again. */
    public static String startOver(String instance) {
        return either(
                        command("reset") + " --instance " + shell(instance) + " --to end && ",
                        publisher(instance) + ".sink(sink).fromEnd().reset(), and then ")
                + reloadFor(instance, List.of("*.*"));
    }

    /** Takes the place of a log whose directory was lost. */
    public static String recover() {
        return either(command("recover"), "recover() on the Pipeline.Builder");
    }

    /** The same for a log that cannot be told from another pipeline's. */
    public static String recover(LogId lost) {
        return either(
                command("recover") + " --log " + lost,
                "recover(LogId.parse(" + java(lost) + ")) on the Pipeline.Builder");
    }

    /** Starts a stopped instance again. */
    public static String restart(String instance) {
        return either(
                command("restart") + " --instance " + shell(instance), "pipeline.restart(" + java(instance) + ")");
    }

    /** Has an instance pass over the change on which it has stopped. */
    public static String skip(String instance) {
        return either(
                command("skip") + " --instance " + shell(instance),
                "pipeline.skip(" + java(instance) + "), or skip() on the instance's Publisher.Builder");
    }

    /** Forgets a consumer, so that retention stops waiting for it. */
    public static String drop(String instance) {
        return either(
                command("drop") + " --instance " + shell(instance), "Publisher.drop(log, " + java(instance) + ")");
    }

    /** The same in direct mode, where it also drops the instance's slot. */
    public static String dropDirect(String instance) {
        return either(
                command("drop") + " --instance " + shell(instance),
                "Publisher.builder(directSource).name(" + java(instance) + ").sink(sink).drop()");
    }

    /** Has an Avro instance accept a table's new schema. */
    public static String acceptSchema(String instance, TableName table) {
        return either(
                command("schema reset") + " --instance " + shell(instance) + " --table " + shell(table),
                "SchemaCache.of(log.instanceDirectory(" + java(instance) + ")).reset(TablePattern.parse(" + java(table)
                        + "))");
    }

    /** Lists the registrations and their statuses. */
    public static String listRegistrations() {
        return either(command("registration list"), "LoggerControl.of(directory).registrations()");
    }

    /** Leaves tables out of capture. */
    public static String exclude(Collection<?> tables) {
        return either(
                "exclude: [" + each(tables, Remedies::yaml, ", ") + "]",
                ".exclude(" + each(tables, Remedies::java, ", ") + ")");
    }

    /** The two ways to get whole old rows and large values, as a sentence. */
    public static String wholeRows(TableSchema table) {
        return (table.beforeImageRemedy().isEmpty()
                        ? "If the pipeline has a log, register"
                        : "Run at the source: " + table.beforeImageRemedy()
                                + "; or, if the pipeline has a log, register")
                + " the table with " + wholeRows(table.placement().source());
    }

    /** The registration that has the logger keep a table's rows. */
    public static String wholeRows(TableName table) {
        return either(
                "{table: " + yaml(table) + ", wholeRows: true}",
                "CaptureRegistration.of(" + java(table) + ").wholeRows()");
    }

    /** Delivers a column as text, which holds any value. */
    public static String mapAsText(TableName table, String column) {
        return map(table, "text: [" + yaml(column) + "]", ".asText(" + java(column) + ")");
    }

    /** Delivers NULL in place of a table's zero dates. */
    public static String mapZeroDatesAsNull(TableName table) {
        return map(table, "zeroDatesAsNull: true", ".zeroDatesAsNull()");
    }

    /** The lengths are examples. */
    public static String mapLengths(TableName table, List<String> columns) {
        return map(
                table,
                "lengths: {" + each(columns, column -> yaml(column) + ": 100", ", ") + "}",
                each(columns, column -> ".length(" + java(column) + ", 100)", ""));
    }

    /** Leaves these columns out of what an instance delivers. */
    public static String mapWithout(TableName table, String... columns) {
        return map(
                table,
                "without: [" + each(List.of(columns), Remedies::yaml, ", ") + "]",
                ".without(" + each(List.of(columns), Remedies::java, ", ") + ")");
    }

    /** A setting, as the file has it and as a builder does. */
    public static String either(String inFile, String inJava) {
        return file != null ? inFile : inJava;
    }

    /**
     * In Java a map also selects, so one by itself would leave every other table out. A second map for a table would do
     * nothing, or let through what the first keeps back.
     */
    private static String map(TableName table, String setting, String calls) {
        return either(
                        "maps: [{table: " + yaml(table) + ", " + setting + "}]",
                        ".map(ExtractionMap.of(" + java(table) + ")" + calls
                                + "), and after it .map(ExtractionMap.of(\"*.*\")) if the consumer had no map before")
                + ". If a map already matches that table, add no second one: put that " + either("key", "call")
                + " into it, with the source's name for a column that it renames";
    }

    private static String command(String verb) {
        return "cdc " + verb + " " + shell(String.valueOf(file));
    }

    private static String publisher(String instance) {
        return "Publisher.builder(log).name(" + java(instance) + ")";
    }

    private static String each(Collection<?> items, Function<Object, String> quoting, String between) {
        return items.stream().map(quoting).collect(Collectors.joining(between));
    }

    private static String shell(Object word) {
        String text = word.toString();
        return PLAIN.matcher(text).matches() ? text : "'" + text.replace("'", "'\\''") + "'";
    }

    private static String yaml(Object word) {
        return word.toString().matches("(?!null$)[A-Za-z_][\\w.]*") ? word.toString() : java(word);
    }

    /** JSON's quoting, which Java and YAML both read. */
    private static String java(Object word) {
        return '"' + new String(JsonStringEncoder.getInstance().quoteAsString(word.toString())) + '"';
    }
}
