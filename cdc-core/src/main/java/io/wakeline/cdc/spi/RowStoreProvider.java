package io.wakeline.cdc.spi;

import java.nio.file.Path;
import java.util.ServiceLoader;

/** Opens a {@link RowStore}. A logger finds one through {@link ServiceLoader}, unless its builder is given one. */
@FunctionalInterface
public interface RowStoreProvider {
    /** Opens the store in a folder that exists, or creates it there. The name {@code checkpoint} is the logger's. */
    RowStore open(Path folder);

    /**
     * For a purge: rewrites the closed store in this folder, so that nothing which was removed from it can be read in its
     * files. A crash must leave the store whole.
     *
     * @param keepAlive to be called a few times a second meanwhile
     * @return false if it has no store there, or cannot do this
     */
    default boolean eraseRemoved(Path folder, Runnable keepAlive) {
        return false;
    }
}
