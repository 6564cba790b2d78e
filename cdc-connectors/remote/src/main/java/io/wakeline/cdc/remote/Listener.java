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

/**
 * Serves a log's committed frames over HTTP to {@link RemoteLog} clients that present the token. It runs on the
 * logger's machine, in the logger's process or in another.
 */
public final class Listener implements AutoCloseable {
    private final HttpServer server;

    private Listener(HttpServer server) {
        this.server = server;
    }

    /** Returns a builder for a listener that serves this log. A {@linkplain Builder#token token} is required. */
    public static Builder builder(ChangeLog log) {
        return new Builder(log);
    }

    /** Returns the port that the listener is bound to. If you asked for port 0, this is the port that was assigned. */
    public int port() {
        return server.port();
    }

    /** Closes the port and every connection. Clients resume when a listener is available again. */
    @Override
    public void close() {
        server.close();
    }

    /** Configures and starts a listener. A token is required. */
    public static final class Builder {
        private final ChangeLog log;
        private String token = "";
        private InetAddress address = InetAddress.getLoopbackAddress();
        private int port = 7480;
        private @Nullable SSLContext tls;

        private Builder(ChangeLog log) {
            this.log = log;
        }

        /**
         * Sets the secret that every client must send: 16 to 1,000 printable ASCII characters, with no spaces.
         * Required.
         */
        public Builder token(String secret) {
            token = secret;
            return this;
        }

        /** Sets the address to listen on, loopback by default. Any other address requires {@link #tls}. */
        public Builder bind(InetAddress local) {
            address = local;
            return this;
        }

        /** Sets the port to listen on, 7480 by default. Port 0 picks any free port. */
        public Builder port(int number) {
            port = number;
            return this;
        }

        /** Serves over TLS, with the key and the certificate of this context. */
        public Builder tls(SSLContext withKey) {
            tls = withKey;
            return this;
        }

        /** Opens the port and returns the listener, which serves on background threads until it is closed. */
        public Listener start() {
            List<String> problems = new ArrayList<>(Protocol.tokenProblems(token));
            if (tls == null && !address.isLoopbackAddress()) {
                problems.add("Listening on " + address.getHostAddress()
                        + " needs TLS, or the token and the rows would be sent unencrypted");
            }
            if (port < 0 || port > 65_535) {
                problems.add("The port must be between 0 and 65535");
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
