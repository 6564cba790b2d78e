package io.wakeline.cdc.remote;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.support.storage.Checksummed;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** One client's requests, each within limits of size and time. Any refusal ends the connection. */
final class HttpConnection implements Runnable {
    private static final int MAX_HEAD = 8 << 10;
    private static final int MAX_BODY = 1 << 20;
    private static final int WRITE_SIZE = 64 << 10;
    private static final Duration STEP_TIME = Duration.ofSeconds(5);
    private static final Duration IDLE_TIME = Duration.ofSeconds(60);
    private static final Duration WORK_TIME = Duration.ofDays(1);

    private final Socket socket;
    private final @Nullable SSLContext tls;
    private final byte[] authorization;
    private final LogService service;
    private volatile Deadline deadline = Deadline.after(STEP_TIME);
    private volatile boolean authenticated;

    HttpConnection(Socket socket, @Nullable SSLContext tls, byte[] authorization, LogService service) {
        this.socket = socket;
        this.tls = tls;
        this.authorization = authorization;
        this.service = service;
    }

    boolean isOverdue() {
        return deadline.passed();
    }

    boolean isUnauthenticated() {
        return !authenticated && !socket.isClosed();
    }

    long deadline() {
        return deadline.nanoTime();
    }

    void drop() {
        try {
            socket.close();
        } catch (IOException broken) {
            LoggerFactory.getLogger(Listener.class).debug("A connection did not close cleanly", broken);
        }
    }

    @Override
    public void run() {
        try (Socket stream = tls == null ? socket : tls.getSocketFactory().createSocket(socket, null, true)) {
            socket.setTcpNoDelay(true);
            InputStream in = new BufferedInputStream(stream.getInputStream());
            while (serve(in, stream.getOutputStream())) {
                allow(IDLE_TIME);
            }
        } catch (IOException ended) {
            drop();
        }
    }

    private boolean serve(InputStream in, OutputStream out) throws IOException {
        List<String> head = readHead(in);
        if (head.isEmpty()) {
            return answer("431 Request Header Fields Too Large", new byte[0], out);
        }
        if (!MessageDigest.isEqual(authorization, header(head, "authorization").getBytes(ISO_8859_1))) {
            return answer("401 Unauthorized", new byte[0], out);
        }
        authenticated = true;
        Optional<LogService.Call> call = head.get(0).matches("POST \\S+ HTTP/1\\.1")
                ? service.find(head.get(0).split(" ", -1)[1])
                : Optional.empty();
        String length = header(head, "content-length");
        if (call.isEmpty()) {
            return answer("404 Not Found", new byte[0], out);
        } else if (!length.matches("\\d{1,7}") || Integer.parseInt(length) > MAX_BODY) {
            return answer("413 Content Too Large", new byte[0], out);
        }
        Optional<ByteReader> request = Checksummed.unwrap(in.readNBytes(Integer.parseInt(length)));
        allow(WORK_TIME);
        return request.isEmpty()
                ? answer("400 Bad Request", new byte[0], out)
                : answer("200 OK", LogService.answer(call.get(), request.get()), out);
    }

    /** Reads the request line and headers. Returns an empty list if they are too large. */
    private List<String> readHead(InputStream in) throws IOException {
        StringBuilder head = new StringBuilder();
        while (head.length() < 4 || head.indexOf("\r\n\r\n", head.length() - 4) < 0) {
            int next = in.read();
            if (next < 0) {
                throw new EOFException();
            } else if (head.length() == MAX_HEAD) {
                return List.of();
            } else if (head.isEmpty() && authenticated) {
                allow(STEP_TIME);
            }
            head.append((char) next);
        }
        return head.toString().lines().toList();
    }

    private boolean answer(String status, byte[] body, OutputStream out) throws IOException {
        boolean fine = status.startsWith("200");
        ByteWriter message = new ByteWriter(body.length + 128);
        message.write(("HTTP/1.1 " + status + "\r\nContent-Length: " + body.length
                        + (fine ? "" : "\r\nConnection: close") + "\r\n\r\n")
                .getBytes(US_ASCII));
        message.write(body);
        for (int at = 0; at < message.size(); at += WRITE_SIZE) {
            allow(STEP_TIME);
            out.write(message.array(), at, Math.min(WRITE_SIZE, message.size() - at));
        }
        return fine;
    }

    private void allow(Duration time) {
        deadline = Deadline.after(time);
    }

    private static String header(List<String> head, String name) {
        return head.stream()
                .skip(1)
                .filter(line -> line.regionMatches(true, 0, name + ":", 0, name.length() + 1))
                .map(line -> line.substring(name.length() + 1).strip())
                .findFirst()
                .orElse("");
    }
}
