package io.wakeline.cdc.logger.internal.format;

import com.google.common.collect.ImmutableMap;
import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Mask;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.SchemaCodec;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The registrations that a log's directory keeps.
 *
 * <pre>
 * list of: registration, u8 configured, [registration]
 * list of: text name, text status
 * list of: text schema, text table
 *
 * registration: text table, text name, list of text column, text condense, text status,
 *               u8 flags (1 keeps dropped partitions, 2 events only, 4 masked, 8 whole rows),
 *               [list of: text column, text id of its mask]
 * </pre>
 *
 * @param statuses by name, for each registration whose status has been changed
 * @param tables the tables that the registrations have matched at the source
 * @param excludes the tables that no registration captures; the {@link Manifest} stores them
 */
public record RegistrationBook(
        List<Definition> definitions,
        Map<String, CaptureRegistration.Status> statuses,
        List<TableName> tables,
        List<TablePattern> excludes) {
    private static final int KEEPS_DROPPED_PARTITIONS = 1;
    private static final int EVENTS_ONLY = 2;
    private static final int MASKED = 4;
    private static final int WHOLE_ROWS = 8;

    /** A registration's current definition, and its configured one from the logger's last start, if any. */
    public record Definition(
            CaptureRegistration current, @Nullable CaptureRegistration configured) {}

    public static RegistrationBook empty() {
        return new RegistrationBook(List.of(), Map.of(), List.of(), List.of());
    }

    public RegistrationBook withDefinitions(Collection<Definition> all) {
        return new RegistrationBook(List.copyOf(all), statuses, tables, excludes);
    }

    public RegistrationBook withStatuses(Map<String, CaptureRegistration.Status> all) {
        return new RegistrationBook(definitions, all, tables, excludes);
    }

    public RegistrationBook withTables(Collection<TableName> all) {
        return new RegistrationBook(definitions, statuses, List.copyOf(new TreeSet<>(all)), excludes);
    }

    public RegistrationBook withExcludes(List<TablePattern> all) {
        return new RegistrationBook(definitions, statuses, tables, all);
    }

    void write(ByteWriter out) {
        out.writeAll(definitions, definition -> {
            write(definition.current(), out);
            CaptureRegistration configured = definition.configured();
            out.writeBoolean(configured != null);
            if (configured != null) {
                write(configured, out);
            }
        });
        out.writeAll(statuses.entrySet(), status -> {
            out.writeText(status.getKey());
            out.writeText(status.getValue().name());
        });
        out.writeAll(tables, table -> SchemaCodec.write(table, out));
    }

    static RegistrationBook read(ByteReader in) {
        return new RegistrationBook(
                in.readAll(() -> new Definition(readRegistration(in), in.readBoolean() ? readRegistration(in) : null)),
                in.readAll(() -> Map.entry(in.readText(), CaptureRegistration.Status.valueOf(in.readText()))).stream()
                        .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue)),
                in.readAll(() -> SchemaCodec.readName(in)),
                List.of());
    }

    public static void write(CaptureRegistration registration, ByteWriter out) {
        out.writeText(registration.table().toString());
        out.writeText(registration.name());
        out.writeAll(registration.columns(), out::writeText);
        out.writeText(registration.condense().name());
        out.writeText(registration.status().name());
        out.write((registration.keepsDroppedPartitions() ? KEEPS_DROPPED_PARTITIONS : 0)
                | (registration.onlyEvents() ? EVENTS_ONLY : 0)
                | (registration.keepsRows() ? WHOLE_ROWS : 0)
                | (registration.masks().isEmpty() ? 0 : MASKED));
        if (!registration.masks().isEmpty()) {
            out.writeAll(registration.masks().entrySet(), mask -> {
                out.writeText(mask.getKey());
                out.writeText(mask.getValue().id());
            });
        }
    }

    public static CaptureRegistration readRegistration(ByteReader in) {
        TablePattern table = TablePattern.parse(in.readText());
        String name = in.readText();
        List<String> columns = in.readAll(in::readText);
        CaptureRegistration.Condense condense = CaptureRegistration.Condense.valueOf(in.readText());
        CaptureRegistration.Status status = CaptureRegistration.Status.valueOf(in.readText());
        int flags = in.readByte();
        return new CaptureRegistration(
                table,
                name,
                columns,
                condense,
                status,
                (flags & KEEPS_DROPPED_PARTITIONS) != 0,
                (flags & EVENTS_ONLY) != 0,
                (flags & WHOLE_ROWS) != 0,
                (flags & MASKED) == 0
                        ? Map.of()
                        : ImmutableMap.copyOf(in.readAll(() -> Map.entry(in.readText(), Mask.stored(in.readText())))));
    }
}
