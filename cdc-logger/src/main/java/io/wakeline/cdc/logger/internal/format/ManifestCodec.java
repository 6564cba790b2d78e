package io.wakeline.cdc.logger.internal.format;

import com.google.common.collect.ImmutableMap;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.logger.LogDamageException;
import io.wakeline.cdc.logger.spi.Epoch;
import io.wakeline.cdc.logger.spi.LoggedGroup;
import io.wakeline.cdc.spi.SourceName;
import io.wakeline.cdc.support.storage.Checksummed;
import io.wakeline.cdc.support.storage.FormatVersion;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A manifest is stored as a run of records, each with what has changed since the one before. So a change costs its own
 * size, however many tables there are.
 *
 * <pre>
 * u32 CRC32C of the rest, u32 length, u8 format version, u64 log, varint generation
 * each after a u8 that says whether it follows:
 *     list of epochs: u32 id, varint first transaction
 *     list of groups: text name, text mask, varint first segment, varint deleted through, signed deleted time
 *     registrations, list of text excluded pattern
 *     bytes source state
 *     list of text source fingerprint, text source kind, text source database
 * list of tables, as {@link TableCodec} draws them
 * list of parts of the source's state: text name, bytes
 * </pre>
 *
 * Versions 1 and 2 have one record: epochs, groups, tables, registrations and source state, and in version 2 the
 * excluded patterns and the source's fingerprint.
 */
public final class ManifestCodec {
    private static final FormatVersion VERSION = new FormatVersion(3);
    private static final int HEADER_SIZE = 8;

    private ManifestCodec() {}

    /** The record that leads from one manifest to a later one. */
    public static byte[] encode(Manifest from, Manifest to, LogId log, long generation) {
        return Checksummed.wrap(out -> {
            VERSION.write(out);
            out.writeLong(log.value());
            out.writeVarint(generation);
            if (differ(from.epochs(), to.epochs(), out)) {
                out.writeAll(to.epochs(), epoch -> {
                    out.writeInt(epoch.id());
                    out.writeVarint(epoch.firstTransaction());
                });
            }
            if (differ(from.groups(), to.groups(), out)) {
                out.writeAll(to.groups(), group -> write(group, out));
            }
            if (differ(from.registrations(), to.registrations(), out)) {
                to.registrations().write(out);
                out.writeAll(to.registrations().excludes(), pattern -> out.writeText(pattern.toString()));
            }
            if (differ(from.sourceState(), to.sourceState(), out)) {
                out.writeSized(to.sourceState());
            }
            if (differ(
                    List.of(from.sourceFingerprint(), from.sourceName()),
                    List.of(to.sourceFingerprint(), to.sourceName()),
                    out)) {
                out.writeAll(to.sourceFingerprint(), out::writeText);
                out.writeText(to.sourceName().kind());
                out.writeText(to.sourceName().database());
            }
            out.writeAll(to.tables().since(from.tables()).values(), table -> TableCodec.write(table, out));
            out.writeAll(to.sourceParts().since(from.sourceParts()).entrySet(), part -> {
                out.writeText(part.getKey());
                out.writeSized(part.getValue());
            });
        });
    }

    /** Applies one record or more, which lie at an offset of a file. */
    public static Manifest decode(Manifest from, byte[] bytes, LogId log, long generation, Object file, long offset) {
        Manifest manifest = from;
        int at = 0;
        do {
            long start = offset + at;
            ByteReader in = Checksummed.unwrap(bytes, at)
                    .orElseThrow(() -> new LogDamageException(file, start, "its checksum is wrong"));
            at += HEADER_SIZE + in.remaining();
            int version = VERSION.read(in, file);
            if (in.readLong() != log.value() || in.readVarint() != generation) {
                throw new LogDamageException(file, start, "it belongs to another log or commit");
            }
            manifest = version < 3 ? readWhole(in, version) : readChanges(in, manifest);
        } while (at < bytes.length);
        return manifest;
    }

    private static Manifest readChanges(ByteReader in, Manifest from) {
        Manifest manifest = in.readBoolean() ? from.withEpochs(readEpochs(in)) : from;
        manifest = in.readBoolean() ? manifest.withGroups(readGroups(in)) : manifest;
        manifest = in.readBoolean()
                ? manifest.withRegistrations(RegistrationBook.read(in).withExcludes(readPatterns(in)))
                : manifest;
        manifest = in.readBoolean() ? manifest.withSourceState(in.readSized()) : manifest;
        manifest = in.readBoolean()
                ? manifest.withSource(in.readAll(in::readText), new SourceName(in.readText(), in.readText()))
                : manifest;
        return manifest.withTables(in.readAll(() -> TableCodec.read(in)))
                .withSourceParts(ImmutableMap.copyOf(in.readAll(() -> Map.entry(in.readText(), in.readSized()))));
    }

    private static Manifest readWhole(ByteReader in, int version) {
        Manifest manifest = Manifest.empty()
                .withEpochs(readEpochs(in))
                .withGroups(readGroups(in))
                .withTables(in.readAll(() -> TableCodec.readBeforeVersion3(in)))
                .withRegistrations(RegistrationBook.read(in))
                .withSourceState(in.readSized());
        return version == 1
                ? manifest
                : manifest.withRegistrations(manifest.registrations().withExcludes(readPatterns(in)))
                        .withSource(in.readAll(in::readText), SourceName.UNKNOWN);
    }

    private static boolean differ(Object from, Object to, ByteWriter out) {
        boolean differ = !Objects.deepEquals(from, to);
        out.writeBoolean(differ);
        return differ;
    }

    private static List<Epoch> readEpochs(ByteReader in) {
        return in.readAll(() -> new Epoch(in.readInt(), in.readVarint()));
    }

    private static List<LoggedGroup> readGroups(ByteReader in) {
        return in.readAll(
                () -> new LoggedGroup(in.readText(), in.readText(), in.readVarint(), in.readVarint(), in.readSigned()));
    }

    private static List<TablePattern> readPatterns(ByteReader in) {
        return in.readAll(() -> TablePattern.parse(in.readText()));
    }

    private static void write(LoggedGroup group, ByteWriter out) {
        out.writeText(group.name());
        out.writeText(group.mask());
        out.writeVarint(group.firstSegment());
        out.writeVarint(group.deletedThrough());
        out.writeSigned(group.deletedTime());
    }
}
