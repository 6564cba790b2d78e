package io.wakeline.cdc.spi;

import java.nio.file.Path;
import java.util.ServiceLoader;

/** Opens a {@link RowStore}. A logger finds one through {@link ServiceLoader}, unless its builder is given one. */
@FunctionalInterface
public interface RowStoreProvider {
    /**
     * Opens or creates the store in an existing folder. The file name {@code checkpoint} is reserved for the logger.
     */
    RowStore open(Path folder);

    /**
     * Rewrites the closed store in this folder during a purge, so that no removed data remains readable in its files. A
     * crash must leave the store intact.
     *
     * @param keepAlive to be called a few times a second during the rewrite
     * @return false if the folder holds no store of this provider, or if erasing is not supported (the default)
     */
    default boolean eraseRemoved(Path folder, Runnable keepAlive) {
        return false;
    }
}
