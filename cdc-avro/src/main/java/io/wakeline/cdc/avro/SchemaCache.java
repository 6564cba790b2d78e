package io.wakeline.cdc.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.file.FolderName;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.avro.Schema;

/**
 * The Avro schemas that one instance has published, in {@code schemas/TABLE/NNNNNN.avsc}. A new one is added by itself if
 * older messages read correctly with it. Any other is set aside as {@code refused.avsc} and stops the instance, until it is
 * {@linkplain #reset accepted}.
 */
public final class SchemaCache {
    private static final String REFUSED = "refused.avsc";

    /** A table's latest schema, and the one that stopped the instance, if any did. */
    public record Entry(TableName table, int version, String schema, Optional<String> refused) {}

    private final Path instance;
    private final Path root;

    private SchemaCache(Path instance) {
        this.instance = instance;
        this.root = instance.resolve("schemas");
    }

    /** The cache in an instance's own folder. */
    public static SchemaCache of(Path instanceDirectory) {
        return new SchemaCache(instanceDirectory);
    }

    /** Lists the schemas that it holds, and changes nothing. */
    public List<Entry> report() {
        List<Entry> entries = new ArrayList<>();
        try {
            for (Path folder : DurableFiles.list(root)) {
                List<Path> versions = versions(folder);
                if (!versions.isEmpty()) {
                    Path refused = folder.resolve(REFUSED);
                    entries.add(new Entry(
                            TableName.parse(Files.readString(folder.resolve("table"))),
                            versions.size(),
                            Files.readString(versions.get(versions.size() - 1)),
                            Files.exists(refused) ? Optional.of(Files.readString(refused)) : Optional.empty()));
                }
            }
        } catch (IOException failure) {
            throw WakelineException.cannot("read " + root, failure);
        }
        return entries;
    }

    /** Accepts the refused schemas of these tables, and returns whose they were. */
    public List<TableName> reset(TablePattern tables) {
        return each(entry -> entry.refused().isPresent() && tables.matches(entry.table()), folder -> {
            add(folder, Files.readString(folder.resolve(REFUSED)));
            Files.delete(folder.resolve(REFUSED));
        });
    }

    /** Forgets these tables' schemas, so that the next of each is taken as its first. Returns whose they were. */
    public List<TableName> clear(TablePattern tables) {
        return each(entry -> tables.matches(entry.table()), DurableFiles::deleteTree);
    }

    void follow(TableSchema table, Schema schema) {
        Path folder = root.resolve(FolderName.of(table.table()));
        String text = schema.toString();
        try {
            String latest = null;
            for (Path version : versions(folder)) {
                latest = Files.readString(version);
                if (latest.equals(text)) {
                    // Also an earlier one, which comes again in a replay.
                    return;
                }
            }
            Optional<String> problem = Optional.ofNullable(latest)
                    .flatMap(older ->
                            Compatibility.problem(new Schema.Parser().parse(older), schema, table.formerNames()));
            if (problem.isPresent()) {
                DurableFiles.replace(folder.resolve(REFUSED), text.getBytes(UTF_8));
                throw new WakelineException("Older messages of " + table.table()
                        + " would be misread with its new Avro schema: " + problem.get()
                        + ". Once its consumers are ready, run: "
                        + Remedies.acceptSchema(String.valueOf(instance.getFileName()), table.table()));
            }
            DurableFiles.createDirectories(folder);
            DurableFiles.replace(
                    folder.resolve("table"), table.table().toString().getBytes(UTF_8));
            add(folder, text);
        } catch (IOException failure) {
            throw WakelineException.cannot("keep a schema in " + folder, failure);
        }
    }

    private interface FolderAction {
        void apply(Path folder) throws IOException;
    }

    private List<TableName> each(Predicate<Entry> which, FolderAction action) {
        List<TableName> tables =
                report().stream().filter(which).map(Entry::table).toList();
        try {
            for (TableName table : tables) {
                action.apply(root.resolve(FolderName.of(table)));
            }
        } catch (IOException failure) {
            throw WakelineException.cannot("change " + root, failure);
        }
        return tables;
    }

    private static void add(Path folder, String text) throws IOException {
        DurableFiles.replace(
                folder.resolve(
                        String.format(Locale.ROOT, "%06d.avsc", versions(folder).size() + 1)),
                text.getBytes(UTF_8));
    }

    private static List<Path> versions(Path folder) throws IOException {
        return DurableFiles.list(folder).stream()
                .filter(file -> String.valueOf(file.getFileName()).matches("\\d+\\.avsc"))
                .toList();
    }
}
