/** The store for whole rows, in SQLite. */
module io.wakeline.cdc.rowstore {
    requires transitive io.wakeline.cdc;
    requires org.xerial.sqlitejdbc;

    exports io.wakeline.cdc.rowstore;

    provides io.wakeline.cdc.spi.RowStoreProvider with
            io.wakeline.cdc.rowstore.SqliteRowStores;
}
