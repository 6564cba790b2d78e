package io.wakeline.cdc.extract.internal.handle;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.extract.Handlers;
import java.util.List;

/** A user's function for the tables that a pattern matches, and the type that it reads their rows as. */
public record TableHandler(TablePattern tables, Class<?> type, Form form, Handlers.Handler<List<Change>> function) {
    /** How it takes its changes. */
    public enum Form {
        SINGLE,
        BATCHES
    }
}
