package io.wakeline.cdc.cli;

import io.wakeline.cdc.extract.Snapshot;
import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** Formats figures for people. */
final class Figures {
    private Figures() {}

    static String size(long bytes) {
        int unit = Math.min(4, (63 - Long.numberOfLeadingZeros(bytes | 1)) / 10);
        return String.format(
                Locale.ROOT,
                unit == 0 ? "%.0f %s" : "%.1f %s",
                bytes / Math.pow(1024, unit),
                List.of("B", "KB", "MB", "GB", "TB").get(unit));
    }

    static String count(long number) {
        return String.format(Locale.ROOT, "%,d", number);
    }

    static String time(Duration time) {
        long seconds = Math.max(0, time.toSeconds());
        if (seconds < 10) {
            return String.format(Locale.ROOT, "%.1f s", Math.max(0, time.toMillis()) / 1000.0);
        }
        return seconds < 120 ? seconds + " s" : seconds < 7200 ? time.toMinutes() + " min" : time.toHours() + " h";
    }

    static String state(Snapshot.Activity activity) {
        return activity.state().name().toLowerCase(Locale.ROOT);
    }
}
