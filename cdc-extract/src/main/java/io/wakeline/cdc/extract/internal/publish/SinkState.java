package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.spi.InstanceState;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The part of an instance's state that a sink may use. Its keys cannot refer to the instance's own entries, or to files
 * outside the state.
 */
record SinkState(InstanceState all, String prefix) implements InstanceState {
    private static final Pattern KEY = Pattern.compile("(?!.*\\.tmp$)[\\w-]+(/[\\w%-][\\w%~.-]*+)+");
    private static final int MAX_LENGTH = 250;

    @Override
    public Optional<byte[]> get(String key) {
        return all.get(checked(key));
    }

    @Override
    public void put(String key, byte[] value) {
        all.put(checked(key), value);
    }

    @Override
    public void remove(String key) {
        all.remove(checked(key));
    }

    @Override
    public List<String> keys(String start) {
        return all.keys(prefix + start).stream()
                .map(key -> key.substring(prefix.length()))
                .filter(KEY.asMatchPredicate())
                .toList();
    }

    private String checked(String key) {
        if (key.substring(key.lastIndexOf('/') + 1).length() > MAX_LENGTH
                || !KEY.matcher(key).matches()) {
            throw new ConfigurationException(
                    "A key of a sink's state must look like search/mapping: a folder and a name of up to " + MAX_LENGTH
                            + " ASCII letters, digits, '_', '-', '%' and '.'. A name must not start with a dot or end in .tmp");
        }
        return prefix + key;
    }
}
