package io.wakeline.cdc.config;

import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.events.CollectionEndEvent;
import org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.NodeEvent;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.parser.ParserImpl;
import org.snakeyaml.engine.v2.scanner.StreamReader;

/** Rejects a file with too many values or nesting levels, before it exhausts the heap or the stack. */
final class BoundedParser extends ParserImpl {
    private static final int MAX_VALUES = 200_000;
    private static final int MAX_DEPTH = 32;

    private int values;
    private int depth;

    BoundedParser(LoadSettings settings, StreamReader reader) {
        super(settings, reader);
    }

    @Override
    public Event next() {
        Event event = super.next();
        depth += event instanceof CollectionStartEvent ? 1 : event instanceof CollectionEndEvent ? -1 : 0;
        if (depth > MAX_DEPTH || (event instanceof NodeEvent && ++values > MAX_VALUES)) {
            throw new YamlEngineException(
                    depth > MAX_DEPTH
                            ? "it has more than " + MAX_DEPTH + " levels"
                            : "it has more than " + MAX_VALUES + " keys and values");
        }
        return event;
    }
}
