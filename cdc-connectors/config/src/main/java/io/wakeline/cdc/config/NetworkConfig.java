package io.wakeline.cdc.config;

import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.remote.Listener;
import io.wakeline.cdc.remote.RemoteLog;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Optional;
import java.util.function.Consumer;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** The blocks {@code listener}, {@code remote} and {@code metrics}. */
final class NetworkConfig {
    private NetworkConfig() {}

    static Consumer<Listener.Builder> listener(Block block) {
        String token = block.text("token");
        InetSocketAddress address = address(block, 7480);
        Optional<SSLContext> tls = tls(block, "keyStore");
        return listener -> {
            listener.token(token).bind(address.getAddress()).port(address.getPort());
            tls.ifPresent(listener::tls);
        };
    }

    static ChangeLog remote(Block block, Path directory) {
        RemoteLog.Builder remote =
                RemoteLog.builder(block.text("url")).token(block.text("token")).directory(directory);
        tls(block, "trustStore").ifPresent(remote::tls);
        return remote.build();
    }

    static InetSocketAddress address(Block block, int defaultPort) {
        long port = block.count("port").orElse((long) defaultPort);
        InetSocketAddress address = block.optionalText("bind")
                .map(host -> new InetSocketAddress(host, (int) port & 0xffff))
                .orElseGet(() -> new InetSocketAddress(InetAddress.getLoopbackAddress(), (int) port & 0xffff));
        if (address.isUnresolved() || port > 0xffff) {
            block.reject("bind", "'bind' must be an address of this machine, and 'port' at most 65535");
        }
        return address;
    }

    private static Optional<SSLContext> tls(Block block, String key) {
        char[] password = block.optionalText(key + "Password").orElse("").toCharArray();
        return block.optionalPath(key).flatMap(file -> {
            try {
                KeyStore store = KeyStore.getInstance(file.toFile(), password);
                KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
                keys.init(store, password);
                TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
                trust.init(store);
                SSLContext tls = SSLContext.getInstance("TLS");
                tls.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
                return Optional.of(tls);
            } catch (IOException | GeneralSecurityException | IllegalArgumentException failure) {
                block.reject(key, file + " cannot be opened as a key store: " + failure.getMessage());
                return Optional.empty();
            }
        });
    }
}
