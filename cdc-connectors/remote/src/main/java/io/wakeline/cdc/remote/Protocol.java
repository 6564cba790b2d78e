package io.wakeline.cdc.remote;

import java.util.List;
import java.util.regex.Pattern;

/**
 * Each call is a POST to {@code /v2/NAME} with a bearer token. Request and response bodies are checksummed. No call
 * depends on the previous one, so after a lost connection the client only has to repeat it.
 *
 * <pre>
 * state    seen commit, wait millis, manifest checksum    has log, [log, commit, last transaction, its time, manifest or no bytes]
 * frames   reader's end, group, exact, place or target   frames, no bytes, place, whether that is the end
 * hold     name, owner, checkpoint or no text            the checkpoint before, or no text
 * load     consumer, cause, tables                       nothing
 * catchup  wait millis                                   whether a logger runs, whether it has caught up
 * </pre>
 *
 * An answer starts with one of the outcomes below; any but the first is followed by a message.
 */
final class Protocol {
    /** Also incremented when the format of frames or of the manifest changes, because both are sent as stored. */
    static final int VERSION = 2;

    static final String PREFIX = "/v" + VERSION + "/";
    static final Pattern ANY_VERSION = Pattern.compile("/v(\\d{1,4})/\\w+");

    static final int DONE = 0;
    static final int FAILED = 1;
    static final int GAP = 2;
    static final int DELETED = 3;
    static final int DAMAGE = 4;

    private static final int SHORTEST_TOKEN = 16;

    private Protocol() {}

    static List<String> tokenProblems(String token) {
        return token.matches("[!-~]{" + SHORTEST_TOKEN + ",1000}")
                ? List.of()
                : List.of(
                        "The token needs at least " + SHORTEST_TOKEN + " ASCII characters, at most 1000, and no space");
    }
}
