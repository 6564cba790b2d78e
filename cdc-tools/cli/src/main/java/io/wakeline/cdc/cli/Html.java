package io.wakeline.cdc.cli;

import com.google.common.html.HtmlEscapers;
import com.google.errorprone.annotations.FormatMethod;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A piece of HTML. Only a template makes markup, so text from anywhere else stays text. */
final class Html {
    static final Html NONE = new Html("");

    private final String markup;

    private Html(String markup) {
        this.markup = markup;
    }

    /** Fills each {@code %s} of a template. An argument is escaped unless it is {@code Html}. */
    @FormatMethod
    static Html of(String template, Object... arguments) {
        return new Html(String.format(
                Locale.ROOT,
                template,
                Stream.of(arguments)
                        .map(each -> each instanceof Html
                                ? each
                                : HtmlEscapers.htmlEscaper().escape(each.toString()))
                        .toArray()));
    }

    static Html join(Stream<Html> pieces) {
        return new Html(pieces.map(Html::toString).collect(Collectors.joining("\n")));
    }

    @Override
    public String toString() {
        return markup;
    }
}
