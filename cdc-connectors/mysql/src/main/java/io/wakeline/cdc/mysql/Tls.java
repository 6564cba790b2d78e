package io.wakeline.cdc.mysql;

import com.google.common.net.HostAndPort;
import io.wakeline.cdc.ConfigurationException;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.Locale;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/** The TLS settings of a URL, in the parameters of either MariaDB's or MySQL's driver. */
record Tls(Mode mode, Address address) {
    enum Mode {
        DISABLE,
        /** Encrypts if the server can. */
        PREFER,
        /** Encrypts, and takes any certificate. */
        TRUST,
        VERIFY_CA,
        VERIFY_FULL
    }

    static Tls of(Address address) {
        boolean older = address.parameter("useSsl").equalsIgnoreCase("true")
                || address.parameter("requireSsl").equalsIgnoreCase("true");
        Mode mode =
                switch (address.parameter("sslMode").toLowerCase(Locale.ROOT).replace('_', '-')) {
                    case "" ->
                        !older
                                ? Mode.PREFER
                                : address.parameter("trustServerCertificate").equalsIgnoreCase("true")
                                        ? Mode.TRUST
                                        : Mode.VERIFY_FULL;
                    case "disable", "disabled", "false" -> Mode.DISABLE;
                    case "preferred" -> Mode.PREFER;
                    case "trust", "required" -> Mode.TRUST;
                    case "verify-ca" -> Mode.VERIFY_CA;
                    case "verify-full", "verify-identity", "true" -> Mode.VERIFY_FULL;
                    default ->
                        throw new ConfigurationException(
                                "The source's sslMode must be disable, preferred, trust, verify-ca or verify-full");
                };
        return new Tls(mode, address);
    }

    /** The files are read for each connection, so that a renewed certificate needs no restart. */
    SSLSocket over(Socket plain, HostAndPort host) throws IOException {
        SSLContext context;
        try {
            context = SSLContext.getInstance("TLS");
            context.init(keys(), trust(), null);
        } catch (IOException | GeneralSecurityException | IllegalArgumentException failure) {
            throw new ConfigurationException(
                    "A certificate or key store that the source's URL names cannot be read: " + failure.getMessage());
        }
        SSLSocket socket =
                (SSLSocket) context.getSocketFactory().createSocket(plain, host.getHost(), host.getPort(), true);
        if (mode == Mode.VERIFY_FULL) {
            SSLParameters parameters = socket.getSSLParameters();
            parameters.setEndpointIdentificationAlgorithm("HTTPS");
            socket.setSSLParameters(parameters);
        }
        return socket;
    }

    private KeyManager @Nullable [] keys() throws IOException, GeneralSecurityException {
        KeyStore store = store("keyStore", "clientCertificateKeyStore");
        if (store == null) {
            return null;
        }
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(store, password("keyStore", "clientCertificateKeyStore"));
        return keys.getKeyManagers();
    }

    /** With no trust store, the JDK's certificate authorities are used. */
    private TrustManager[] trust() throws IOException, GeneralSecurityException {
        if (mode == Mode.PREFER || mode == Mode.TRUST) {
            return new TrustManager[] {new TrustingAll()};
        }
        KeyStore store = store("trustStore", "trustCertificateKeyStore");
        if (!address.parameter("serverSslCert").isEmpty()) {
            store = KeyStore.getInstance(KeyStore.getDefaultType());
            store.load(null, null);
            try (InputStream in = new FileInputStream(address.parameter("serverSslCert"))) {
                for (Certificate certificate :
                        CertificateFactory.getInstance("X.509").generateCertificates(in)) {
                    store.setCertificateEntry("certificate " + store.size(), certificate);
                }
            }
        }
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(store);
        return trust.getTrustManagers();
    }

    private @Nullable KeyStore store(String ofMariaDb, String ofMySql) throws IOException, GeneralSecurityException {
        String file =
                (address.parameter(ofMariaDb) + address.parameter(ofMySql + "Url")).replaceFirst("^file:(//)?", "");
        return file.isEmpty() ? null : KeyStore.getInstance(new File(file), password(ofMariaDb, ofMySql));
    }

    private char[] password(String ofMariaDb, String ofMySql) {
        return (address.parameter(ofMariaDb + "Password") + address.parameter(ofMySql + "Password")).toCharArray();
    }

    private static final class TrustingAll implements X509TrustManager {
        @Override
        public void checkClientTrusted(X509Certificate[] chain, String kind) {
            // It is never a server.
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String kind) {
            // The URL has asked for no check.
        }

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return new X509Certificate[0];
        }
    }
}
