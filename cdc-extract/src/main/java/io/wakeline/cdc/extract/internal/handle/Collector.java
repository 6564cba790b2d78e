package io.wakeline.cdc.extract.internal.handle;

import io.wakeline.cdc.Change;
import java.util.List;
import java.util.function.Supplier;

/** Gathers one handler's changes into calls, during one opening of its sink. Each kind of handler has a class of its own. */
public interface Collector {
    /** Takes calls. Two that share a key run one after the other, and a call with no key runs after all earlier ones and before all later ones. */
    interface Calls {
        void submit(Call call, Supplier<List<Object>> keys);
    }

    void add(Change change, Calls calls);

    default void endTransaction(Calls calls) {}

    /** Reports that some changes of the open transaction do not arrive in this opening. */
    default void markTransactionPartial() {}

    /** Hands over all that it holds, even a part of a transaction. */
    default void flush(Calls calls) {}

    /** Whether it holds a transaction's changes until that ends. */
    default boolean keepsTransactionsWhole() {
        return false;
    }
}
