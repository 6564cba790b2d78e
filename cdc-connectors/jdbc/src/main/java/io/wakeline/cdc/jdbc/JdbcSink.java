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
 * Keeps tables of another database equal to the source's. The checkpoint is stored there, in the same transaction as the
 * rows, so each change is applied exactly once and readers see only whole source transactions. Opening it fences any other
 * writer of the same instance. The driver is the application's to supply.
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

    /** Session settings that the sink changes are put back before a connection is returned. */
    public static Builder builder(DataSource dataSource) {
        return new Builder("", dataSource);
    }

    Target target() {
        return target;
    }

    /** By default, tables have the source's names. */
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

        /** The role that it connects as. */
        public Builder user(String name) {
            credentials.setProperty("user", name);
            return this;
        }

        /** That role's password. It appears in no message. */
        public Builder password(String secret) {
            credentials.setProperty("password", secret);
            return this;
        }

        /** By default it is chosen by the database's product name. */
        public Builder dialect(Dialect own) {
            dialect = own;
            return this;
        }

        /** Puts the tables of one of the source's schemas into another schema of the target. */
        public Builder mapSchema(String source, String inTarget) {
            schemas.put(source, inTarget);
            return this;
        }

        /** Gives a table another name in the target. Both are written {@code schema.table}. */
        public Builder mapTable(String source, String inTarget) {
            tables.put(TablePattern.parse(source), TableName.parse(inTarget));
            return this;
        }

        /** Lets a load empty a table that has rows from elsewhere, or that another instance has written. */
        public Builder replaceExistingRows() {
            replaceExisting = true;
            return this;
        }

        /** Checks the URL's form, and connects to nothing. */
        public JdbcSink build() {
            if (dataSource == null && !url.matches("jdbc:\\w+:(?!//[^/?]*@).*")) {
                throw new ConfigurationException(
                        "The target's URL must look like jdbc:postgresql://host:5432/database, with user and password apart");
            }
            return new JdbcSink(new Target(
                    url, credentials, dataSource, dialect, schemas, tables, replaceExisting, new Watchdog()));
        }
    }
}
