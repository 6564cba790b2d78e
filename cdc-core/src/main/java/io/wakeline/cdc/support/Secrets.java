package io.wakeline.cdc.support;

import io.wakeline.cdc.WakelineException;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Removes passwords out of text. The message of every {@link WakelineException} passes through here. */
public final class Secrets {
    /** The name of a setting that holds a secret, with its equals sign. */
    public static final Pattern SETTING = Pattern.compile("(?i)(?:password|passwd|pwd|secret|token)\\d?\\s?(?:=|%3d)");

    private static final Pattern LIKE_A_SETTING =
            Pattern.compile(SETTING + "|[;,&?\\s](?:pass(?:word|wd)?|pwd|secret|token)\\s?(?:=|:(?!\\d{1,5}[,/]))");

    private static final String HIDDEN = "***";
    private static final Pattern VALUE = Pattern.compile("(" + SETTING + ")\\s?(?:\"[^\"]*+\"|'[^']*+'|\\S++)");
    private static final Pattern LOGIN = Pattern.compile("(?<=[/\\s:'\"])([\\w.%-]{1,200}+:)(?!//)\\S{1,1000}@");

    private Secrets() {}

    /** Hides the value in {@code password=...} and similar settings, and the password in {@code user:password@host}. */
    public static String redact(String text) {
        String withoutValues = VALUE.matcher(text).replaceAll("$1" + HIDDEN);
        return text.indexOf('@') < 0
                ? withoutValues
                : LOGIN.matcher(withoutValues).replaceAll("$1" + HIDDEN + "@");
    }

    /**
     * Whether a JDBC URL has a password anywhere but in a parameter of its own. A driver would send that as part of a
     * name, and the server would quote it.
     */
    public static boolean isMisplacedIn(String url) {
        String[] parts = url.split("\\?", 2);
        return parts[0].contains("@")
                || LIKE_A_SETTING.matcher(parts[0]).find()
                || (parts.length > 1
                        && Stream.of(parts[1].split("&"))
                                .filter(parameter -> !SETTING.matcher(parameter.replaceFirst("(?s)=.*", "="))
                                        .find())
                                .anyMatch(parameter ->
                                        LIKE_A_SETTING.matcher(parameter).find()));
    }

    /**
     * Returns a URL in the form that messages show. A password may contain any character, so everything up to the last
     * {@code @} is removed.
     */
    public static String address(String url) {
        String withoutSettings = LIKE_A_SETTING.split(url, 2)[0];
        return withoutSettings.replaceFirst("(?s)(:/+|:(?=[^:]*@)).*@", "$1").replaceFirst("(?s)[?;&\\s].*", "");
    }
}
