package io.wakeline.cdc.mysql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.shyiko.mysql.binlog.network.Authenticator;
import com.github.shyiko.mysql.binlog.network.ClientCapabilities;
import com.github.shyiko.mysql.binlog.network.ServerException;
import com.github.shyiko.mysql.binlog.network.protocol.GreetingPacket;
import com.github.shyiko.mysql.binlog.network.protocol.PacketChannel;
import com.github.shyiko.mysql.binlog.network.protocol.command.ByteArrayCommand;
import com.github.shyiko.mysql.binlog.network.protocol.command.SSLRequestCommand;
import com.google.common.base.Throwables;
import com.google.common.io.ByteStreams;
import com.google.common.net.HostAndPort;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.RetryableException;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;

/**
 * One connection to a server. The binlog library logs in and frames outgoing packets. Incoming packets are read here,
 * in place, because the library's buffer does not survive a read timeout. Only {@link #close} may be called from
 * another thread.
 */
final class Link implements AutoCloseable {
    private static final int BUFFER_SIZE = 256 << 10;
    private static final int LONGEST_PACKET = 0xffffff;
    private static final int QUERY = 3;
    private static final int END = 0xfe;
    private static final int ERROR = 0xff;

    private final HostAndPort host;
    private final int timeoutMillis;
    private final Socket plain = new Socket();
    private final PacketChannel channel;
    private final InputStream in;
    private Socket socket = plain;
    private final byte[] buffer = new byte[BUFFER_SIZE];
    private int start;
    private int end;

    /**
     * Sets up the session so that values arrive as stored, times in UTC and names in UTF-8, and the catalog shows
     * generated invisible primary keys, as the binlog does.
     */
    Link(SourceSettings settings, HostAndPort host) {
        this.host = host;
        this.timeoutMillis = (int) settings.timeout().toMillis();
        try {
            plain.connect(new InetSocketAddress(host.getHost(), host.getPort()), timeoutMillis);
            plain.setSoTimeout(timeoutMillis);
            plain.setTcpNoDelay(true);
            channel = new PacketChannel(plain) {
                @Override
                public byte[] read() throws IOException {
                    byte[] packet = super.read();
                    if (!isSSL() && new String(packet, ISO_8859_1).startsWith("\u00femysql_clear_password")) {
                        throw new WakelineException("The source " + host
                                + " asks for the password as plain text, on a connection without TLS. Turn TLS on");
                    }
                    return packet;
                }
            };
            logIn(settings);
            in = socket.getInputStream();
            execute(
                    "set names utf8mb4, character_set_results = binary, time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES', sql_quote_show_create = 1, autocommit = 1, sql_select_limit = default,"
                            + " wait_timeout = 2147483, net_write_timeout = 2147483"
                            + " /*!80030 , show_gipk_in_create_table_and_information_schema = on */");
        } catch (IOException | RuntimeException failure) {
            close();
            throw failure instanceof IOException broken ? translate(broken) : (RuntimeException) failure;
        }
    }

    HostAndPort host() {
        return host;
    }

    void send(byte[] command) {
        try {
            channel.write(new ByteArrayCommand(command));
        } catch (IOException failure) {
            throw translate(failure);
        }
    }

    /** Starts a query and returns its number of columns. The caller must read all of its rows. */
    int query(String sql) {
        ByteWriter command = new ByteWriter();
        command.write(QUERY);
        command.write(sql.getBytes(UTF_8));
        send(command.toByteArray());
        int columns = packet().packed();
        while (columns > 0 && row() != null) {
            // The caller knows the columns that these describe.
        }
        return columns;
    }

    /** The next row, or null after the last. It is valid until the next call. */
    @Nullable
    Wire row() {
        Wire packet = packet();
        return packet.peek() == END && packet.remaining() < 9 ? null : packet;
    }

    void execute(String sql) {
        rows(sql);
    }

    /** Returns all rows as text, with NULL as the empty string. */
    List<List<String>> rows(String sql) {
        List<List<String>> rows = new ArrayList<>();
        for (Wire row = query(sql) == 0 ? null : row(); row != null; row = row()) {
            List<String> cells = new ArrayList<>();
            while (row.remaining() > 0) {
                cells.add(row.text(Math.max(0, row.length())));
            }
            rows.add(cells);
        }
        return rows;
    }

    String text(String sql) {
        return rows(sql).get(0).get(0);
    }

