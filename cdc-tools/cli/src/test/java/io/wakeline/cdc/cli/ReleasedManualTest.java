package io.wakeline.cdc.cli;

import io.wakeline.cdc.testing.Released;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The files under {@code released-0.2.0} follow the manual of commit e051616, and are never edited. */
@Tag("slow")
class ReleasedManualTest {
    @Test
    void theCodeOfTheSecondReleaseCompiles(@TempDir Path classes) throws IOException {
        Released.compile("released-0.2.0", classes);
    }
}
