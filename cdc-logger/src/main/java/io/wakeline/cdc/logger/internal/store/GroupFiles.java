package io.wakeline.cdc.logger.internal.store;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.logger.internal.format.LogEnd;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Names one group's segments and indexes. */
record GroupFiles(LogId log, int group, Path folder, String prefix) {
    private static final Pattern SUFFIX = Pattern.compile("(\\d{10})\\.(?:seg|idx)");

    Path segment(long number) {
        return file(number, ".seg");
    }

    Path index(long number) {
        return file(number, ".idx");
    }

    /** The bytes from one segment to the group's end. */
    long size(long first, LogEnd.Extent end) throws IOException {
        long size = end.length();
        for (long number = first; number < end.segment(); number++) {
            size += size(number);
        }
        return size;
    }

    /** Zero for a segment that is missing. */
    long size(long number) throws IOException {
        try {
            return Files.size(segment(number));
        } catch (NoSuchFileException missing) {
            return 0;
        }
    }

    /** The segment that a file belongs to, if it is one of this group's. */
    OptionalLong numberOf(Path file) {
        String name = String.valueOf(file.getFileName());
        Matcher suffix = SUFFIX.matcher(name.startsWith(prefix) ? name.substring(prefix.length()) : "");
        return suffix.matches() ? OptionalLong.of(Long.parseLong(suffix.group(1))) : OptionalLong.empty();
    }

    private Path file(long number, String extension) {
        String digits = Long.toString(number);
        return folder.resolve(prefix + "0".repeat(10 - digits.length()) + digits + extension);
    }
}
