package io.wakeline.cdc.iceberg;

import io.wakeline.cdc.iceberg.testing.RestServer;
import io.wakeline.cdc.spi.TableSink;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;

class RestContractTest extends IcebergContractTest {
    @AutoClose
    RestServer server;

    @BeforeEach
    void startServer() throws Exception {
        server = new RestServer(lake.catalog());
    }

    @Override
    protected TableSink newSink() {
        return IcebergSink.builder(Map.of("type", "rest", "uri", server.uri())).build();
    }

    @Override
    protected long seed() {
        return 3;
    }
}
