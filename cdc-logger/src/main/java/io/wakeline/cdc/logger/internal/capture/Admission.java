package io.wakeline.cdc.logger.internal.capture;

import io.wakeline.cdc.logger.GroupDefinitions;
import java.util.List;

/** On what terms a table is captured: under which registration, with which columns, into which group. */
record Admission(String registration, List<String> columns, GroupDefinitions.Group group) {}
