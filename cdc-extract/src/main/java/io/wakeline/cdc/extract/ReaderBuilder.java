package io.wakeline.cdc.extract;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.extract.internal.read.Bookmark;
import io.wakeline.cdc.extract.internal.read.ConsumerTables;
import io.wakeline.cdc.extract.internal.read.FeedReader;
import io.wakeline.cdc.extract.internal.read.MappedFeed;
import io.wakeline.cdc.extract.internal.read.Needs;
import io.wakeline.cdc.extract.internal.read.Origin;
import io.wakeline.cdc.extract.internal.read.Selection;
import io.wakeline.cdc.internal.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The settings of a consumer that tracks its own position: an {@link Extraction} or a {@link ChangeReader}. */
public abstract class ReaderBuilder<B extends ReaderBuilder<B>> extends ConsumerBuilder<B> {
    private final Origin origin;
    private @Nullable String name;
    private String audience = "";
    private boolean replacesPartitions;
    private boolean handlesCascades;

    ReaderBuilder(Origin origin) {
        this.origin = origin;
    }

    /**
     * Makes this a named consumer. It resumes after its last commit, which overrides any start position, and retention
     * keeps everything that it has not yet read. Only one consumer with a given name runs at a time.
     */
    public B name(String consumer) {
        name = consumer;
        return self();
    }

    /**
     * Accepts the load of a single partition, which arrives with no truncate, as a notice that
     * {@linkplain TableNotice#replacesPartition replaces} the partition's rows. Without this setting, a named consumer
     * gets a load of the whole table instead. An unnamed consumer cannot request loads, so it always gets the
     * partition's load.
     */
    public B acceptPartitionLoads() {
        replacesPartitions = true;
        return self();
    }

    /**
     * Declares that the consumer applies {@linkplain TableNotice.Kind#CASCADE cascade} notices, or does not need them.
     * Without this setting, reading a table that has such notices fails.
     */
    public B acceptCascades() {
        handlesCascades = true;
        return self();
    }

    B addressedAs(String consumer) {
        ConfigurationException.throwIfAny(
                Names.problem("a consumer", consumer).stream().toList());
        audience = consumer;
        return self();
    }

    List<String> problems() {
        List<String> problems = new ArrayList<>(origin.problemsOfReader(Optional.ofNullable(name)));
        Optional.ofNullable(name)
                .flatMap(given -> Names.problem("a consumer", given))
                .ifPresent(problems::add);
        return problems;
    }

    /** The observer sees every entry of the tables that are read or watched. */
    FeedReader open(Predicate<TableSchema> watched, Consumer<LogEntry> observer) {
        Selection selection = selection();
        Predicate<TableSchema> wanted = watched.or(selection::reads);
        if (name == null) {
            return FeedReader.unnamed(
                    new MappedFeed(
                            origin.open(audience, wanted, startPoint(), Optional.empty()),
                            selection,
                            Needs.Kind.EVENTS,
                            observer),
                    handlesCascades);
        }
        Bookmark bookmark = new Bookmark(origin, name);
        MappedFeed feed = null;
        try {
            feed = new MappedFeed(
                    origin.open(name, wanted, startPoint(), bookmark.stored()), selection, Needs.Kind.EVENTS, observer);
            Needs needs = Needs.ofReader(partition -> replacesPartitions, handlesCascades);
            return FeedReader.named(
                    feed, ConsumerTables.ofReader(origin.folder(name), feed.source(), selection), needs, bookmark);
        } catch (RuntimeException failure) {
            try (bookmark;
                    MappedFeed opened = feed) {
                throw failure;
            }
        }
    }
}
