package io.wakeline.cdc.spring;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.Provider;
import io.wakeline.cdc.spi.Settings;
import io.wakeline.cdc.spi.SinkProvider;
import io.wakeline.cdc.spi.SourceProvider;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Collectors;
import javax.sql.DataSource;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.boot.jdbc.DataSourceBuilder;
import org.springframework.boot.jdbc.UnsupportedDataSourcePropertyException;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.SimpleDriverDataSource;

/** Reads an application's properties. Its beans and listeners supply defaults for the missing ones. */
final class ApplicationConfig {
    private final ApplicationContext context;
    private final BoundProperties properties;
    private final Map<String, String> defaults = new LinkedHashMap<>();
    private final List<Provider<?>> providers = new ArrayList<>();

    private record SourceBean(ChangeSource source) implements SourceProvider {
        @Override
        public String type() {
            return "bean";
        }

        @Override
        public ChangeSource create(Settings settings) {
            return source;
        }
    }

    private ApplicationConfig(ApplicationContext context) {
        this.context = context;
        this.properties = new BoundProperties(context.getEnvironment());
    }

    /**
     * What to run.
     *
     * @param everyReplica the source of the listeners that run in every process, if there are any
     */
    record Result(Configuration configuration, Optional<DirectSource> everyReplica) {}

    /** Empty if the application has neither a property nor a listener. */
    static Optional<Result> read(ApplicationContext context) {
        ApplicationConfig config = new ApplicationConfig(context);
        Listeners listeners = Listeners.of(context);
        if (config.properties.isEmpty() && listeners.instances().isEmpty()) {
            return Optional.empty();
        }
        Configuration configuration = config.read(listeners);
        return Optional.of(new Result(
                configuration,
                Optional.of(listeners.tables(EveryReplica::isInstance))
                        .filter(tables -> !tables.isEmpty())
                        .map(tables -> EveryReplica.source(
                                config.groupName(),
                                configuration,
                                tables,
                                config.registrations(configuration, tables)))));
    }

    /** The registrations of the properties. If those have none, one for each of the given tables. */
    private List<CaptureRegistration> registrations(Configuration configuration, List<String> tables) {
        return configuration
                .capture()
                .filter(capture -> properties.has("tables"))
                .map(capture -> capture.logger().registrations())
                .orElseGet(() -> tables.stream().map(CaptureRegistration::of).toList());
    }

    /** A pipeline with a directory has no name of its own. */
    private String groupName() {
        return properties
                .text("name")
                .orElseGet(() -> context.getEnvironment()
                        .getProperty("spring.application.name", "application")
                        .replaceAll("\\W", "_"));
    }

    private Configuration read(Listeners listeners) {
        if (properties.has("metrics")) {
            throw new ConfigurationException(
                    "wakeline.metrics is for the cdc command. Here Spring Boot's Actuator serves the metrics and the health");
        }
        context.getBeanProvider(SinkProvider.class).forEach(providers::add);
        for (String instance : listeners.instances()) {
            if (!instance.matches("[\\w-]*\\D[\\w-]*") || instance.contains(".")) {
                throw new ConfigurationException(
                        "A listener's instance needs a name of letters, digits, _ and -, which '" + instance
                                + "' is not");
            } else if (properties.has("instances." + instance + ".sink.type")) {
                throw new ConfigurationException("Instance " + instance + " has listeners, so its sink takes no type");
            }
            ListenerSinks sink = new ListenerSinks(context, listeners, instance);
            providers.add(sink);
            defaults.put("instances." + instance + ".sink.type", sink.type());
        }
        if (!properties.has("remote")) {
            addSource();
            if (listeners.instances().stream().anyMatch(listeners::isTransactional)) {
                // Direct mode commits a chunk whole, and each failure within it has the calls before it made again.
                defaults.put("chunk-rows", "1000");
            }
            // The pipeline needs some table, even if only the temporary source will run.
            List<String> shared = listeners.tables(instance -> !EveryReplica.isInstance(instance));
            List<String> tables = properties.has("tables")
                    ? List.of()
                    : shared.isEmpty() ? listeners.tables(instance -> true) : shared;
            for (int index = 0; index < tables.size(); index++) {
                defaults.put("tables[" + index + "]", tables.get(index));
            }
        }
        Configuration configuration = Configuration.of(BoundProperties.PREFIX, properties.tree(defaults), providers);
        Set<TableName> mappedInto = configuration.instances().stream()
                .flatMap(instance -> instance.maps().stream())
                .flatMap(map -> map.into().stream())
                .collect(Collectors.toSet());
        configuration
                .capture()
                .ifPresent(capture -> requireCaptured(
                        listeners,
                        registrations(configuration, listeners.tables(instance -> true)),
                        capture.logger().excludes(),
                        mappedInto));
        return configuration;
    }

