package io.wakeline.cdc.extract.internal.publish;

import com.google.common.collect.Sets;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.read.ConsumerFolder;
import io.wakeline.cdc.extract.internal.read.ConsumerTables;
import io.wakeline.cdc.extract.internal.read.Origin;
import io.wakeline.cdc.spi.ChangeSink;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Applies requests to an instance's state, wherever that is stored. */
public record InstanceFiles(
        String name, Origin origin, @Nullable ChangeSink sink) {
    /** With no directory, this briefly takes the instance over from the process that runs it, and needs the sink. */
    public <T> T edit(Function<ConsumerFolder, T> change) {
        return with(ownership -> ownership.edit(sink, () -> change.apply(origin.folder(name))));
    }

    public void reload(List<TablePattern> tables) {
        edit(folder -> {
            if (!Files.isDirectory(folder.path())) {
                throw new ConfigurationException("Instance " + name + " has never run, so it needs no new load");
            }
            Set<TableName> delivered =
                    Set.copyOf(ConsumerTables.remapped(folder).values());
            Optional<Set<TableName>> read = ConsumerTables.recorded(folder)
                    .filter(names -> !names.isEmpty())
                    .map(names -> Sets.union(names, delivered));
            ConfigurationException.throwIfAny(tables.stream()
                    .filter(pattern -> !pattern.equals(ConsumerFolder.ALL)
                            && read.filter(names -> names.stream().noneMatch(pattern::matches))
                                    .isPresent())
                    .map(pattern ->
                            "Instance " + name + " reads no table that matches " + pattern + " and can be loaded")
                    .toList());
            tables.forEach(pattern -> folder.request(ConsumerFolder.Request.RELOAD, pattern));
            return true;
        });
    }

    public boolean withdrawReload(List<TablePattern> tables) {
        return edit(folder -> folder.withdraw(tables));
    }

    public void cancelLoad(List<TablePattern> tables) {
        origin.requireOwnLoads();
        edit(folder -> {
            if (!Files.isDirectory(folder.path())) {
                throw new ConfigurationException("Instance " + name + " has never run, so it has no load");
            }
            folder.withdraw(tables);
            tables.forEach(pattern -> folder.request(ConsumerFolder.Request.CANCEL, pattern));
            return true;
        });
    }

    /** Returns a description of the change to be skipped. */
    public String skip() {
        return edit(folder -> {
            String change = new SkipFiles(folder)
                    .request()
                    .orElseThrow(
                            () -> new WakelineException(
                                    "Instance " + name
                                            + " has not stopped on a specific change, or is already set to skip it. So there is nothing to skip"));
            folder.record("Told to skip the " + change);
            return change;
        });
    }

    /** Deletes a stopped instance, and whatever its source retains for it. Returns false if it never ran. */
    public boolean drop() {
        return with(ownership -> ownership.drop(sink));
    }

    private interface Work<T> {
        T with(Ownership ownership) throws IOException;
    }

    private <T> T with(Work<T> work) {
        Ownership ownership = Ownership.of(origin, name);
        try (ownership) {
            return work.with(ownership);
        } catch (IOException failure) {
            throw WakelineException.cannot("reach the checkpoint of instance " + name, failure);
        } finally {
            origin.deleteScratch(name);
        }
    }
}
