package io.wakeline.cdc.benchmarks;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;

/** Passes bytes on half a round trip after they came, each way, without limiting their rate. */
final class DelayingRelay implements AutoCloseable {
    private static final class Packet {
        final byte[] bytes;
        final long arrived = System.nanoTime();

        Packet(byte[] bytes) {
            this.bytes = bytes;
        }
    }

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final long delay;

    DelayingRelay(int target, Duration roundTrip) throws IOException {
        delay = roundTrip.toNanos() / 2;
        background(() -> {
            while (true) {
                Socket client = listener.accept();
                Socket server = new Socket(InetAddress.getLoopbackAddress(), target);
                pass(client, server);
                pass(server, client);
            }
        });
    }

    int port() {
        return listener.getLocalPort();
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }

    private void pass(Socket from, Socket to) throws IOException {
        to.setTcpNoDelay(true);
        BlockingQueue<Packet> onTheirWay = new LinkedBlockingQueue<>(256);
        background(() -> {
            byte[] buffer = new byte[65_536];
            try {
                InputStream in = from.getInputStream();
                for (int count = in.read(buffer); count > 0; count = in.read(buffer)) {
                    onTheirWay.put(new Packet(Arrays.copyOf(buffer, count)));
                }
            } finally {
                onTheirWay.put(new Packet(new byte[0]));
            }
            return null;
        });
        background(() -> {
            try (to) {
                for (Packet next = onTheirWay.take(); next.bytes.length > 0; next = onTheirWay.take()) {
                    LockSupport.parkNanos(next.arrived + delay - System.nanoTime());
                    to.getOutputStream().write(next.bytes);
                }
            }
            return null;
        });
    }

    private static void background(Callable<Void> work) {
        Thread thread = new Thread(new FutureTask<>(work), "relay");
        thread.setDaemon(true);
        thread.start();
    }
}
