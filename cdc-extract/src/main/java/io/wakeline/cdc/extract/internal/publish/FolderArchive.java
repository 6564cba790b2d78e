package io.wakeline.cdc.extract.internal.publish;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.spi.io.FormatVersion;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/**
 * Packs the files that matter of an instance's folder, so that they can travel in its checkpoint.
 *
 * <pre>
 * u8 format version, and deflated: list of: text path, bytes content
 * </pre>
 */
final class FolderArchive {
    private static final FormatVersion VERSION = new FormatVersion(1);

    /** Not the lock, the status, the run log, or a file that is still being written. */
    private static final Pattern KEPT = Pattern.compile(
            "table-states|stopped-at|failed|begun|((reload|cancel|skip)-|kafka/)[\\p{XDigit}-]+|(dead-letters/)?schemas/[^/]+/(table|\\w+\\.avsc)");

    private final Path folder;
    private List<Object> packed = List.of("nothing yet");
    private byte[] archive = new byte[0];

    FolderArchive(Path folder) {
        this.folder = folder;
    }

    /** Reads the files only if one has changed. */
    byte[] pack() throws IOException {
        List<String> names = names();
        List<Object> stamps = new ArrayList<>();
        for (String name : names) {
            BasicFileAttributes file = Files.readAttributes(folder.resolve(name), BasicFileAttributes.class);
            stamps.add(Arrays.asList(name, file.fileKey(), file.lastModifiedTime(), file.size()));
        }
        if (!stamps.equals(packed)) {
            ByteWriter content = new ByteWriter();
            content.writeVarint(names.size());
            for (String name : names) {
                content.writeText(name);
                content.writeSized(Files.readAllBytes(folder.resolve(name)));
            }
            ByteWriter out = new ByteWriter();
            VERSION.write(out);
            try (OutputStream deflated = new DeflaterOutputStream(out)) {
                deflated.write(content.array(), 0, content.size());
            }
            archive = out.toByteArray();
            packed = stamps;
        }
        return archive;
    }

    /** Leaves the folder with just these files. No bytes stand for none. */
    void unpack(byte[] bytes) throws IOException {
        for (String name : names()) {
            Files.delete(folder.resolve(name));
        }
        packed = List.of("nothing yet");
        if (bytes.length == 0) {
            return;
        }
        VERSION.read(new ByteReader(bytes), "The checkpoint");
        ByteReader in;
        try (InputStream inflated = new InflaterInputStream(new ByteArrayInputStream(bytes, 1, bytes.length - 1))) {
            in = new ByteReader(inflated.readAllBytes());
        }
        for (int left = in.readSize(); left > 0; left--) {
            String name = in.readText();
            Path file = folder.resolve(name).normalize();
            if (!KEPT.matcher(name).matches() || !file.startsWith(folder.normalize())) {
                throw new WakelineException(
                        "The checkpoint has a file that no instance keeps. It is damaged, or from a later release");
            }
            DurableFiles.createDirectories(requireNonNull(file.getParent()));
            Files.write(file, in.readSized());
        }
    }

    /** Other threads' files may come and go meanwhile, so only the folders that can have any of ours are walked. */
    private List<String> names() throws IOException {
        List<Path> files = new ArrayList<>(DurableFiles.list(folder));
        files.addAll(DurableFiles.list(folder.resolve("kafka")));
        for (Path schemas : List.of(
                folder.resolve("schemas"), folder.resolve("dead-letters").resolve("schemas"))) {
            for (Path table : DurableFiles.list(schemas)) {
                files.addAll(DurableFiles.list(table));
            }
        }
        return files.stream()
                .map(file -> folder.relativize(file).toString())
                .filter(KEPT.asMatchPredicate())
                .sorted()
                .toList();
    }
}
