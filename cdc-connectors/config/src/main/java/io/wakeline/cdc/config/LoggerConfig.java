package io.wakeline.cdc.config;

import com.google.common.primitives.Ints;
import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.Mask;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.logger.GroupDefinitions;
import io.wakeline.cdc.logger.Retention;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.ScalarNode;

/** The logger's settings in a configuration. */
public record LoggerConfig(
        List<CaptureRegistration> registrations,
        List<String> excludes,
        long loadRate,
        Optional<Integer> chunkRows,
        boolean initialLoad,
        List<Consumer<ChangeLogger.Builder>> steps) {
    /** Applies these settings to a logger's builder. */
    public void apply(ChangeLogger.Builder logger) {
        registrations.forEach(logger::register);
        excludes.forEach(logger::exclude);
        logger.loadRate(loadRate);
        chunkRows.ifPresent(logger::chunkRows);
        if (!initialLoad) {
            logger.skipInitialLoad();
        }
        steps.forEach(step -> step.accept(logger));
    }

    DirectSource direct(Function<List<CaptureRegistration>, DirectSource> create) {
        DirectSource direct = create.apply(registrations)
                .exclude(excludes.toArray(String[]::new))
                .loadRate(loadRate);
        return chunkRows.map(direct::chunkRows).orElse(direct);
    }

    static LoggerConfig read(Block root, Document document) {
        List<CaptureRegistration> registrations = new ArrayList<>();
        List<Consumer<ChangeLogger.Builder>> steps = new ArrayList<>();
        root.required("tables");
        for (Node item : root.items("tables")) {
            document.attempt(item, () -> registration(item, document)).ifPresent(registrations::add);
        }
        List<String> excludes = root.texts("exclude");
        excludes.forEach(
                pattern -> document.attempt(root.value("exclude").orElseThrow(), () -> TablePattern.parse(pattern)));
        root.size("reloadLimit").ifPresent(size -> steps.add(logger -> logger.reloadLimit(size)));

        root.optionalPath("groups")
                .flatMap(
                        path -> document.attempt(root.value("groups").orElseThrow(), () -> GroupDefinitions.read(path)))
                .ifPresent(groups -> steps.add(logger -> logger.groups(groups)));
        root.block("log").ifPresent(log -> {
            log.size("segmentSize").ifPresent(size -> steps.add(logger -> logger.segmentSize(size)));
            log.duration("segmentAge").ifPresent(age -> steps.add(logger -> logger.segmentAge(age)));
            document.attempt(root.value("log").orElseThrow(), () -> retention(log))
                    .ifPresent(rules -> steps.add(logger -> logger.retention(rules)));
        });
        return new LoggerConfig(
                registrations,
                excludes,
                root.count("loadRate").orElse(Long.MAX_VALUE),
                root.count("chunkRows").map(Ints::saturatedCast),
                root.flag("initialLoad").orElse(true),
                steps);
    }

    private static Retention retention(Block log) {
        Retention rules = log.optionalText("retention")
                        .filter("until-consumed"::equalsIgnoreCase)
                        .isPresent()
                ? Retention.untilConsumed()
                : log.duration("retention").map(Retention::byAge).orElse(Retention.defaults());
        return new Retention(
                rules.age(),
                log.size("maxSize").orElse(rules.maxSize()),
                log.size("reserve").orElse(rules.reserve()));
    }

    private static CaptureRegistration registration(Node item, Document document) {
        if (item instanceof ScalarNode table) {
            return CaptureRegistration.of(document.text(table));
        }
        Block block = document.block(item, "a table");
        String name = block.optionalText("name").orElse("");
        List<String> columns = block.texts("columns");
        CaptureRegistration.Condense condense =
                block.choice("condense", CaptureRegistration.Condense.class).orElse(CaptureRegistration.Condense.PART);
        CaptureRegistration.Status status =
                block.choice("status", CaptureRegistration.Status.class).orElse(CaptureRegistration.Status.ACTIVE);
        boolean keepsDroppedPartitions = block.flag("keepDroppedPartitions").orElse(false);
        boolean eventsOnly = block.flag("eventsOnly").orElse(false);
        boolean wholeRows = block.flag("wholeRows").orElse(false);
        Map<String, Mask> masks = new HashMap<>();
        Map<String, Node> given = block.named("masks");
        given.forEach((column, node) -> document.attempt(
                        node, () -> mask(document.block(node, "the mask of " + column)))
                .ifPresent(mask -> masks.put(column, mask)));
        if (given.isEmpty() && block.has("masks")) {
            block.reject("masks", "'masks' is empty. Fill it, or leave it out");
        }
        return new CaptureRegistration(
                TablePattern.parse(block.text("table")),
                name,
                columns,
                condense,
                status,
                keepsDroppedPartitions,
                eventsOnly,
                wholeRows,
                masks);
    }

    private static Mask mask(Block block) {
        Optional<String> key = block.optionalText("hmac");
        Optional<String> constant = block.optionalText("constant");
        if (key.isPresent() == constant.isPresent()) {
            throw new ConfigurationException("A mask needs either 'hmac' with a key, or 'constant' with a text");
        }
        return key.isPresent() ? Mask.hmac(key.get()) : Mask.constant(constant.orElseThrow());
    }
}
