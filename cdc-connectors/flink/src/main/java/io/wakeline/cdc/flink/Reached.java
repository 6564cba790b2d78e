package io.wakeline.cdc.flink;

import java.util.Map;
import org.apache.flink.api.connector.source.SourceEvent;

/** A reader's word that a checkpoint is complete which has these tables at these positions. */
record Reached(Map<String, String> positions) implements SourceEvent {}
