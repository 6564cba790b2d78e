package io.wakeline.cdc.remote;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.ChangeLog;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** Serves a log's committed frames over HTTP, to those who have the token. It runs beside the logger, in its process or another. */
public final class Listener implements AutoCloseable {
    private final HttpServer server;

    private Listener(HttpServer server) {
        this.server = server;
    }

    /** Starts to set up a listener that serves this log. It needs a token. */
    public static Builder builder(ChangeLog log) {
        return new Builder(log);
    }

    /** The port that it listens on, which tells you the one that it was given for port 0. */
    public int port() {
        return server.port();
    }

    /** Drops every connection. Clients resume when a listener is back. */
    @Override
    public void close() {
        server.close();
    }

    /** Needs a token. */
    public static final class Builder {
        private final ChangeLog log;
        private String token = "";
        private InetAddress address = InetAddress.getLoopbackAddress();
        private int port = 7480;
        private @Nullable SSLContext tls;

        private Builder(ChangeLog log) {
            this.log = log;
        }

        /** The secret that each client has to send, of at least 16 characters. */
        public Builder token(String secret) {
            token = secret;
            return this;
        }

        /** Loopback by default. Any other address needs {@link #tls}. */
        public Builder bind(InetAddress local) {
            address = local;
            return this;
        }

        /** 7480 by default; 0 takes any free one. */
        public Builder port(int number) {
            port = number;
            return this;
        }

        /** Serves over TLS, with the key and the certificate of this context. */
        public Builder tls(SSLContext withKey) {
            tls = withKey;
            return this;
        }

        /** Opens the port, and serves until it is closed. */
        public Listener start() {
            List<String> problems = new ArrayList<>(Protocol.tokenProblems(token));
            if (tls == null && !address.isLoopbackAddress()) {
                problems.add("To listen on " + address.getHostAddress()
                        + " needs TLS, or the token and the rows would travel in the clear");
            }
            if (port < 0 || port > 65_535) {
                problems.add("The port must lie between 0 and 65535");
            }
            ConfigurationException.throwIfAny(problems);
            try {
                return new Listener(
                        new HttpServer(new InetSocketAddress(address, port), tls, token, new LogService(log)));
            } catch (IOException failure) {
                throw WakelineException.cannot("listen on " + address.getHostAddress() + ":" + port, failure);
            }
        }
    }
}
