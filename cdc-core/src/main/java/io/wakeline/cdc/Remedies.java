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
 * Builds the advice that error messages give. Each method returns the text for one fix: Java calls or, if the process
 * is the {@code cdc} command, a command line to paste or keys for the configuration file.
 */
public final class Remedies {
    private static final Pattern PLAIN = Pattern.compile("[\\w./-]+");
    private static volatile @Nullable Path file;

    private Remedies() {}

    /**
     * Switches all advice to the form for the {@code cdc} command with this configuration file. The command calls this
     * first.
     */
    public static void forCommandWith(Path configuration) {
        file = configuration;
    }

    /** Says how to reload every table, from a new position if the source has lost the old one. */
    public static String reloadAll() {
        return either(
                command("reload") + " --all",
                "LoggerControl.of(directory).reloadAll(), or in direct mode Publisher.builder(source).name(name).reload(\"*.*\")");
    }

    /** Says how to reload one table for every consumer. */
    public static String reload(TableName table) {
        return either(
                command("reload") + " " + shell(table),
                "LoggerControl.of(directory).reload(" + java(table)
                        + "), or in direct mode Publisher.builder(source).name(name).reload(" + java(table) + ")");
    }

    /**
     * Says how to make one instance skip these tables until they are reloaded. It misses no change of any other table.
     */
    public static String reloadFor(String instance, Collection<?> tables) {
        return either(
                command("reload") + " " + each(tables, Remedies::shell, " ") + " --instance " + shell(instance),
                publisher(instance) + ".reload(" + each(tables, Remedies::java, ", ") + ")");
    }

    /** Says how to move an instance to the end of the log and reload all its tables. */
    public static String startOver(String instance) {
        return either(
                        command("reset") + " --instance " + shell(instance) + " --to end && ",
                        publisher(instance) + ".sink(sink).fromEnd().reset(), and then ")
                + reloadFor(instance, List.of("*.*"));
    }

    /** Says how to replace a log whose directory was lost. */
    public static String recover() {
        return either(command("recover"), "recover() on the Pipeline.Builder");
    }

    /**
     * Says how to replace a lost log that has to be named, because it cannot be distinguished from another pipeline's.
     */
    public static String recover(LogId lost) {
        return either(
                command("recover") + " --log " + lost,
                "recover(LogId.parse(" + java(lost) + ")) on the Pipeline.Builder");
    }

    /** Says how to restart a stopped instance. */
    public static String restart(String instance) {
        return either(
                command("restart") + " --instance " + shell(instance), "pipeline.restart(" + java(instance) + ")");
    }

    /** Says how to make an instance skip the change at which it has stopped. */
    public static String skip(String instance) {
        return either(
                command("skip") + " --instance " + shell(instance),
                "pipeline.skip(" + java(instance) + "), or skip() on the instance's Publisher.Builder");
    }

    /** Says how to drop a consumer, so that retention stops waiting for it. */
    public static String drop(String instance) {
        return either(
                command("drop") + " --instance " + shell(instance), "Publisher.drop(log, " + java(instance) + ")");
    }

    /** Says how to drop an instance in direct mode, which also drops its slot. */
    public static String dropDirect(String instance) {
        return either(
                command("drop") + " --instance " + shell(instance),
                "Publisher.builder(directSource).name(" + java(instance) + ").sink(sink).drop()");
    }

    /** Says how to make an Avro instance accept a table's new schema. */
    public static String acceptSchema(String instance, TableName table) {
        return either(
                command("schema reset") + " --instance " + shell(instance) + " --table " + shell(table),
                "SchemaCache.of(log.instanceDirectory(" + java(instance) + ")).reset(TablePattern.parse(" + java(table)
                        + "))");
    }

    /** Says how to list the registrations and their statuses. */
    public static String listRegistrations() {
        return either(command("registration list"), "LoggerControl.of(directory).registrations()");
    }

    /** Says how to exclude tables from capture. */
    public static String exclude(Collection<?> tables) {
        return either(
                "exclude: [" + each(tables, Remedies::yaml, ", ") + "]",
                ".exclude(" + each(tables, Remedies::java, ", ") + ")");
    }

    /** Returns a sentence with the ways to get whole before images and unchanged large values. */
    public static String wholeRows(TableSchema table) {
        return (table.beforeImageRemedy().isEmpty()
                        ? "If the pipeline has a log, register"
                        : "Run at the source: " + table.beforeImageRemedy()
                                + "; or, if the pipeline has a log, register")
                + " the table with " + wholeRows(table.placement().source());
    }

    /** Returns the registration that makes the logger keep a table's rows. */
    public static String wholeRows(TableName table) {
        return either(
                "{table: " + yaml(table) + ", wholeRows: true}",
                "CaptureRegistration.of(" + java(table) + ").wholeRows()");
    }

    /** Says how to deliver a column as text, which can hold any value. */
    public static String mapAsText(TableName table, String column) {
        return map(table, "text: [" + yaml(column) + "]", ".asText(" + java(column) + ")");
    }

    /** Says how to deliver NULL in place of a table's zero dates. */
    public static String mapZeroDatesAsNull(TableName table) {
        return map(table, "zeroDatesAsNull: true", ".zeroDatesAsNull()");
    }

    /** Says how to limit the lengths of these columns. The lengths in the text are only examples. */
    public static String mapLengths(TableName table, List<String> columns) {
        return map(
                table,
                "lengths: {" + each(columns, column -> yaml(column) + ": 100", ", ") + "}",
                each(columns, column -> ".length(" + java(column) + ", 100)", ""));
    }

    /** Says how to omit these columns from what an instance delivers. */
    public static String mapWithout(TableName table, String... columns) {
        return map(
                table,
                "without: [" + each(List.of(columns), Remedies::yaml, ", ") + "]",
                ".without(" + each(List.of(columns), Remedies::java, ", ") + ")");
    }

    /** Returns {@code inFile} if the process is the {@code cdc} command, and otherwise {@code inJava}. */
    public static String either(String inFile, String inJava) {
        return file != null ? inFile : inJava;
    }

    /**
     * In Java, maps also select tables, so adding a single map would exclude every other table. A second map for the
     * same table would either have no effect, or expose what the first one omits.
     */
    private static String map(TableName table, String setting, String calls) {
        return either(
                        "maps: [{table: " + yaml(table) + ", " + setting + "}]",
                        ".map(ExtractionMap.of(" + java(table) + ")" + calls
                                + "), and after it .map(ExtractionMap.of(\"*.*\")) if the consumer had no map before")
                + ". If a map already matches that table, do not add a second map: put that " + either("key", "call")
                + " into the existing map, using the source's name for any column that the map renames";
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
