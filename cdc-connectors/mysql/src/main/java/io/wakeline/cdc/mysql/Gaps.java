package io.wakeline.cdc.mysql;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.Remedies;

/** Words a gap with its way back. */
final class Gaps {
    private Gaps() {}

    static GapException of(String finding) {
        return new GapException(finding
                + ". Check the URL. To go on with a load of every table, and without the changes up to then, run: "
                + Remedies.reloadAll());
    }
}
