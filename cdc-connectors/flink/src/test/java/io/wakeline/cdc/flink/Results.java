package io.wakeline.cdc.flink;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.util.concurrent.Uninterruptibles;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.CloseableIterator;

/** Adds up the changelog of a running query. With checkpoints, Flink hands it over exactly once. */
final class Results implements AutoCloseable {
    private final Multiset<String> rows = ConcurrentHashMultiset.create();
    private final JobClient job;
    private final Thread thread;
    private volatile Throwable failure;

    Results(TableResult result) {
        job = result.getJobClient().orElseThrow();
        CloseableIterator<Row> changes = result.collect();
        thread = new Thread(() -> {
            try {
                changes.forEachRemaining(this::add);
            } catch (RuntimeException ended) {
                failure = ended;
            }
        });
        thread.start();
    }

    /** Each row as PostgreSQL's {@code concat_ws('|', ...)} has it. */
    List<String> rows() {
        if (failure != null) {
            throw new IllegalStateException(failure);
        }
        return rows.stream().sorted().toList();
    }

    List<String> atTheEnd() {
        Uninterruptibles.joinUninterruptibly(thread);
        return rows();
    }

    private void add(Row row) {
        String text = IntStream.range(0, row.getArity())
                .mapToObj(row::getField)
                .filter(Objects::nonNull)
                .map(value -> value instanceof Object[] array
                        ? Arrays.toString(array)
                        : value instanceof byte[] bytes ? Arrays.toString(bytes) : value.toString())
                .collect(Collectors.joining("|"));
        if (row.getKind() == RowKind.INSERT || row.getKind() == RowKind.UPDATE_AFTER) {
            rows.add(text);
        } else if (!rows.remove(text)) {
            throw new IllegalStateException("The query took back a row that it never gave: " + text);
        }
    }

    @Override
    public void close() {
        if (thread.isAlive()) {
            job.cancel().exceptionally(ended -> null).join();
        }
        Uninterruptibles.joinUninterruptibly(thread);
    }
}
