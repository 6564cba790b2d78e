package io.wakeline.cdc.jdbc.internal.compare;

import com.google.common.base.Joiner;
import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.extract.InstanceView;
import io.wakeline.cdc.jdbc.Comparison;
import io.wakeline.cdc.jdbc.Cutover;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.jdbc.internal.session.Target;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.Inventory;
import io.wakeline.cdc.spi.io.Sql;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Makes a {@link Cutover}, while the logger and the instance run. */
public final class CutoverSteps {
    /** Lists a PostgreSQL target's objects, in the form of {@code Inventory.Item.likeness} for MySQL. */
    private static final String AS_MYSQL_ITEMS = """
            select table_schema, table_name, fact || ' for column ' || column_name from information_schema.columns, lateral (values
              (case is_nullable when 'NO' then 'NOT NULL' end), (case when column_default is not null then 'a default' end),
              (case is_generated when 'ALWAYS' then 'the expression' end)) f (fact) where fact is not null
            union all select table_schema, table_name, 'view' from information_schema.views
            union all select routine_schema, routine_name, lower(routine_type) from information_schema.routines where routine_schema <> 'pg_catalog'""";

    private final ChangeSource source;
    private final Target target;
    private final Session session;
    private final Backlog backlog;
    private final InstanceView view;
    private final LogState start;
    private final Map<TableName, TableSchema> read;
    private final Set<String> schemas;

    /** The logger must have just caught up. */
    public CutoverSteps(ChangeSource source, Target target, Session session, Backlog backlog, InstanceView view) {
        this.source = source;
        this.target = target;
        this.session = session;
        this.backlog = backlog;
        this.view = view;
        this.start = backlog.state();
        this.read = start.tables().stream()
                .map(LoggedTable::schema)
                .filter(view::reads)
                .collect(Collectors.toMap(TableSchema::table, schema -> schema));
        this.schemas = read.keySet().stream().map(TableName::schema).collect(Collectors.toSet());
    }

    public Cutover run(Supplier<Comparison> compare, Runnable awaitLogger) throws SQLException, IOException {
        ConfigurationException.throwIfAny(read.values().stream()
                .filter(table -> view.deliveredAs(table)
                        .filter(mapped ->
                                !mapped.placement().isPlain() || !mapped.table().equals(table.table()))
                        .isPresent())
                .map(table -> "The map of " + table.table()
                        + " moves, tags or keeps its rows, so the target cannot take the source's place")
                .sorted()
                .toList());
        backlog.awaitInstance();
        Inventory before = source.inventory();
        SequenceSetter setter = new SequenceSetter(target, session, this::columnInTarget);
        Set<Object> inTarget = setter.present().keySet();
        Predicate<Inventory.Sequence> concerns = sequence -> concerns(sequence, inTarget);
        List<Inventory.Sequence> sequences =
                before.sequences().stream().filter(concerns).toList();
        List<String> problems = new ArrayList<>(setter.set(sequences));
        Comparison comparison = compare.get();

        // The order matters. A concurrent transaction is either still open in this inventory, or has ended and is in
        // the log below.
        Inventory after = source.inventory();
        awaitLogger.run();
        Set<TableName> written = new TreeSet<>();
        backlog.read(start.end(), "*.*", entry -> {
            if (view.reads(entry.schema())) {
                written.add(entry.table());
            }
        });
        complain("The source was written to during the cutover: ", written, problems);
        complain(
                "Transactions that are still open at the source have written to ",
                Sets.intersection(after.beingWritten(), read.keySet()),
                problems);
        complain(
                "Sequences have moved at the source during the cutover: ",
                Sets.difference(Set.copyOf(after.sequences()), Set.copyOf(before.sequences())).stream()
                        .filter(concerns)
                        .map(Inventory.Sequence::name)
                        .toList(),
                problems);
        if (after.beingCreated()) {
            problems.add(
                    "A transaction that is still open at the source has created a table. Stop all writes, and run the cutover again");
        }
        List<String> statements = new ArrayList<>();
        List<String> lacking = new ArrayList<>(lacking(after, statements));
        after.sequences().stream()
                .filter(sequence -> sequence.users().isEmpty() && !concerns.test(sequence) && !after.ofServer())
                .forEach(sequence -> lacking.add("sequence " + sequence.name()));
        if (comparison.inFlight() > 0 && written.isEmpty()) {
            problems.add("The instance had not caught up when the rows were compared. Run the cutover again");
        }
        return new Cutover(comparison, sequences.size(), problems, lacking, statements);
    }

