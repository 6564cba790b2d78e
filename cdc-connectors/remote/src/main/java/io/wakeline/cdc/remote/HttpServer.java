package io.wakeline.cdc.remote;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.wakeline.cdc.WakelineException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A minimal HTTP/1.1 server for the protocol, with a thread per connection. The JDK's server is unsuitable: it takes
 * its limits only from system properties, which a library must not set, and has no limit for a client that stops
 * reading.
 */
final class HttpServer implements AutoCloseable {
    private static final int MAX_CONNECTIONS = 256;
    private static final int WATCH_MILLIS = 500;

    private final ServerSocket listener = new ServerSocket();
    private final @Nullable SSLContext tls;
    private final byte[] authorization;
    private final LogService service;
    private final Map<HttpConnection, Thread> connections = new ConcurrentHashMap<>();
    private final Thread acceptor = new Thread(this::accept, "wakeline-listener");

    HttpServer(InetSocketAddress address, @Nullable SSLContext tls, String token, LogService service)
            throws IOException {
        this.tls = tls;
        this.authorization = ("Bearer " + token).getBytes(US_ASCII);
        this.service = service;
        try {
            listener.setReuseAddress(true);
            listener.setSoTimeout(WATCH_MILLIS);
            listener.bind(address, MAX_CONNECTIONS);
        } catch (IOException failure) {
            listener.close();
            throw failure;
        }
        acceptor.start();
    }

    int port() {
        return listener.getLocalPort();
    }

    @Override
    public void close() {
        try {
            listener.close();
            acceptor.join();
            connections.keySet().forEach(HttpConnection::drop);
            connections.values().forEach(Thread::interrupt);
            for (Thread thread : connections.values()) {
                thread.join();
            }
        } catch (IOException failure) {
            throw WakelineException.cannot("close the listener", failure);
        } catch (InterruptedException interrupted) {
            connections.keySet().forEach(HttpConnection::drop);
            Thread.currentThread().interrupt();
        }
    }

    /** Accepts connections, and drops those past their deadline, which is how a blocked read or write is ended. */
    private void accept() {
        while (!listener.isClosed()) {
            connections.keySet().stream().filter(HttpConnection::isOverdue).forEach(HttpConnection::drop);
            try {
                HttpConnection connection = new HttpConnection(listener.accept(), tls, authorization, service);
                connections.values().removeIf(thread -> !thread.isAlive());
                // Unauthenticated clients must not fill every slot, so the longest-waiting one is dropped to make room.
                Optional<HttpConnection> evicted = connections.size() < MAX_CONNECTIONS
                        ? Optional.empty()
                        : connections.keySet().stream()
                                .filter(HttpConnection::isUnauthenticated)
                                .min(Comparator.comparingLong(HttpConnection::deadline));
                evicted.ifPresent(HttpConnection::drop);
                if (connections.size() < MAX_CONNECTIONS || evicted.isPresent()) {
                    Thread thread = new Thread(connection, "wakeline-listener-connection");
                    thread.start();
                    connections.put(connection, thread);
                } else {
                    connection.drop();
                }
            } catch (SocketTimeoutException quiet) {
                // Time to look at the deadlines again.
            } catch (IOException failure) {
                LoggerFactory.getLogger(Listener.class).debug("A connection could not be accepted", failure);
                LockSupport.parkNanos(listener.isClosed() ? 0 : 10_000_000);
            }
        }
    }
}
