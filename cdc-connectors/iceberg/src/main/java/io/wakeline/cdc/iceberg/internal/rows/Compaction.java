package io.wakeline.cdc.iceberg.internal.rows;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;

/** Picks files that slow down readers, and writes their live rows again. */
public final class Compaction {
    /** A file is rewritten once one in so many of its rows is deleted. */
    private static final int ROWS_PER_DELETE = 5;

    /** So many small files of one partition are merged. */
    private static final int MIN_SMALL_FILES = 6;

    /** Any file below this size is merged with any other small one. */
    private static final long TINY_BYTES = 256 << 10;

    private final TableRows rows;
    private final long targetBytes;

    public Compaction(TableRows rows, Storage storage) {
        this.rows = rows;
        this.targetBytes = TableRows.targetFileBytes(storage);
    }

    /**
     * The next files to rewrite, about as many as fill one file of the target size. None if there is nothing to gain.
     *
     * @param mustErase says of a file with deleted rows that it is due, however few those are
     */
    public List<RowFile> nextFiles(Predicate<RowFile> mustErase) throws IOException {
        Map<List<?>, List<RowFile>> partitions = rows.finishedFiles().stream()
                .filter(RowFile::isReadable)
                .collect(Collectors.groupingBy(Compaction::partitionOf, LinkedHashMap::new, Collectors.toList()));
        Set<RowFile> due = new LinkedHashSet<>();
        for (List<RowFile> files : partitions.values()) {
            due.addAll(smallFiles(files));
            for (RowFile file : files) {
                long all = file.description().recordCount();
                long deleted = all - file.liveRows();
                if (deleted > 0 && (deleted * ROWS_PER_DELETE >= all || mustErase.test(file))) {
                    due.add(file);
                }
            }
        }
        List<RowFile> next = new ArrayList<>();
        long bytes = 0;
        for (Iterator<RowFile> files = due.iterator(); files.hasNext() && bytes < targetBytes; ) {
            RowFile file = files.next();
            next.add(file);
            bytes += liveBytes(file);
        }
        return next;
    }

    /** In format 3, published rows keep their row ids and the sequence numbers of their last updates. */
    public void rewrite(List<RowFile> files) throws IOException {
        boolean hasLineage = files.stream().anyMatch(file -> file.description().firstRowId() != null);
        List<Types.NestedField> fields = hasLineage
                ? MetadataColumns.schemaWithRowLineage(rows.layout().schema()).columns()
                : rows.layout().fields();
        for (RowFile file : files) {
            rows.remove(file);
            ParquetRows.readLive(file, fields, Expressions.alwaysTrue(), (position, values) -> rows.append(values));
        }
        rows.finishedFiles();
    }

    /**
     * A file joins a merge only if it is no larger than the smaller ones together, so a row is rewritten only a logarithmic number of times
     * on its way into a full file.
     */
    private List<RowFile> smallFiles(List<RowFile> files) {
        List<RowFile> small = files.stream()
                .filter(file -> file.description().fileSizeInBytes() < targetBytes / 2)
                .sorted(Comparator.comparingLong(Compaction::liveBytes))
                .toList();
        int count = 0;
        long smaller = 0;
        for (int index = 0; index < small.size(); smaller += liveBytes(small.get(index++))) {
            count = liveBytes(small.get(index)) <= Math.max(smaller, TINY_BYTES) ? index + 1 : count;
        }
        return count >= MIN_SMALL_FILES ? small.subList(0, count) : List.of();
    }

    private static long liveBytes(RowFile file) {
        return (long) ((double) file.description().fileSizeInBytes()
                * file.liveRows()
                / Math.max(1, file.description().recordCount()));
    }

    private static List<?> partitionOf(RowFile file) {
        StructLike values = file.description().partition();
        return List.of(
                file.description().specId(),
                IntStream.range(0, values.size())
                        .mapToObj(place -> values.get(place, Object.class))
                        .toList());
    }
}
