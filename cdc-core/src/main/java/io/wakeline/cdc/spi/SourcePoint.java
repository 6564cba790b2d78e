package io.wakeline.cdc.spi;

/** Where a source stood at a commit, and what it knew then. Both are opaque to everything but that source. */
public final class SourcePoint {
    private final byte[] position;
    private final byte[] state;

    /** It copies both arrays. */
    public SourcePoint(byte[] position, byte[] state) {
        this.position = position.clone();
        this.state = state.clone();
    }

    /** What it passed to {@link ChangeWriter#commit}. */
    public byte[] position() {
        return position.clone();
    }

    /** What it last passed to {@link ChangeWriter#state}; no bytes if it never did. */
    public byte[] state() {
        return state.clone();
    }
}
