package io.wakeline.cdc.config;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.extract.ConsumerBuilder;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.internal.Names;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.SinkProvider;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.snakeyaml.engine.v2.nodes.Node;

/** One entry under {@code instances}. */
public record InstanceConfig(
        String name,
        ChangeSink sink,
        List<ExtractionMap> maps,
        Consumer<Publisher.Builder> settings,
        Optional<Duration> lagThreshold) {
    /** Returns a copy of this instance that reads its own source instead of its pipeline's. */
    public InstanceConfig readingFrom(DirectSource source) {
        return new InstanceConfig(
                name, sink, maps, settings.andThen(publisher -> publisher.readFrom(source)), lagThreshold);
    }

    /** Empty if the entry is invalid. */
    static Optional<InstanceConfig> read(String name, Node node, Document document, Providers providers) {
        Names.problem("an instance", name).ifPresent(problem -> document.reject(node, problem));
        Block block = document.block(node, "instance " + name);
        List<String> includes = block.texts("include");
        List<String> excludes = block.texts("exclude");
        List<ExtractionMap> maps = block.items("maps").stream()
                .flatMap(item -> MapConfig.read(document, item).stream())
                .toList();
        Optional<Consumer<ConsumerBuilder<?>>> start = block.optionalText("start")
                .flatMap(point -> document.attempt(block.value("start").orElseThrow(), () -> startAt(point)));
        Optional<Long> commitEvery = block.count("commitEvery");
        Optional<Duration> flushLatency = block.duration("flushLatency");
        Optional<Duration> lagThreshold = block.duration("lagThreshold");
        Optional<ChangeSink> deadLetters =
                block.value("deadLetters").flatMap(given -> providers.create(block, "deadLetters", SinkProvider.class));
        return providers
                .create(block, "sink", SinkProvider.class)
                .map(sink -> new InstanceConfig(
                        name,
                        sink,
                        maps,
                        publisher -> {
                            // In the file, maps only shape tables. The include and exclude lists select them.
                            includes.forEach(publisher::include);
                            excludes.forEach(publisher::exclude);
                            maps.forEach(publisher::map);
                            publisher.map(ExtractionMap.of("*.*"));
                            start.ifPresent(point -> point.accept(publisher));
                            commitEvery.ifPresent(publisher::commitEvery);
                            flushLatency.ifPresent(publisher::flushLatency);
                            deadLetters.ifPresent(publisher::deadLetters);
                        },
                        lagThreshold));
    }

    /** Parses a start point: {@code start}, {@code end}, a position, or a time with its UTC offset. */
    public static Consumer<ConsumerBuilder<?>> startAt(String point) {
        if (point.equalsIgnoreCase("start")) {
            return ConsumerBuilder::fromOldest;
        } else if (point.equalsIgnoreCase("end")) {
            return ConsumerBuilder::fromEnd;
        } else if (point.strip().length() == Position.TOKEN_LENGTH) {
            Position position = Position.parse(point);
            return consumer -> consumer.after(position);
        }
        Instant time = timeOf(point, "a position, start, end,");
        return consumer -> consumer.from(time);
    }

    /** Parses the end of a batch: a position, or a time with its UTC offset. */
    public static Consumer<Extraction.Builder> endAt(String point) {
        if (point.strip().length() == Position.TOKEN_LENGTH) {
            Position position = Position.parse(point);
            return extraction -> extraction.to(position);
        }
        Instant time = timeOf(point, "a position");
        return extraction -> extraction.to(time);
    }

    private static Instant timeOf(String point, String otherForms) {
        try {
            return OffsetDateTime.parse(point.strip().replace(' ', 'T')).toInstant();
        } catch (DateTimeParseException other) {
            throw new ConfigurationException(
                    "'" + point + "' is not " + otherForms + " or a time with its zone, such as 2026-01-05T10:00:00Z");
        }
    }
}
