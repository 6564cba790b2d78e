package io.wakeline.cdc.postgres.internal;

import java.net.InetAddress;
import java.net.Socket;
import javax.net.SocketFactory;

/** Gives the driver a {@link StreamSocket}. The driver only ever asks for one that is not connected. */
public final class StreamSocketFactory extends SocketFactory {
    @Override
    public Socket createSocket() {
        return new StreamSocket();
    }

    @Override
    public Socket createSocket(String host, int port) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Socket createSocket(String host, int port, InetAddress localHost, int localPort) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Socket createSocket(InetAddress host, int port) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Socket createSocket(InetAddress host, int port, InetAddress localHost, int localPort) {
        throw new UnsupportedOperationException();
    }
}
