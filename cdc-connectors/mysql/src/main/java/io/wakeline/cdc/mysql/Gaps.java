package io.wakeline.cdc.mysql;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.Remedies;

/** Builds the exception for a gap, with its remedy. */
final class Gaps {
    private Gaps() {}

    static GapException of(String finding) {
        return new GapException(finding
                + ". Check the URL. To reload every table and skip the changes up to then, run: "
                + Remedies.reloadAll());
    }
}
