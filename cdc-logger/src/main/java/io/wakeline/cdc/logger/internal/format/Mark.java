package io.wakeline.cdc.logger.internal.format;

import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.support.storage.Checksummed;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Records that a commit is durable. It is written after each commit's sync, and is never synced itself.
 *
 * <pre>
 * u32 CRC32C, u32 length, u64 sequence, u8 whether the next commit failed, u32 that commit's checksum
 * </pre>
 *
 * @param failed the checksum of the next commit record, if its sync failed: it can be read, but it may not be on disk
 */
public record Mark(long sequence, OptionalInt failed) {
    public byte[] encode() {
        return Checksummed.wrap(out -> {
            out.writeLong(sequence);
            out.writeBoolean(failed.isPresent());
            out.writeInt(failed.orElse(0));
        });
    }

    public static Optional<Mark> decode(byte[] bytes) {
        return Checksummed.unwrap(bytes)
                .map(in ->
                        new Mark(in.readLong(), in.readBoolean() ? OptionalInt.of(in.readInt()) : OptionalInt.empty()));
    }

    /** Whether the record of this number, with these bytes, is the one that failed. */
    public boolean isFailedCommit(long number, byte[] record) {
        return number == sequence + 1 && failed.isPresent() && failed.getAsInt() == ByteReader.intAt(record, 0);
    }
}
