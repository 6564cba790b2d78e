package io.wakeline.cdc.examples;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.TableSink;
import io.wakeline.cdc.testkit.TableSinkContract;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;

@Tag("slow")
class MapSinkTest extends TableSinkContract {
    private final MapSink sink = new MapSink();

    @Override
    protected TableSink newSink() {
        return sink;
    }

    @Override
    protected List<Map<String, Object>> read(String table) {
        return sink.rows(TableName.parse(table)).values().stream()
                .map(Row::toMap)
                .toList();
    }
}
