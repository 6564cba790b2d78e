package io.wakeline.cdc.mysql;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import com.google.common.primitives.Ints;
import io.wakeline.cdc.WakelineException;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/** Verifies each event's checksum, and unpacks compressed transactions one event at a time. */
final class EventDecoder implements AutoCloseable {
    private static final int CHECKSUM_SIZE = 4;
    private static final int PAYLOAD_COMPRESSION = 2;
    private static final int ZSTD = 0;

    private boolean checksums;
    private @Nullable InputStream payload;

    /** Takes the bytes of the next event. If it is a compressed transaction, {@link #inner} has its events. */
    Event decode(byte[] bytes) {
        Event whole = new Event(bytes, bytes.length);
        if (whole.kind() == Event.Kind.FORMAT) {
            // The server modifies this event before sending it, so its own checksum is unreliable.
            checksums = bytes[bytes.length - CHECKSUM_SIZE - 1] == 1;
            return whole;
        }
        int end = bytes.length - (checksums ? CHECKSUM_SIZE : 0);
        CRC32 crc = new CRC32();
        crc.update(bytes, 0, checksums ? end : 0);
        if (checksums && crc.getValue() != new Wire(bytes, end, bytes.length).little(CHECKSUM_SIZE)) {
            throw new WakelineException(
                    "An event of the server's binary log has a wrong checksum, before offset " + whole.next());
        }
        Event event = new Event(bytes, end);
        if (event.kind() == Event.Kind.PAYLOAD) {
            open(event.body());
        }
        return event;
    }

    /** The next event of a compressed transaction, or null if none is open. */
    @Nullable
    Event inner() {
        if (payload == null) {
            return null;
        }
        try {
            payload.mark(Event.HEADER_SIZE);
            byte[] header = payload.readNBytes(Event.HEADER_SIZE);
            if (header.length == 0) {
                close();
                return null;
            }
            payload.reset();
            Wire fields = new Wire(header);
            fields.skip(9);
            long size = fields.little(4);
            // Allocates as bytes arrive, rather than trusting the size in the header.
            byte[] bytes = payload.readNBytes(Ints.saturatedCast(size));
            if (bytes.length != size) {
                throw Wire.malformed("a compressed transaction ends within an event");
            }
            return new Event(bytes, bytes.length);
        } catch (IOException failure) {
            throw WakelineException.cannot("expand a compressed transaction of the binary log", failure);
        }
    }

    @Override
    public void close() {
        try (InputStream open = payload) {
            payload = null;
        } catch (IOException failure) {
            throw WakelineException.cannot("free a decompressor", failure);
        }
    }

    /** The payload follows a list of (type, length, value) fields, which ends with type 0. */
    private void open(Wire body) {
        boolean compressed = false;
        for (int field = body.packed(); field != 0; field = body.packed()) {
            Wire value = body.slice(body.packed());
            compressed |= field == PAYLOAD_COMPRESSION && value.peek() == ZSTD;
        }
        close();
        InputStream rest = new ByteArrayInputStream(body.array(), body.skip(0), body.remaining());
        try {
            payload = compressed ? Zstd.expand(rest) : rest;
        } catch (IOException failure) {
            throw WakelineException.cannot("expand a compressed transaction of the binary log", failure);
        }
    }

    /** A class of its own, so that the native library is loaded only if a server uses it. */
    private static final class Zstd {
        static InputStream expand(InputStream in) throws IOException {
            return new BufferedInputStream(new ZstdInputStreamNoFinalizer(in));
        }
    }
}