    private static void complain(String finding, Collection<TableName> names, List<String> problems) {
        if (!names.isEmpty()) {
            problems.add(finding + Joiner.on(", ").join(new TreeSet<>(names))
                    + ". Stop all writes, and run the cutover again");
        }
    }

    /** Whether the cutover must set a sequence. The application may use one that no column default refers to. */
    private boolean concerns(Inventory.Sequence sequence, Set<Object> inTarget) {
        return sequence.users().isEmpty()
                ? schemas.contains(sequence.name().schema()) || inTarget.contains(target.nameOf(sequence.name()))
                : sequence.users().stream().anyMatch(read::containsKey);
    }

    private Optional<String> columnInTarget(Inventory.Sequence sequence) {
        return sequence.column()
                .map(owner -> deliveredName(sequence.users().get(0), owner).orElse(owner));
    }

    private Optional<String> deliveredName(TableName table, String name) {
        return Optional.ofNullable(read.get(table))
                .flatMap(logged -> logged.find(name)
                        .flatMap(column -> view.deliveredAs(logged).orElse(logged).columns().stream()
                                .filter(each -> each.id() == column.id())
                                .findFirst()))
                .map(Column::name);
    }

    /** Lists the objects that the target lacks, and adds the SQL for the missing keys to {@code statements}. */
    private List<String> lacking(Inventory ofSource, List<String> statements) throws SQLException {
        Optional<Inventory> ofTarget = session.dialect.inventory(session.connection());
        session.rollback();
        boolean fromMySql = ofSource.family().equals("mysql");
        boolean toPostgres = fromMySql
                && ofTarget.filter(found -> found.family().equals("postgres")).isPresent();
        if (ofTarget.isEmpty() || !(toPostgres || ofTarget.get().family().equals(ofSource.family()))) {
            return List.of("an unknown part of the schema, since that of " + session
                    + " cannot be compared with the source's");
        }
        Set<Map.Entry<TableName, String>> present = ofTarget.get().items().stream()
                .map(item -> Map.entry(item.relation(), item.likeness()))
                .collect(Collectors.toCollection(HashSet::new));
        if (toPostgres) {
            Sql.rows(session.connection(), AS_MYSQL_ITEMS)
                    .forEach(row -> present.add(Map.entry(new TableName(row.get(0), row.get(1)), row.get(2))));
            session.rollback();
        }
        LackingKeys keys = new LackingKeys(target, session, ofTarget.get(), this::deliveredName);
        keys.find(ofSource.keys().stream()
                .filter(key -> fromMySql && read.containsKey(key.table()))
                .toList());
        statements.addAll(keys.statements());
        List<String> lacking = new ArrayList<>(keys.descriptions());
        Set<TableName> unread = new HashSet<>();
        for (Inventory.Item item : Iterables.filter(
                ofSource.items(),
                each -> !ofSource.ofServer() || schemas.contains(each.relation().schema()))) {
            if (item.ofTable() && !read.containsKey(item.relation())) {
                if (unread.add(item.relation())) {
                    lacking.add("the rows of " + item.relation() + ", which this instance does not replicate");
                }
            } else if (!present.contains(Map.entry(target.nameOf(item.relation()), item.likeness()))) {
                lacking.add(item.description());
            }
        }
        return lacking;
    }
}
