package io.wakeline.cdc.postgres;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.Remedies;

/** Builds the exception for a gap in the server's changes. Every gap has the same remedy. */
final class Gaps {
    private Gaps() {}

    static GapException of(String finding) {
        return new GapException(finding + ". Going on would miss changes. To keep the log and reload every table, run: "
                + Remedies.reloadAll());
    }
}
