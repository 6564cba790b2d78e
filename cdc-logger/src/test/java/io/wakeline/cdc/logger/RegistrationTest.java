package io.wakeline.cdc.logger;

import static io.wakeline.cdc.logger.testing.Logs.PATIENCE;
import static io.wakeline.cdc.logger.testing.QueueSource.NOTES;
import static io.wakeline.cdc.logger.testing.QueueSource.ORDERS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.logger.testing.Logs;
import io.wakeline.cdc.logger.testing.QueueSource;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RegistrationTest {
    @TempDir
    Path directory;

    private final QueueSource source = new QueueSource();

    private ChangeLogger start(CaptureRegistration... registrations) {
        ChangeLogger.Builder builder = ChangeLogger.builder(directory).source(source);
        Stream.of(registrations).forEach(builder::register);
        ChangeLogger logger = builder.start();
        logger.awaitCaughtUp(PATIENCE);
        return logger;
    }

    private List<String> story() {
        return Logs.changes(directory).stream()
                .map(change -> change.operation() + " " + change.table().name() + change.after())
                .toList();
    }

    private List<String> statuses() {
        return LoggerControl.of(directory).registrations().stream()
                .map(each -> each.name() + " " + each.status())
                .toList();
    }

    @Test
    void aSuspendedTableLogsNothingAndIsLoadedAfreshWhenItResumes() {
        try (ChangeLogger logger = start(CaptureRegistration.of("public.*"))) {
            source.insert(ORDERS, 1);
            logger.awaitCaughtUp(PATIENCE);
            logger.control().suspend("orders");
            source.insert(ORDERS, 2);
            source.insert(NOTES, 3);
            logger.awaitCaughtUp(PATIENCE);
            logger.control().activate("PUBLIC.orders");
            logger.awaitCaughtUp(PATIENCE);
        }

        assertThat(story())
                .containsExactly(
                        "insert orders{id=1, text=row 1}", "insert notes{id=3, text=row 3}", "truncate orders{}");
    }

    @Test
    void theDirectoryOwnsTheStatusAndAllowsOnlyLegalMoves() {
        CaptureRegistration orders =
                CaptureRegistration.of("public.orders").named("ord").withStatus(CaptureRegistration.Status.INACTIVE);
        start(orders).close();
        LoggerControl control = LoggerControl.of(directory);

        assertThatThrownBy(() -> control.suspend("ord"))
                .hasMessageContaining("is inactive, and cannot become suspended");
        assertThatThrownBy(() -> control.retire("ord")).hasMessageContaining("is inactive, and cannot become history");
        assertThatThrownBy(() -> control.activate("nope"))
                .isInstanceOf(ConfigurationException.class)
                .hasMessageContaining("no registration nope");
        control.activate("ord");
        source.insert(ORDERS, 1);
        start(orders).close();
        assertThat(statuses()).containsExactly("ord active");

        assertThatThrownBy(() ->
                        control.register(CaptureRegistration.of("public.orders").named("ord2")))
                .hasMessageContaining("Only one can be active");
        control.retire("ord");
        assertThatThrownBy(() -> control.activate("ord")).hasMessageContaining("Register its table under a new name");
        control.register(CaptureRegistration.of("public.orders").named("ord2"));
        start(orders).close();
        assertThat(statuses()).containsExactly("ord history", "ord2 active");
        assertThat(story()).containsExactly("insert orders{id=1, text=row 1}", "truncate orders{}");
    }

    @Test
    void aChangeWhileRunningStandsUntilTheConfigurationItselfChanges() {
        CaptureRegistration all = CaptureRegistration.of("public.orders");
        try (ChangeLogger logger = start(all)) {
            logger.control().register(all.withColumns("id"));
            logger.control().register(CaptureRegistration.of("public.notes"));
            logger.awaitCaughtUp(PATIENCE);
        }
        source.insert(ORDERS, 1);
        source.insert(NOTES, 2);
        start(all).close();
        source.insert(ORDERS, 3);
        start(all.withCondense(CaptureRegistration.Condense.NONE)).close();

        assertThat(story())
                .containsExactly("truncate orders{}", "insert orders{id=1}", "insert notes{id=2, text=row 2}");
    }

    @Test
    void severalLoggersRunSideBySide(@TempDir Path second) {
        QueueSource other = new QueueSource();
        try (ChangeLogger one = start(CaptureRegistration.of("public.*"));
                ChangeLogger two = ChangeLogger.builder(second)
                        .source(other)
                        .register("public.*")
                        .start()) {
            source.insert(ORDERS, 1);
            other.insert(ORDERS, 2);
            one.awaitCaughtUp(PATIENCE);
            two.awaitCaughtUp(PATIENCE);
        }

        assertThat(List.of(Logs.ids(Logs.changes(directory)), Logs.ids(Logs.changes(second))))
                .containsExactly(List.of(1), List.of(2));
    }
}
