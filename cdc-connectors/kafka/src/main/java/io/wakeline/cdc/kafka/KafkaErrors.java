package io.wakeline.cdc.kafka;

import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InvalidPidMappingException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.OutOfOrderSequenceException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TransactionAbortableException;

/** Classifies the exceptions of Kafka's clients. It is the one place that says which are transient. */
final class KafkaErrors {
    /**
     * Kafka's retriable errors, and those that are fatal only to this producer or its transaction. For example, the
     * broker forgets a transactional id that has been idle for a week, and forgets a partition's sequence numbers when
     * it loses the partition's data.
     */
    private static final List<Class<? extends KafkaException>> TRANSIENT = List.of(
            RetriableException.class,
            InvalidPidMappingException.class,
            OutOfOrderSequenceException.class,
            InvalidTxnStateException.class,
            TransactionAbortableException.class);

    private KafkaErrors() {}

    /** Whether a retry with a new producer may succeed. */
    static boolean isTransient(Throwable failure) {
        return TRANSIENT.stream().anyMatch(type -> has(failure, type));
    }

    /** A client cannot even be created while DNS is down. Only the message distinguishes that from a wrong setting. */
    static boolean isUnresolvedHost(Throwable failure) {
        return String.valueOf(rootCause(failure).getMessage()).startsWith("No resolvable bootstrap");
    }

    static boolean isFenced(Throwable failure) {
        return has(failure, ProducerFencedException.class) || has(failure, InvalidProducerEpochException.class);
    }

    static boolean has(Throwable failure, Class<? extends Exception> type) {
        return causes(failure).anyMatch(type::isInstance);
    }

    static Throwable rootCause(Throwable failure) {
        return causes(failure).reduce((outer, inner) -> inner).orElse(failure);
    }

    /**
     * Describes a failure to create a client. Hides parse errors of {@code sasl.jaas.config}, which may quote the
     * password.
     */
    static String cannotSetUp(KafkaException failure) {
        boolean ofLogin = causes(failure)
                .anyMatch(cause -> Stream.of(cause.getStackTrace())
                        .anyMatch(frame -> frame.getClassName().endsWith(".JaasConfig")));
        return "Kafka's client cannot be set up: "
                + (ofLogin
                        ? "sasl.jaas.config cannot be read. Put double quotes around each value, and a semicolon at its end"
                        : causes(failure).map(Throwable::getMessage).collect(Collectors.joining(": ")));
    }

    private static Stream<Throwable> causes(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(10);
    }
}
