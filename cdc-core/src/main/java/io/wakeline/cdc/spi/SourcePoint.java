package io.wakeline.cdc.spi;

/** A source's position and state at a commit. Both are opaque to everything except that source. */
public final class SourcePoint {
    private final byte[] position;
    private final byte[] state;

    /** Creates a point from copies of both arrays. */
    public SourcePoint(byte[] position, byte[] state) {
        this.position = position.clone();
        this.state = state.clone();
    }

    /** Returns the position that the source passed to {@link ChangeWriter#commit}. */
    public byte[] position() {
        return position.clone();
    }

    /**
     * Returns the state that the source last passed to {@link ChangeWriter#state}, or an empty array if there is none.
     */
    public byte[] state() {
        return state.clone();
    }
}
