package io.wakeline.cdc.mysql;

import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.Settings;
import io.wakeline.cdc.spi.SourceProvider;

/** Offers the source to the {@code cdc} command. Either type reads either server. */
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

    /** {@code type: mariadb}. */
    public static final class MariaDb extends MySqlSourceProvider {
        @Override
        public String type() {
            return "mariadb";
        }
    }

    /** {@code type: mysql}. */
    public static final class MySql extends MySqlSourceProvider {
        @Override
        public String type() {
            return "mysql";
        }
    }
}
