package io.wakeline.cdc.mysql;

import org.junit.jupiter.api.Tag;

@Tag("slow")
class MySqlContractTest extends ContractTest {
    @Override
    Maria newDatabase() {
        return Maria.on("8.4");
    }
}
