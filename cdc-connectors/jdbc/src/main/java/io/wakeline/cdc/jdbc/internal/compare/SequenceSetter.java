package io.wakeline.cdc.jdbc.internal.compare;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.jdbc.internal.session.Refusals;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.jdbc.internal.session.Target;
import io.wakeline.cdc.spi.Inventory;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Advances the target's sequences to at least the source's values. It never moves one back. */
record SequenceSetter(Target target, Session session, Function<Inventory.Sequence, Optional<String>> columnInTarget) {
    /** Sets the sequences and reads them back. Returns a message for each one that is not set. */
    List<String> set(List<Inventory.Sequence> ofSource) throws SQLException {
        Map<TableName, String> refusals = new HashMap<>();
        Map<TableName, Inventory.Value> moved = new HashMap<>();
        ListMultimap<Object, Inventory.Sequence> before = present();
        for (Inventory.Sequence sequence : ofSource) {
            Optional<Inventory.Sequence> twin = twinOf(sequence, before);
            // Two source sequences can map to the same target sequence.
            Optional<Inventory.Value> value = twin.flatMap(
                    found -> Optional.ofNullable(moved.get(found.name())).or(found::value));
            if (sequence.value().isPresent()
                    && value.isPresent()
                    && value.get().increment() > 0 == sequence.value().get().increment() > 0
                    && !value.get().hasReached(sequence.value().get())) {
                try {
                    session.dialect.setSequence(
                            session.connection(),
                            twin.orElseThrow(),
                            sequence.value().get().inStepsOf(value.get().increment()));
                    session.commit();
                    moved.put(twin.orElseThrow().name(), sequence.value().get());
                } catch (SQLException refused) {
                    session.rollback();
                    refusals.put(
                            sequence.name(),
                            Refusals.firstLine(refused)
                                    + (session.dialect.isForbidden(refused) ? ". " + grant(twin.orElseThrow()) : ""));
                }
            }
        }
        ListMultimap<Object, Inventory.Sequence> after = present();
        List<String> problems = new ArrayList<>();
        for (Inventory.Sequence sequence : ofSource) {
            whyNot(sequence, twinOf(sequence, after).orElse(null))
                    .ifPresent(reason -> problems.add("Sequence " + sequence.name() + " is not set: "
                            + refusals.getOrDefault(sequence.name(), reason)));
        }
        return problems;
    }

    private Optional<String> whyNot(Inventory.Sequence sequence, Inventory.@Nullable Sequence twin)
            throws SQLException {
        if (sequence.value().isEmpty()) {
            return Optional.of(
                    "the source's role may not read it. Run at the source, with that role's name: GRANT SELECT ON SEQUENCE "
                            + sequence.name() + " TO <role>");
        } else if (twin == null) {
            return Optional.of("the target has none"
                    + sequence.column()
                            .map(column -> " for column " + column + " of "
                                    + target.nameOf(sequence.users().get(0)))
                            .orElse(" of that name")
                    + (sequence.column().isPresent()
                            ? ". Make that an identity or AUTO_INCREMENT column there"
                            : ". Create it there"));
        } else if (twin.value().isEmpty()) {
            return Optional.of("the target's role may not read it. " + grant(twin));
        }
        return twin.value().get().hasReached(sequence.value().get())
                ? Optional.empty()
                : Optional.of(
                        "the target's next number is " + twin.value().get().next() + ", and the source's "
                                + sequence.value().get().next() + ". They have to count in the same direction");
    }

    private String grant(Inventory.Sequence twin) throws SQLException {
        return "Run there: GRANT SELECT, UPDATE ON SEQUENCE " + session.dialect.quote(twin.name()) + " TO "
                + session.dialect.quote(session.connection().getMetaData().getUserName());
    }

    /** Returns the target's sequences, indexed both by name and by table and column. */
    ListMultimap<Object, Inventory.Sequence> present() throws SQLException {
        ListMultimap<Object, Inventory.Sequence> present = ArrayListMultimap.create();
        for (Inventory.Sequence sequence : session.dialect
                .inventory(session.connection())
                .map(Inventory::sequences)
                .orElse(List.of())) {
            present.put(sequence.name(), sequence);
            sequence.column()
                    .ifPresent(column -> present.put(List.of(sequence.users().get(0), column), sequence));
        }
        session.rollback();
        return present;
    }

    /**
     * Finds the matching target sequence: the one with the same name, unless another column owns it, or else the only
     * one that the column owns in the target.
     */
    private Optional<Inventory.Sequence> twinOf(
            Inventory.Sequence sequence, ListMultimap<Object, Inventory.Sequence> present) {
        List<Inventory.Sequence> owned = columnInTarget
                .apply(sequence)
                .map(column ->
                        present.get(List.of(target.nameOf(sequence.users().get(0)), column)))
                .orElse(List.of());
        return present.get(target.nameOf(sequence.name())).stream()
                .filter(namesake -> owned.contains(namesake)
                        || sequence.column().isEmpty()
                        || (namesake.column().isEmpty() && owned.isEmpty()))
                .findFirst()
                .or(() -> owned.size() == 1 ? Optional.of(owned.get(0)) : Optional.empty());
    }
}
