package io.wakeline.cdc.extract;

import io.wakeline.cdc.TableName;

/** Says that a table was dropped, or renamed. No event deletes its rows. */
public record DropEvent(TableName table) {}