    /** Refuses a listener of an uncaptured table. Adding the table could capture data that the properties exclude on purpose. */
    private static void requireCaptured(
            Listeners listeners,
            List<CaptureRegistration> registrations,
            List<String> excludes,
            Set<TableName> mappedInto) {
        ConfigurationException.throwIfAny(listeners.tables(instance -> true).stream()
                .flatMap(tables -> TablePattern.parse(tables).exactName().stream())
                .filter(table -> !mappedInto.contains(table))
                .filter(table -> registrations.stream()
                                .noneMatch(registration -> registration.table().matches(table))
                        || excludes.stream().map(TablePattern::parse).anyMatch(excluded -> excluded.matches(table)))
                .map(table -> "A listener of " + table
                        + " would never be called, since wakeline.tables lacks that table, or wakeline.exclude has it")
                .toList());
    }

    private void addSource() {
        ChangeSource bean = context.getBeanProvider(ChangeSource.class).getIfAvailable();
        if (bean != null) {
            providers.add(new SourceBean(bean));
        }

        if (bean == null && !properties.has("source.url")) {
            context.getBeanProvider(DataSource.class).ifUnique(this::addConnectionOf);
        }
        String url = properties.text("source.url").orElse(defaults.getOrDefault("source.url", ""));
        defaults.put(
                "source.type",
                bean != null ? "bean" : url.strip().matches("jdbc:(mariadb|mysql):.*") ? "mysql" : "postgres");
    }

    /** Uses the DataSource's URL. Its password is used only if the properties name no other user. */
    private void addConnectionOf(DataSource dataSource) {
        SimpleDriverDataSource details;
        try {
            details = DataSourceBuilder.derivedFrom(dataSource)
                    .type(SimpleDriverDataSource.class)
                    .build();
        } catch (UnsupportedDataSourcePropertyException hidden) {
            return;
        }
        Optional.ofNullable(details.getUrl())
                .ifPresent(url -> defaults.put("source.url", withDriverProperties(url, dataSource)));
        if (!properties.has("source.user")) {
            Optional.ofNullable(details.getUsername()).ifPresent(user -> defaults.put("source.user", user));
            Optional.ofNullable(details.getPassword()).ifPresent(password -> defaults.put("source.password", password));
        }
    }

    /** Hikari keeps settings such as {@code sslmode} beside the URL. They go first, since the driver takes a key's last value. Only
     * PostgreSQL's driver decodes percent escapes. */
    private static String withDriverProperties(String url, DataSource dataSource) {
        StringBuilder query = new StringBuilder();
        BeanWrapper pool = new BeanWrapperImpl(unwrapped(dataSource));
        if (pool.isReadableProperty("dataSourceProperties")
                && pool.getPropertyValue("dataSourceProperties") instanceof Properties extra) {
            extra.forEach((key, value) -> query.append(key)
                    .append('=')
                    .append(url.startsWith("jdbc:postgresql:") ? URLEncoder.encode(value.toString(), UTF_8) : value)
                    .append('&'));
        }
        String[] parts = url.split("\\?", 2);
        return query.isEmpty() ? url : parts[0] + "?" + query + (parts.length > 1 ? parts[1] : "");
    }

    private static DataSource unwrapped(DataSource dataSource) {
        return dataSource instanceof DelegatingDataSource wrapper && wrapper.getTargetDataSource() != null
                ? unwrapped(wrapper.getTargetDataSource())
                : dataSource;
    }
}
