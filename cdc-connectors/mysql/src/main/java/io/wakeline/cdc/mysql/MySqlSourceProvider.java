package io.wakeline.cdc.mysql;

import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.Settings;
import io.wakeline.cdc.spi.SourceProvider;

/**
 * Creates a {@link MySqlSource} from settings, as used by the {@code cdc} command. The types {@code mariadb} and
 * {@code mysql} both work with either server.
 */
public abstract class MySqlSourceProvider implements SourceProvider {
    private MySqlSourceProvider() {}

    @Override
    public ChangeSource create(Settings settings) {
        MySqlSource.Builder source = MySqlSource.builder(settings.text("url"));
        settings.optionalText("user").ifPresent(source::user);
        settings.optionalText("password").ifPresent(source::password);
        settings.duration("timeout").ifPresent(source::timeout);
        if (settings.flag("consumersHandleCascades").orElse(false)) {
            source.consumersHandleCascades();
        }
        return source.build();
    }

    /** The provider for {@code type: mariadb}. */
    public static final class MariaDb extends MySqlSourceProvider {
        @Override
        public String type() {
            return "mariadb";
        }
    }

    /** The provider for {@code type: mysql}. */
    public static final class MySql extends MySqlSourceProvider {
        @Override
        public String type() {
            return "mysql";
        }
    }
}
