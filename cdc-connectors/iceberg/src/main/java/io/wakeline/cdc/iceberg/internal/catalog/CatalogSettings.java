package io.wakeline.cdc.iceberg.internal.catalog;

import com.google.common.io.Closer;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.SupportsNamespaces;

/** Iceberg's own properties of a catalog, and its {@code name}. */
public final class CatalogSettings {
    private static final String NAME = "name";
    private static final Pattern SQLITE = Pattern.compile("^(jdbc:sqlite:(?:file:)?+)([^:?][^?]*)");

    private final Map<String, String> properties;

    /** The function makes a relative local path absolute. */
    public CatalogSettings(Map<String, String> given, UnaryOperator<Path> resolve) {
        properties = new HashMap<>(given);
        properties.computeIfPresent(CatalogUtil.ICEBERG_CATALOG_TYPE, (key, type) -> type.toLowerCase(Locale.ROOT));
        properties.computeIfPresent(
                CatalogProperties.URI,
                (key, uri) -> SQLITE.matcher(uri)
                        .replaceFirst(file ->
                                Matcher.quoteReplacement(file.group(1) + resolve.apply(Path.of(file.group(2))))));
        localWarehouse()
                .ifPresent(folder -> properties.put(
                        CatalogProperties.WAREHOUSE_LOCATION,
                        resolve.apply(folder).normalize().toString()));
    }

    public Map<String, String> properties() {
        return Collections.unmodifiableMap(properties);
    }

    /** The mistakes that can be seen without a connection. */
    public List<String> mistakes() {
        if (properties.containsKey(CatalogProperties.CATALOG_IMPL)) {
            return List.of();
        } else if (type().equals("hadoop")) {
            return List.of(
                    "A Hadoop catalog cannot commit safely on object storage. Give the catalog the type jdbc or rest");
        } else if (!Set.of("jdbc", "rest", "glue", "hive", "nessie", "bigquery").contains(type())) {
            return List.of("The Iceberg catalog needs a type, such as jdbc or rest"
                    + (type().isEmpty() ? "" : ", and '" + type() + "' is none"));
        }
        List<String> required = type().equals("jdbc")
                ? List.of(CatalogProperties.URI, CatalogProperties.WAREHOUSE_LOCATION)
                : type().equals("rest") ? List.of(CatalogProperties.URI) : List.of();
        return required.stream()
                .filter(key -> properties.getOrDefault(key, "").isBlank())
                .map(key -> "A " + type() + " catalog needs a " + key)
                .toList();
    }

    /** Connects. It first creates the folders of a local warehouse and a SQLite file, for their owner alone. */
    public Catalog create() throws IOException {
        for (Path folder : localFolders()) {
            DurableFiles.createDirectories(folder);
        }
        return connect();
    }

    /** Empty if the catalog is a SQLite file that does not exist yet. */
    public Optional<Catalog> openExisting() {
        return sqliteFile().filter(Files::notExists).isPresent() ? Optional.empty() : Optional.of(connect());
    }

    /** Tries the catalog and its storage, and throws or says what would keep the sink from working. */
    public List<String> check() throws IOException {
        Catalog catalog = openExisting().orElse(null);
        try (Closer closer = Closer.create()) {
            if (catalog instanceof Closeable connection) {
                closer.register(connection);
            }
            if (catalog instanceof SupportsNamespaces namespaces) {
                namespaces.listNamespaces();
            }
            if (type().equals("jdbc") && localWarehouse().isEmpty()) {
                Map<String, String> all = withDefaults();
                closer.register(CatalogUtil.loadFileIO(all.get(CatalogProperties.FILE_IO_IMPL), all, null))
                        .newInputFile(all.get(CatalogProperties.WAREHOUSE_LOCATION) + "/wakeline-check")
                        .exists();
            }
        }
        return localFolders().stream()
                .distinct()
                .flatMap(folder -> DurableFiles.unwritable(folder).stream())
                .toList();
    }

    private Catalog connect() {
        return CatalogUtil.buildIcebergCatalog(properties.getOrDefault(NAME, "wakeline"), withDefaults(), null);
    }

    private Map<String, String> withDefaults() {
        Map<String, String> all = new HashMap<>(properties);
        all.remove(NAME);
        all.putIfAbsent(CatalogProperties.FILE_IO_IMPL, LakeFileIO.class.getName());
        sqliteFile().ifPresent(file -> all.putIfAbsent("jdbc.schema-version", "V1"));
        return all;
    }

    private List<Path> localFolders() {
        return Stream.concat(localWarehouse().stream(), sqliteFile().map(Path::getParent).stream())
                .toList();
    }

    /** For a REST catalog, a warehouse is a name that the server knows. */
    private Optional<Path> localWarehouse() {
        return Optional.ofNullable(properties.get(CatalogProperties.WAREHOUSE_LOCATION))
                .filter(location -> type().equals("jdbc") && !location.isBlank())
                .flatMap(LakeFileIO::localPath);
    }

    private Optional<Path> sqliteFile() {
        Matcher found = SQLITE.matcher(properties.getOrDefault(CatalogProperties.URI, ""));
        return found.find() ? Optional.of(Path.of(found.group(2))) : Optional.empty();
    }

    private String type() {
        return properties.getOrDefault(CatalogUtil.ICEBERG_CATALOG_TYPE, "");
    }
}
