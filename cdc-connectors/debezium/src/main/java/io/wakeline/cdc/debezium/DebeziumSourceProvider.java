package io.wakeline.cdc.debezium;

import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.Settings;
import io.wakeline.cdc.spi.SourceProvider;
import java.util.function.Function;

/** Makes each built-in preset available as a source {@code type} in the configuration of the {@code cdc} command. */
public abstract class DebeziumSourceProvider implements SourceProvider {
    private final String type;
    private final Function<String, DebeziumSource.Builder> preset;

    private DebeziumSourceProvider(String type, Function<String, DebeziumSource.Builder> preset) {
        this.type = type;
        this.preset = preset;
    }

    @Override
    public String type() {
        return type;
    }

    @Override
    public ChangeSource create(Settings settings) {
        DebeziumSource.Builder source = preset.apply(settings.text("url")).user(settings.text("user"));
        settings.optionalText("password").ifPresent(source::password);
        settings.properties("properties").forEach(source::property);

        return source.build();
    }

    /** {@code type: sqlserver}. */
    public static final class SqlServer extends DebeziumSourceProvider {
        /** For {@link java.util.ServiceLoader}. */
        public SqlServer() {
            super("sqlserver", DebeziumSource::sqlServer);
        }
    }

    /** {@code type: oracle}. */
    public static final class Oracle extends DebeziumSourceProvider {
        /** For {@link java.util.ServiceLoader}. */
        public Oracle() {
            super("oracle", DebeziumSource::oracle);
        }
    }

    /** {@code type: db2}. */
    public static final class Db2 extends DebeziumSourceProvider {
        /** For {@link java.util.ServiceLoader}. */
        public Db2() {
            super("db2", DebeziumSource::db2);
        }
    }
}
