package io.wakeline.cdc.mysql;

import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Where the stream resumes.
 *
 * <pre>
 * u8 2, text server, text file, varint offset, text GTIDs, text GTIDs before the last, text its GTID, signed its time,
 * varint place
 * </pre>
 *
 * Version 1 is an offset of Debezium's connector, as a list of: text key, u8 type, text value.
 *
 * @param server the server that has {@code file}, or on which the log began if there is no last transaction
 * @param file empty once the GTIDs are known. Until then the stream resumes with the first transaction that starts at
 *     the offset or later
 * @param last the last transaction, which a server has to send again to prove that it has this history
 * @param place everything before this place in that server's binlog has been processed
 */
record SourcePosition(
        String server, String file, long offset, String gtids, String before, String last, long lastTime, long place) {
    private static final int VERSION = 2;

    static SourcePosition at(String server, long place, Gtids gtids) {
        return new SourcePosition(server, "", 0, gtids.toString(), "", "", 0, place);
    }

    /** {@code formerServer} comes from the stored state, and is needed only for version 1. */
    static SourcePosition read(byte[] bytes, String formerServer) {
        ByteReader in = new ByteReader(bytes);
        int version = in.readByte();
        if (version == VERSION) {
            return new SourcePosition(
                    in.readText(),
                    in.readText(),
                    in.readVarint(),
                    in.readText(),
                    in.readText(),
                    in.readText(),
                    in.readSigned(),
                    in.readVarint());
        } else if (version != 1 || formerServer.isEmpty()) {
            throw Gaps.of("This log was not written from MariaDB or MySQL by this release or an earlier one");
        }
        Map<String, String> offset = in
                .readAll(() -> {
                    String key = in.readText();
                    in.skip(1);
                    return Map.entry(key, in.readText());
                })
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
        if (!offset.containsKey("file")) {
            throw Gaps.of("This log was written from another kind of database");
        }
        long start = Long.parseLong(offset.getOrDefault("pos", "0")) + (offset.containsKey("wakeline_done") ? 1 : 0);
        String file = offset.getOrDefault("file", "");
        return new SourcePosition(formerServer, file, start, "", "", "", 0, Server.place(file, start));
    }

    SourcePosition past(long reached) {
        return new SourcePosition(server, file, offset, gtids, before, last, lastTime, reached);
    }

    boolean isInFile() {
        return !file.isEmpty();
    }

    byte[] toBytes() {
        ByteWriter out = new ByteWriter();
        out.write(VERSION);
        out.writeText(server);
        out.writeText(file);
        out.writeVarint(offset);
        out.writeText(gtids);
        out.writeText(before);
        out.writeText(last);
        out.writeSigned(lastTime);
        out.writeVarint(place);
        return out.toByteArray();
    }
}
