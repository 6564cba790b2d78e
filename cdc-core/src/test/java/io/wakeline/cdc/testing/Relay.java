package io.wakeline.cdc.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.function.LongSupplier;
import java.util.function.UnaryOperator;

/** A TCP relay on loopback that can go silent without closing anything, as a broken network does. */
public final class Relay implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();
    private final Set<Socket> silenced = ConcurrentHashMap.newKeySet();
    private final Map<String, Runnable> triggers = new ConcurrentHashMap<>();
    private volatile LongSupplier cutAfter = () -> Long.MAX_VALUE;
    private volatile UnaryOperator<String> rewriting;
    private volatile boolean silent;

    public Relay(int target) throws IOException {
        background(() -> {
            while (true) {
                Socket client = listener.accept();
                sockets.add(client);
                background(() -> {
                    try (client;
                            Socket server = new Socket(InetAddress.getLoopbackAddress(), target)) {
                        sockets.add(server);
                        background(() -> pump(client, server));
                        pump(server, client);
                        await().forever().until(() -> !silenced.contains(client) || listener.isClosed());
                        return null;
                    }
                });
            }
        });
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Runs an action once, just before this text is passed on. */
    public void before(String text, Runnable action) {
        triggers.put(text, action);
    }

    /** Replaces what matches, as a proxy might. Each byte counts as a character, and the length must stay. */
    public void rewrite(String pattern, String replacement) {
        rewriting = text -> text.replaceAll(pattern, replacement);
    }

    /** Cuts each connection after a number of bytes up to this, and now and then spoils a byte of a long read first. */
    public void cutAtRandom(int maxBytes, Random seeded) {
        cutAfter = () -> seeded.nextInt(maxBytes);
    }

    /** Swallows all that is sent from now on. */
    public void silence() {
        silent = true;
    }

    /** Lets connections work again, except those that have lost bytes. */
    public void heal() {
        silent = false;
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    private Void pump(Socket from, Socket to) throws IOException {
        byte[] buffer = new byte[65_536];
        long left = cutAfter.getAsLong();
        for (int count = from.getInputStream().read(buffer);
                count > 0;
                count = from.getInputStream().read(buffer)) {
            for (String text : List.copyOf(triggers.keySet())) {
                if (new String(buffer, 0, count, ISO_8859_1).contains(text)) {
                    triggers.remove(text).run();
                }
            }
            if (rewriting != null) {
                String text = rewriting.apply(new String(buffer, 0, count, ISO_8859_1));
                System.arraycopy(text.getBytes(ISO_8859_1), 0, buffer, 0, count);
            }
            if (count > left) {
                buffer[count / 2] ^= (byte) (left % 3 == 0 && count > 2000 ? 1 : 0);
                to.getOutputStream().write(buffer, 0, left % 3 == 0 ? count : (int) left);
                break;
            }
            left -= count;
            if (silent) {
                silenced.addAll(List.of(from, to));
            }
            if (!silenced.contains(from)) {
                to.getOutputStream().write(buffer, 0, count);
            }
        }
        if (!silenced.contains(from)) {
            to.close();
        }
        return null;
    }

    private static void background(Callable<Void> work) {
        Thread thread = new Thread(new FutureTask<>(work), "relay");
        thread.setDaemon(true);
        thread.start();
    }
}
