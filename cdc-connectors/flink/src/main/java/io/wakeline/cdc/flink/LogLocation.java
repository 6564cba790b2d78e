package io.wakeline.cdc.flink;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.remote.RemoteLog;
import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** The location of a log, in a form that Flink's client, job manager and every task manager can use to reach it. */
public final class LogLocation implements Serializable {
    private static final long serialVersionUID = 1;

    private final String directory;
    private final String url;
    private final String token;
    private final String trustStore;
    private final String trustStorePassword;

    private LogLocation(String directory, String url, String token, String trustStore, String trustStorePassword) {
        this.directory = directory;
        this.url = url;
        this.token = token;
        this.trustStore = trustStore;
        this.trustStorePassword = trustStorePassword;
    }

    /** Locates a log in a local directory. All of Flink must run on that machine. */
    public static LogLocation directory(Path directory) {
        return new LogLocation(directory.toAbsolutePath().toString(), "", "", "", "");
    }

    /** Locates a remote log that a Listener serves. */
    public static LogLocation listener(String url, String token) {
        return new LogLocation("", url, token, "", "");
    }

    /**
     * Returns a copy that trusts the certificates in this key store instead of the JDK's authorities. The file must
     * exist on every machine.
     */
    public LogLocation trusting(Path keyStore, String password) {
        return new LogLocation(directory, url, token, keyStore.toString(), password);
    }

    /** Opens the log for reading, which needs no folder on this machine. */
    ChangeLog open() {
        return open(Path.of(System.getProperty("java.io.tmpdir")));
    }

    /** Opens the log for a named consumer. If the log is remote, the consumer's lock is in the scratch folder. */
    ChangeLog open(Path scratch) {
        if (url.isEmpty()) {
            return ChangeLog.open(Path.of(directory));
        }
        RemoteLog.Builder remote = RemoteLog.builder(url).token(token).directory(scratch);
        return (trustStore.isEmpty() ? remote : remote.tls(trust())).build();
    }

    /** Throws if there is no log, so that a wrong path is not mistaken for an idle log. */
    LogState stateOf(ChangeLog log) {
        return log.state()
                .orElseThrow(() -> new ConfigurationException("There is no log at " + this + ". Start its logger first"
                        + (url.isEmpty() ? ". Where Flink runs on several machines, read through a Listener" : "")));
    }

    private SSLContext trust() {
        try {
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(KeyStore.getInstance(new File(trustStore), trustStorePassword.toCharArray()));
            SSLContext tls = SSLContext.getInstance("TLS");
            tls.init(null, trust.getTrustManagers(), null);
            return tls;
        } catch (IOException | GeneralSecurityException | IllegalArgumentException failure) {
            throw new ConfigurationException(trustStore + " cannot be opened as a key store: " + failure.getMessage());
        }
    }

    /** Returns the directory or URL, without the token or password. */
    @Override
    public String toString() {
        return url.isEmpty() ? directory : url;
    }
}