    /** Whether a packet has begun to arrive within this time, which may be zero. */
    boolean awaitPacket(Duration patience) {
        try {
            if (start < end || in.available() > 0 || plain.getInputStream().available() > 0) {
                return true;
            } else if (patience.isZero()) {
                return false;
            }
            socket.setSoTimeout((int) patience.toMillis());
            try {
                fill(1);
                return true;
            } catch (SocketTimeoutException quiet) {
                return false;
            } finally {
                socket.setSoTimeout(timeoutMillis);
            }
        } catch (IOException failure) {
            throw translate(failure);
        }
    }

    /** Reads a packet, which is valid until the next call. Throws if it is an error packet. */
    Wire packet() {
        try {
            int length = length();
            Wire packet;
            if (length <= BUFFER_SIZE) {
                fill(length);
                packet = new Wire(buffer, start, start + length);
                start += length;
            } else {
                packet = new Wire(large(length));
            }
            if (packet.remaining() > 0 && packet.peek() == ERROR) {
                throw refusal(packet);
            }
            return packet;
        } catch (IOException failure) {
            throw translate(failure);
        }
    }

    /** Also aborts a blocked call. */
    @Override
    public void close() {
        try {
            plain.close();
        } catch (IOException alreadyLost) {
            // Nothing was pending on it.
        }
    }

    private void logIn(SourceSettings settings) throws IOException {
        byte[] first = channel.read();
        if ((first[0] & 0xff) == ERROR) {
            throw refusal(new Wire(first));
        }
        GreetingPacket greeting = new GreetingPacket(first);
        Tls.Mode mode = settings.tls().mode();
        if ((greeting.getServerCapabilities() & ClientCapabilities.SSL) != 0 && mode != Tls.Mode.DISABLE) {
            SSLRequestCommand request = new SSLRequestCommand();
            request.setCollation(greeting.getServerCollation());
            channel.write(request);
            SSLSocket secure = settings.tls().over(plain, host);
            channel.upgradeToSSL(unused -> secure, null);
            socket = secure;
        } else if (mode != Tls.Mode.DISABLE && mode != Tls.Mode.PREFER) {
            throw new WakelineException("The source's URL asks for TLS, which the server " + host + " does not offer");
        }
        new Authenticator(
                        greeting,
                        channel,
                        null,
                        settings.user(),
                        settings.password().get())
                .authenticate();
        channel.authenticationComplete();
    }

    private int length() throws IOException {
        fill(4);
        start += 4;
        return (int) new Wire(buffer, start - 4, start).little(3);
    }

    /** A packet of the maximum length continues in the next packet. */
    private byte[] large(int firstLength) throws IOException {
        byte[] whole = new byte[0];
        for (int length = firstLength; ; length = length()) {
            int at = whole.length;
            whole = Arrays.copyOf(whole, at + length);
            int buffered = Math.min(length, end - start);
            System.arraycopy(buffer, start, whole, at, buffered);
            start += buffered;
            ByteStreams.readFully(in, whole, at + buffered, length - buffered);
            if (length < LONGEST_PACKET) {
                return whole;
            }
        }
    }

    private void fill(int length) throws IOException {
        if (end - start < length) {
            System.arraycopy(buffer, start, buffer, 0, end - start);
            end -= start;
            start = 0;
        }
        while (end - start < length) {
            int read = in.read(buffer, end, buffer.length - end);
            if (read < 0) {
                throw new EOFException("the server closed the connection");
            }
            end += read;
        }
    }

    private WakelineException refusal(Wire packet) {
        packet.skip(1);
        int code = packet.u16();
        packet.skip(packet.peek() == '#' ? 6 : 0);
        return ServerRefusal.of(code, packet.text(packet.remaining()), host);
    }

    private WakelineException translate(IOException failure) {
        if (failure instanceof ServerException refused) {
            return ServerRefusal.of(refused.getErrorCode(), String.valueOf(refused.getMessage()), host);
        } else if (Throwables.getCausalChain(failure).stream().anyMatch(CertificateException.class::isInstance)) {
            return new WakelineException(
                    "The certificate of the source " + host + " is refused: " + failure.getMessage()
                            + ". Check the host name, or set serverSslCert in the URL to the certificate authority's file");
        }
        return new RetryableException("The source " + host + " is out of reach: " + failure + ".", failure);
    }
}
