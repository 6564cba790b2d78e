package io.wakeline.cdc.remote;

import java.util.List;

/**
 * Each call is a POST to {@code /v1/NAME} with a bearer token. Both bodies are checksummed. No call depends on the one
 * before, so after a break the client only has to repeat it.
 *
 * <pre>
 * state    seen commit, wait millis, catalog checksum    has log, [log, commit, last transaction, catalog or no bytes]
 * frames   reader's end, group, exact, place or target   frames, no bytes, place, whether that is the end
 * hold     name, owner, checkpoint or no text            the checkpoint before, or no text
 * load     tables                                        nothing
 * catchup  wait millis                                   whether a logger runs, whether it has caught up
 * </pre>
 *
 * An answer starts with one of the outcomes below; any but the first is followed by a message.
 */
final class Protocol {
    static final String PREFIX = "/v1/";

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
                : List.of("The token needs at least " + SHORTEST_TOKEN + " ASCII characters and no space");
    }
}
