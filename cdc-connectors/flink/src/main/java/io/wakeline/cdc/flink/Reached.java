package io.wakeline.cdc.flink;

import java.util.Map;
import org.apache.flink.api.connector.source.SourceEvent;

/** A reader's report that a checkpoint has completed, with the position of each of its tables. */
record Reached(Map<String, String> positions) implements SourceEvent {}
