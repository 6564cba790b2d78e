package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.read.ConsumerFolder;
import io.wakeline.cdc.extract.internal.read.ConsumerTables;
import io.wakeline.cdc.extract.internal.read.DirectOrigin;
import io.wakeline.cdc.extract.internal.read.Origin;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Carries out requests on an instance's files, wherever those are kept. */
public record InstanceFiles(
        String name, Origin origin, @Nullable ChangeSink sink) {
    /** With no directory, it takes the instance from whoever runs it for a moment, and needs its sink for that. */
    public <T> T edit(Function<Path, T> change) {
        DirectOrigin shared = origin.shared().orElse(null);
        if (shared == null) {
            return change.apply(origin.directory(name));
        } else if (sink == null) {
            throw new ConfigurationException(
                    "Instance " + name + " has no directory, so this goes through its sink. Call sink(...)");
        }
        return inScratch(shared, tenure -> tenure.edit(sink, () -> change.apply(origin.directory(name))));
    }

    public void reload(List<TablePattern> tables) {
        edit(path -> {
            if (!Files.isDirectory(path)) {
                throw new ConfigurationException("Instance " + name + " has never run, so it needs no new load");
            }
            Optional<Set<TableName>> read = ConsumerTables.recorded(path).filter(names -> !names.isEmpty());
            ConfigurationException.throwIfAny(tables.stream()
                    .filter(pattern -> !pattern.equals(ConsumerFolder.ALL)
                            && read.filter(names -> names.stream().noneMatch(pattern::matches))
                                    .isPresent())
                    .map(pattern ->
                            "Instance " + name + " reads no table that matches " + pattern + " and can be loaded")
                    .toList());
            tables.forEach(pattern -> new ConsumerFolder(path).request(ConsumerFolder.Request.RELOAD, pattern));
            return true;
        });
    }

    public boolean withdrawReload(List<TablePattern> tables) {
        return edit(path -> Files.isDirectory(path) && new ConsumerFolder(path).withdraw(tables));
    }

    public void cancelLoad(List<TablePattern> tables) {
        if (!(origin instanceof DirectOrigin)) {
            throw new ConfigurationException(
                    "A log's loads are its logger's. Call LoggerControl.of(directory).cancelLoad(...)");
        }
        edit(path -> {
            if (!Files.isDirectory(path)) {
                throw new ConfigurationException("Instance " + name + " has never run, so it has no load");
            }
            ConsumerFolder folder = new ConsumerFolder(path);
            folder.withdraw(tables);
            tables.forEach(pattern -> folder.request(ConsumerFolder.Request.CANCEL, pattern));
            return true;
        });
    }

    /** Returns the change in words. */
    public String skip() {
        return edit(path -> {
            String change = new SkipFiles(path)
                    .request()
                    .orElseThrow(
                            () -> new WakelineException(
                                    "Instance " + name
                                            + " has not stopped on any one change, or is going to skip that already. So there is nothing to skip"));
            new ConsumerFolder(path).record("Told to skip the " + change);
            return change;
        });
    }

    /** Forgets an instance that is not running, with what its source keeps for it. Returns false if it never ran. */
    public boolean drop() {
        DirectOrigin shared = origin.shared().orElse(null);
        if (shared != null) {
            return inScratch(shared, tenure -> tenure.drop(shared.capture().source(), sink));
        }
        Path folder = origin.directory(name);
        if (!Files.exists(folder)) {
            return false;
        }
        try (ConsumerHold hold = origin.holdToDrop(name)) {
            if (origin instanceof DirectOrigin direct) {
                direct.capture().source().drop(direct.logId(name));
            }
            DurableFiles.deleteTree(folder);
            return true;
        } catch (IOException failure) {
            throw WakelineException.cannot("delete " + folder, failure);
        }
    }

    /** Deletes the scratch folder of an instance that has no directory and has ended, and those above it once they are empty. */
    public void deleteScratch() {
        DirectOrigin shared = origin.shared().orElse(null);
        try {
            if (shared != null && Files.exists(origin.directory(name))) {
                DurableFiles.deleteTree(origin.directory(name));
                for (Path above : List.of(
                        shared.folder().resolve("instances"),
                        shared.folder(),
                        shared.folder().getParent())) {
                    Files.deleteIfExists(above);
                }
            }
        } catch (DirectoryNotEmptyException inUse) {
            // Another instance's goes when that ends.
        } catch (IOException failure) {
            LoggerFactory.getLogger(InstanceFiles.class)
                    .warn("Cannot delete {}: {}", origin.directory(name), failure.toString());
        }
    }

    private interface Work<T> {
        T with(SharedTenure tenure) throws IOException;
    }

    private <T> T inScratch(DirectOrigin shared, Work<T> work) {
        SharedTenure tenure = new SharedTenure(name, shared);
        try (tenure) {
            return work.with(tenure);
        } catch (IOException failure) {
            throw WakelineException.cannot("reach the checkpoint of instance " + name, failure);
        } finally {
            deleteScratch();
        }
    }
}
