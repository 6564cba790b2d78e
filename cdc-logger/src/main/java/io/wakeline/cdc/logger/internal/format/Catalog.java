package io.wakeline.cdc.logger.internal.format;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.logger.Epoch;
import io.wakeline.cdc.logger.LogDamageException;
import io.wakeline.cdc.logger.LoggedGroup;
import io.wakeline.cdc.logger.LoggedTable;
import io.wakeline.cdc.spi.SchemaCodec;
import io.wakeline.cdc.spi.io.ByteReader;
import io.wakeline.cdc.spi.io.ByteWriter;
import io.wakeline.cdc.spi.io.Checksummed;
import io.wakeline.cdc.spi.io.FormatVersion;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;

/**
 * What a commit knows that rarely changes. It has a file of its own, which is written only when it has changed.
 *
 * <pre>
 * u8 format version, u64 log, varint generation
 * list of epochs: u32 id, varint first transaction
 * list of groups: text name, text mask, varint first segment, varint deleted through, signed deleted time
 * list of tables: schema, list of varint group, list of text column, list of varint withheld id,
 *                 varint first in, varint loaded in, text stale reason
 * registrations
 * bytes source state
 * from version 2: list of text excluded pattern, list of text source identity
 * </pre>
 */
@SuppressWarnings("ArrayRecordComponent") // Never changed once it is here, and never compared.
public record Catalog(
        List<Epoch> epochs,
        List<LoggedGroup> groups,
        List<LoggedTable> tables,
        RegistrationBook registrations,
        byte[] sourceState,
        List<String> sourceIdentity) {
    private static final FormatVersion VERSION = new FormatVersion(2);

    public static Catalog empty() {
        return new Catalog(List.of(), List.of(), List.of(), RegistrationBook.empty(), new byte[0], List.of());
    }

    public Catalog withEpochs(List<Epoch> all) {
        return new Catalog(List.copyOf(all), groups, tables, registrations, sourceState, sourceIdentity);
    }

    public Catalog withGroups(List<LoggedGroup> all) {
        return new Catalog(epochs, List.copyOf(all), tables, registrations, sourceState, sourceIdentity);
    }

    public Catalog withTables(Collection<LoggedTable> all) {
        return new Catalog(epochs, groups, List.copyOf(all), registrations, sourceState, sourceIdentity);
    }

    public Catalog withRegistrations(RegistrationBook book) {
        return new Catalog(epochs, groups, tables, book, sourceState, sourceIdentity);
    }

    public Catalog withSourceState(byte[] state) {
        return new Catalog(epochs, groups, tables, registrations, state, sourceIdentity);
    }

    public Catalog withSourceIdentity(List<String> identity) {
        return new Catalog(epochs, groups, tables, registrations, sourceState, List.copyOf(identity));
    }

    public byte[] encode(LogId log, long generation) {
        return Checksummed.wrap(out -> {
            VERSION.write(out);
            out.writeLong(log.value());
            out.writeVarint(generation);
            out.writeAll(epochs, epoch -> {
                out.writeInt(epoch.id());
                out.writeVarint(epoch.firstTransaction());
            });
            out.writeAll(groups, group -> write(group, out));
            out.writeAll(tables, table -> write(table, out));
            registrations.write(out);
            out.writeSized(sourceState);
            out.writeAll(registrations.excludes(), pattern -> out.writeText(pattern.toString()));
            out.writeAll(sourceIdentity, out::writeText);
        });
    }

    public static Catalog decode(byte[] bytes, LogId log, long generation, Path file) {
        ByteReader in =
                Checksummed.unwrap(bytes).orElseThrow(() -> new LogDamageException(file, 0, "its checksum is wrong"));
        int version = VERSION.read(in, file);
        if (in.readLong() != log.value() || in.readVarint() != generation) {
            throw new LogDamageException(file, 0, "it belongs to another log or commit");
        }
        Catalog first = new Catalog(
                in.readAll(() -> new Epoch(in.readInt(), in.readVarint())),
                in.readAll(() -> new LoggedGroup(
                        in.readText(), in.readText(), in.readVarint(), in.readVarint(), in.readSigned())),
                in.readAll(() -> new LoggedTable(
                        SchemaCodec.read(in),
                        in.readAll(in::readSize),
                        in.readAll(in::readText),
                        in.readAll(in::readSize),
                        in.readVarint(),
                        in.readVarint(),
                        in.readText())),
                RegistrationBook.read(in),
                in.readSized(),
                List.of());
        return version == 1
                ? first
                : first.withRegistrations(
                                first.registrations().withExcludes(in.readAll(() -> TablePattern.parse(in.readText()))))
                        .withSourceIdentity(in.readAll(in::readText));
    }

    private static void write(LoggedGroup group, ByteWriter out) {
        out.writeText(group.name());
        out.writeText(group.mask());
        out.writeVarint(group.firstSegment());
        out.writeVarint(group.deletedThrough());
        out.writeSigned(group.deletedTime());
    }

    private static void write(LoggedTable table, ByteWriter out) {
        SchemaCodec.write(table.schema(), out);
        out.writeAll(table.groups(), group -> out.writeVarint(group));
        out.writeAll(table.columnList(), out::writeText);
        out.writeAll(table.withheld(), id -> out.writeVarint(id));
        out.writeVarint(table.firstIn());
        out.writeVarint(table.loadedIn());
        out.writeText(table.staleReason());
    }
}
