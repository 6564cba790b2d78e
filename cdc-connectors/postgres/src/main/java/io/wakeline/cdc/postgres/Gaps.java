package io.wakeline.cdc.postgres;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.Remedies;

/** Every way to lose the thread of the server's changes has the same way back. */
final class Gaps {
    private Gaps() {}

    static GapException of(String finding) {
        return new GapException(
                finding + ". Going on would miss changes. To keep the log and load every table afresh, run: "
                        + Remedies.reloadAll());
    }
}
