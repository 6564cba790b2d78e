package io.wakeline.cdc.remote;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.logger.HistoryDeletedException;
import io.wakeline.cdc.logger.spi.FrameCursor;
import io.wakeline.cdc.logger.spi.FramePlace;
import io.wakeline.cdc.logger.spi.LogState;
import java.util.ArrayDeque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Fetches one group's frames in batches. Each request says where it begins, so the listener remembers nothing. */
final class RemoteCursor implements FrameCursor {
    private final RemoteLog log;
    private final Transport transport;
    private final int group;
    private Consumer<ByteWriter> from;
    private final ArrayDeque<ByteReader> frames = new ArrayDeque<>();
    private @Nullable FramePlace place;
    /** The commit at which the listener last had no more frames. */
    private long drainedAt = -1;

    RemoteCursor(RemoteLog log, Transport transport, int group, Consumer<ByteWriter> from) {
        this.log = log;
        this.transport = transport;
        this.group = group;
        this.from = from;
    }

    static Consumer<ByteWriter> at(FramePlace place) {
        return out -> {
            out.writeBoolean(true);
            out.writeVarint(place.segment());
            out.writeVarint(place.offset());
        };
    }

    @Override
    public @Nullable ByteReader next() {
        if (frames.isEmpty() && drainedAt != log.lastSeen().commit()) {
            fetch(log.lastSeen());
        }
        return frames.poll();
    }

    /** The place is known only between batches, so a listener cannot serve a remote log. */
    @Override
    public FramePlace place() {
        if (place == null || !frames.isEmpty()) {
            throw new WakelineException("A listener can serve only a log on its own machine");
        }
        return place;
    }

    @Override
    public void close() {
        frames.clear();
    }

    private void fetch(LogState state) {
        ByteReader in;
        try {
            in = transport.call("frames", out -> {
                out.writeText(state.end().toString());
                out.writeVarint(group);
                from.accept(out);
            });
        } catch (Transport.Deleted deleted) {
            throw new HistoryDeletedException(log.state().orElse(state).groups().get(group));
        }
        for (int length = in.readSize(); length > 0; length = in.readSize()) {
            frames.add(new ByteReader(in.array(), in.skip(length), length));
        }
        place = new FramePlace(in.readVarint(), in.readVarint());
        from = at(place);
        drainedAt = in.readBoolean() ? state.commit() : -1;
    }
}
