package io.trino.plugin.icebergmv.sandbox;

import com.google.common.base.Splitter;

import java.util.regex.Pattern;

import static java.util.stream.Collectors.joining;

/**
 * A table or an error message, as the sandbox's prompt prints it. A name in angle brackets, such as {@code <time>},
 * stands for a value that differs between runs, and matches any text within one cell.
 */
record ShownOutput(String text)
{
    private static final Splitter AROUND_PLACEHOLDERS = Splitter.onPattern("<[a-z][a-z ]*>");

    boolean matches(String actual)
    {
        String pattern = AROUND_PLACEHOLDERS.splitToStream(withoutPadding(text))
                .map(Pattern::quote)
                .collect(joining("[^|\n]+"));
        return withoutPadding(actual).matches(pattern);
    }

    // A column is as wide as its values, which a placeholder is not
    private static String withoutPadding(String output)
    {
        return output.strip()
                .replaceAll(" *\\| *", "|")
                .replaceAll("\\|-+(?=\\|)", "|-");
    }
}
