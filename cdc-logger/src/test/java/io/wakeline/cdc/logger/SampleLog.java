package io.wakeline.cdc.logger;

import static io.wakeline.cdc.logger.testing.Logs.PATIENCE;
import static io.wakeline.cdc.logger.testing.QueueSource.NOTES;
import static io.wakeline.cdc.logger.testing.QueueSource.ORDERS;
import static io.wakeline.cdc.logger.testing.QueueSource.row;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.SpecialValue;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.logger.testing.QueueSource;
import io.wakeline.cdc.spi.Checkpoint;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.UUID;
import java.util.stream.Stream;

/** A small log with a little of everything. The one under {@code format-1} was written by {@link #main}, and must never change. */
final class SampleLog {
    static final TableSchema KINDS = kinds();
    static final Row ALL_KINDS = Row.of(
            KINDS,
            true,
            -7,
            70_000,
            Long.MIN_VALUE,
            1.5f,
            -0.1,
            new BigDecimal("12345678901234567890.10"),
            "größe",
            new byte[] {0, -1},
            new UUID(1, 2),
            LocalDate.of(-43, 3, 15),
            LocalTime.of(1, 2, 3, 4),
            LocalDateTime.of(2026, 1, 5, 10, 0),
            Instant.parse("1969-12-31T23:59:59.999999Z"),
            SpecialValue.NAN);

    private SampleLog() {}

    public static void main(String[] args) {
        write(Path.of(args[0]));
    }

    static ChangeLogger.Builder logger(Path directory, QueueSource source) {
        return ChangeLogger.builder(directory)
                .source(source)
                .segmentSize(500)
                .retention(Retention.byAge(Duration.ofDays(36_500)))
                .register("public.*")
                .register(CaptureRegistration.of("public.notes").named("notes").withColumns("id"))
                .groups(GroupDefinitions.builder()
                        .group("quiet")
                        .registration("notes")
                        .build());
    }

    static QueueSource source() {
        QueueSource source = new QueueSource(ORDERS, NOTES, KINDS);
        source.commit(Instant.ofEpochSecond(1), out -> {
            out.insert(ALL_KINDS);
            out.insert(row(NOTES, 1));
            out.update(row(ORDERS, 1), Row.of(ORDERS, 2, null));
        });
        source.commit(Instant.ofEpochSecond(2), out -> {
            out.delete(new RowBuilder(ORDERS).addLong(2).addAbsent().build());
            out.truncate(NOTES);
            out.state(new byte[] {42});
        });
        return source;
    }

    static void write(Path directory) {
        try (ChangeLogger logger = logger(directory, source()).start();
                ConsumerHold hold = logger.log().hold("reader")) {
            logger.awaitCaughtUp(PATIENCE);
            logger.control().suspend("notes");
            hold.store(Checkpoint.at(logger.log().state().orElseThrow().endOf(2)));
        }
    }

    private static TableSchema kinds() {
        TableSchema.Builder schema = TableSchema.builder("public.kinds");
        Stream.of(
                        "BOOLEAN",
                        "INT16",
                        "INT32",
                        "INT64",
                        "FLOAT32",
                        "FLOAT64",
                        "DECIMAL",
                        "TEXT",
                        "BYTES",
                        "UUID",
                        "DATE",
                        "TIME",
                        "TIMESTAMP",
                        "INSTANT",
                        "OTHER")
                .forEach(kind -> schema.column(kind, ValueKind.valueOf(kind)));
        return schema.build();
    }
}
