package io.wakeline.cdc.postgres;

import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.Settings;
import io.wakeline.cdc.spi.SourceProvider;

/** Creates a {@link PostgresSource} from settings with {@code type: postgres}, as used by the {@code cdc} command. */
public final class PostgresSourceProvider implements SourceProvider {
    @Override
    public String type() {
        return "postgres";
    }

    @Override
    public ChangeSource create(Settings settings) {
        PostgresSource.Builder source = PostgresSource.builder(settings.text("url"));
        settings.optionalText("user").ifPresent(source::user);
        settings.optionalText("password").ifPresent(source::password);
        settings.optionalText("publication").ifPresent(source::publication);
        settings.duration("timeout").ifPresent(source::timeout);
        settings.texts("messages").forEach(source::messages);
        if (settings.flag("failoverSlot").orElse(false)) {
            source.failoverSlot();
        }
        if (settings.flag("skipLargeObjects").orElse(false)) {
            source.skipLargeObjects();
        }
        return source.build();
    }
}
