import io.wakeline.cdc.flink.LogLocation;
import io.wakeline.cdc.flink.WakelineSource;
import java.nio.file.Path;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** A log as a source of Flink's DataStream API. */
final class FlinkJob {
    private FlinkJob() {}

    static DataStream<String> changes(StreamExecutionEnvironment flink, Path directory) {
        WakelineSource<String> source = WakelineSource.builder(LogLocation.directory(directory))
                .tables("public.*")
                .name("report")
                .build(Types.STRING, (change, time, out) -> out.accept(change.operation() + " " + change.row()));
        DataStream<String> changes = flink.fromSource(source, WatermarkStrategy.noWatermarks(), "shop")
                .uid("shop");
        return changes;
    }
}
