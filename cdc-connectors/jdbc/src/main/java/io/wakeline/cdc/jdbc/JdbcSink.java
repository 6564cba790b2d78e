package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.extract.CopyEngine;
import io.wakeline.cdc.jdbc.internal.replica.Replica;
import io.wakeline.cdc.jdbc.internal.session.Target;
import io.wakeline.cdc.jdbc.internal.session.Watchdog;
import io.wakeline.cdc.jdbc.spi.Dialect;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Replicates tables to another database, the target. The checkpoint is stored in the target, in the same transaction as
 * the rows, so each change is applied exactly once and readers see only whole source transactions. Opening the sink
 * fences any other writer of the same instance, which then cannot commit. The application supplies the JDBC driver.
 */
public final class JdbcSink extends CopyEngine {
    private final Target target;

    JdbcSink(Target target) {
        super(new Replica(target));
        this.target = target;
    }

    /** Starts to set up a sink for the database at this JDBC URL. Its driver has to be on the class path. */
    public static Builder builder(String url) {
        return new Builder(url, null);
    }

    /**
     * Starts to set up a sink that gets its connections from this data source. The sink restores any session settings
     * that it has changed before it returns a connection.
     */
    public static Builder builder(DataSource dataSource) {
        return new Builder("", dataSource);
    }

    Target target() {
        return target;
    }

    /** Sets up a {@link JdbcSink}. By default, the target's tables have the same names as the source's. */
    public static final class Builder {
        private final String url;
        private final @Nullable DataSource dataSource;
        private final Properties credentials = new Properties();
        private final Map<String, String> schemas = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        private final Map<TablePattern, TableName> tables = new LinkedHashMap<>();
        private @Nullable Dialect dialect;
        private boolean replaceExisting;

        private Builder(String url, @Nullable DataSource dataSource) {
            this.url = url;
            this.dataSource = dataSource;
        }

        /** Sets the user to connect as. It is ignored with a data source. */
        public Builder user(String name) {
            credentials.setProperty("user", name);
            return this;
        }

        /** Sets the user's password, which never appears in a message. It is ignored with a data source. */
        public Builder password(String secret) {
            credentials.setProperty("password", secret);
            return this;
        }

        /** Sets the SQL dialect. By default it is chosen by the database's product name. */
        public Builder dialect(Dialect own) {
            dialect = own;
            return this;
        }

        /** Puts the tables of one of the source's schemas into another schema of the target. */
        public Builder mapSchema(String source, String inTarget) {
            schemas.put(source, inTarget);
            return this;
        }

        /** Gives a table another name in the target. Write both names as {@code schema.table}. */
        public Builder mapTable(String source, String inTarget) {
            tables.put(TablePattern.parse(source), TableName.parse(inTarget));
            return this;
        }

        /**
         * Allows a load to empty a target table that has rows from elsewhere, or that another instance has written. By
         * default the sink refuses such a table.
         */
        public Builder replaceExistingRows() {
            replaceExisting = true;
            return this;
        }

        /** Checks the form of the URL and builds the sink. It does not connect yet. */
        public JdbcSink build() {
            if (dataSource == null && !url.matches("jdbc:\\w+:(?!//[^/?]*@).*")) {
                throw new ConfigurationException(
                        "The target's URL must look like jdbc:postgresql://host:5432/database, with user and password set separately");
            }
            return new JdbcSink(new Target(
                    url, credentials, dataSource, dialect, schemas, tables, replaceExisting, new Watchdog()));
        }
    }
}
