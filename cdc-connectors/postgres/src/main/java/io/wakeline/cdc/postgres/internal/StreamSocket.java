package io.wakeline.cdc.postgres.internal;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The socket under a replication stream. The driver can only block indefinitely, or poll for a millisecond. This class
 * adapts those polls: the first after data returns at once, so that the log commits without delay, and later ones wait,
 * so that an idle stream costs nothing. If the user sets a socket factory, the driver's plain poll is used.
 *
 * <p>The server sends every row separately, and over loopback a packet per row costs it as much as decoding does. So
 * while data arrives at a high rate from this machine or a nearby one, a reader that has caught up pauses. The receive
 * window then fills, and the server's rows are combined into large packets. Over a slower link the pause and the small
 * window would cost throughput, so neither is used.
 */
final class StreamSocket extends Socket {
    private static final int PROBE_MILLIS = 1;
    private static final int FIRST_IDLE_MILLIS = 4;
    private static final int IDLE_MILLIS = 100;
    private static final int BUFFER_SIZE = 256 << 10;
    private static final int LOCAL_WINDOW = 128 << 10;
    /**
     * A server is near if a round trip is shorter than this. It then ends before one window of rows is parsed, so the
     * small window never runs empty.
     */
    private static final long NEAR_NANOS = 500_000;

    private static final long PAUSE_NANOS = 5_000_000;
    private static final long SAMPLE_NANOS = 10_000_000;
    /** Bytes per sample, or ten megabytes a second: far more than latency-sensitive live traffic. */
    private static final long POURING_BYTES = 100_000;

    private @Nullable InputStream input;
    private volatile int timeout;
    private volatile boolean near;

    /** Doubles while nothing arrives, so that a reader that was just busy returns to its other work quickly. */
    private volatile int idleMillis = FIRST_IDLE_MILLIS;

    @Override
    public void connect(SocketAddress endpoint, int timeoutMillis) throws IOException {
        long start = System.nanoTime();
        super.connect(endpoint, timeoutMillis);
        near = System.nanoTime() - start < NEAR_NANOS;
    }

    @Override
    public synchronized void setSoTimeout(int millis) throws SocketException {
        timeout = millis;
        super.setSoTimeout(millis == PROBE_MILLIS ? idleMillis : millis);
    }

    @Override
    public synchronized InputStream getInputStream() throws IOException {
        if (input == null) {
            input = new Input(super.getInputStream());
            if (isLocal()) {
                setReceiveBufferSize(LOCAL_WINDOW);
            }
        }
        return input;
    }

    private boolean isLocal() {
        return near || getInetAddress().isLoopbackAddress();
    }

    private final class Input extends InputStream {
        private final InputStream socket;
        private final byte[] buffer = new byte[BUFFER_SIZE];
        private int start;
        private int end;
        private boolean idle;
        private long sampleStart = System.nanoTime();
        private long sampleBytes;
        private boolean pouring;

        Input(InputStream socket) {
            this.socket = socket;
        }

        @Override
        public int available() {
            return end - start;
        }

        @Override
        public int read() throws IOException {
            return start < end || fill() ? buffer[start++] & 0xff : -1;
        }

        @Override
        public int read(byte[] target, int offset, int length) throws IOException {
            if (start == end && length > 0 && !fill()) {
                return -1;
            }
            int count = Math.min(length, end - start);
            System.arraycopy(buffer, start, target, offset, count);
            start += count;
            return count;
        }

        private boolean fill() throws IOException {
            if (pouring && !idle && socket.available() == 0) {
                LockSupport.parkNanos(PAUSE_NANOS);
            }
            boolean probing = timeout == PROBE_MILLIS;
            if (probing && !idle && socket.available() == 0) {
                idle = true;
                throw new NothingYet();
            }
            idleMillis = Math.min(2 * idleMillis, IDLE_MILLIS);
            int count = socket.read(buffer);
            idleMillis = FIRST_IDLE_MILLIS;
            if (count < 0) {
                if (probing) {
                    // The driver would mistake the end of the stream for silence.
                    throw new EOFException("The server closed the connection");
                }
                return false;
            }
            start = 0;
            end = count;
            idle = false;
            measure(count);
            return true;
        }

        private void measure(int count) {
            long now = System.nanoTime();
            sampleBytes += count;
            if (now - sampleStart >= SAMPLE_NANOS) {
                pouring = isLocal() && sampleBytes * SAMPLE_NANOS / (now - sampleStart) >= POURING_BYTES;
                sampleStart = now;
                sampleBytes = 0;
            }
        }
    }

    /** Thrown after every burst, so it carries no stack trace. */
    private static final class NothingYet extends SocketTimeoutException {
        @Override
        public synchronized Throwable fillInStackTrace() {
            return this;
        }
    }
}
