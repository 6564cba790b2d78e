package io.wakeline.cdc;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.wakeline.cdc.bytes.ByteWriter;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A place in a log's own sequence, totally ordered across groups. It prints as one token of fixed length, and the
 * tokens of one log sort as text in the order of their positions.
 *
 * <pre>
 * 000000000011-0000000007-5f0c9a3be2d14c77-9b1e04aa
 * transaction  step       log              epoch
 * </pre>
 *
 * @param epoch the run of the logger that wrote the transaction; it distinguishes the transactions written after a
 *     backup was restored from those that the restore discarded
 * @param transaction counts from 1; 0 is the start of the log
 * @param step twice the {@link #index}, plus 1. The even step before it belongs to the first half of an update that is
 *     delivered as a delete and an insert
 */
public record Position(LogId log, int epoch, long transaction, long step) implements Comparable<Position> {
    /** The length of every token. */
    public static final int TOKEN_LENGTH = 49;

    private static final long LAST_STEP = (1L << 40) - 1;
    private static final Pattern TOKEN =
            Pattern.compile("(\\p{XDigit}{12})-(\\p{XDigit}{10})-(\\p{XDigit}{16})-(\\p{XDigit}{8})");

    /** Returns the position of the entry with this index in a transaction. */
    public static Position of(LogId log, int epoch, long transaction, long index) {
        return new Position(log, epoch, transaction, 2 * index + 1);
    }

    /** The position after every entry of a transaction. */
    public static Position endOf(LogId log, int epoch, long transaction) {
        return new Position(log, epoch, transaction, LAST_STEP);
    }

    /** Parses the token that {@link #toString} returns. Throws a {@link ConfigurationException} for any other text. */
    public static Position parse(String token) {
        Matcher parts = TOKEN.matcher(token.strip());
        if (!parts.matches()) {
            throw new ConfigurationException(
                    "'" + token + "' is not a position. Copy the complete position token from a change");
        }
        return new Position(
                new LogId(HexFormat.fromHexDigitsToLong(parts.group(3))),
                HexFormat.fromHexDigits(parts.group(4)),
                HexFormat.fromHexDigitsToLong(parts.group(1)),
                HexFormat.fromHexDigitsToLong(parts.group(2)));
    }

    /** Returns the index of the entry among its transaction's changes and notices, starting at 0. */
    public long index() {
        return step >>> 1;
    }

    /** The position of the delete, when the update at this position is split in two. */
    public Position firstHalf() {
        return new Position(log, epoch, transaction, step & ~1L);
    }

    /** The position after every entry of the same transaction. */
    public Position endOfTransaction() {
        return endOf(log, epoch, transaction);
    }

    /** The last transaction that lies wholly at or before this position. */
    public long completedTransaction() {
        return step == LAST_STEP ? transaction : transaction - 1;
    }

    /** Orders positions of one log. */
    @Override
    public int compareTo(Position other) {
        int byTransaction = Long.compare(transaction, other.transaction);
        return byTransaction != 0 ? byTransaction : Long.compare(step, other.step);
    }

    /** Appends the token as ASCII, without creating a string. */
    public void writeToken(ByteWriter out) {
        out.writeHex(transaction, 12);
        out.write('-');
        out.writeHex(step, 10);
        out.write('-');
        out.writeHex(log.value(), 16);
        out.write('-');
        out.writeHex(epoch, 8);
    }

    @Override
    public String toString() {
        ByteWriter token = new ByteWriter();
        writeToken(token);
        return new String(token.array(), 0, TOKEN_LENGTH, US_ASCII);
    }
}
