package io.wakeline.cdc.spi;

import java.nio.file.Path;
import java.util.ServiceLoader;

/** Opens a {@link RowStore}. A logger finds one through {@link ServiceLoader}, unless its builder is given one. */
@FunctionalInterface
public interface RowStoreProvider {
    /** Opens the store in a folder that exists, or creates it there. The name {@code checkpoint} is the logger's. */
    RowStore open(Path folder);
}
