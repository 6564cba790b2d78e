package io.wakeline.cdc.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.InvocationTargetException;
import java.util.List;

/** The main class of a process with Spark on its class path. It answers each line of SQL with a line for each row, and a line that ends the answer. */
public final class SparkShell {
    static final String END = "-- end";
    static final String FAILED = "-- failed: ";

    private SparkShell() {}

    public static void main(String[] arguments) throws Exception {
        Object builder = Class.forName("org.apache.spark.sql.SparkSession")
                .getMethod("builder")
                .invoke(null);
        Object spark = builder.getClass().getMethod("getOrCreate").invoke(builder);
        BufferedReader statements = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String sql = statements.readLine(); sql != null; sql = statements.readLine()) {
            try {
                Object result = spark.getClass().getMethod("sql", String.class).invoke(spark, sql);
                for (Object row :
                        (List<?>) result.getClass().getMethod("collectAsList").invoke(result)) {
                    System.out.println(
                            row.getClass().getMethod("mkString", String.class).invoke(row, "|"));
                }
            } catch (InvocationTargetException failure) {
                System.out.println(FAILED + failure.getCause().toString().replace('\n', ' '));
            }
            System.out.println(END);
        }
        System.exit(0);
    }
}
