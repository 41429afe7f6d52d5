package io.trino.plugin.icebergmv.view;

import com.fasterxml.jackson.annotation.JsonProperty;

import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static java.util.Objects.requireNonNull;
import static java.util.regex.Pattern.CASE_INSENSITIVE;
import static java.util.regex.Pattern.DOTALL;

/**
 * A check on a view's rows. A row violates it unless the condition is true.
 *
 * @param text as the user wrote it
 * @param condition the check as Trino prints it, which is known to be one expression
 */
public record Expectation(@JsonProperty("text") String text, @JsonProperty("condition") String condition, @JsonProperty("action") Action action)
{
    private static final String GAP = "(?:\\s|/\\*.*?\\*/|--[^\\r\\n]*+)";
    // Strings and comments are stepped over, so that the words inside them are not taken for the clause
    private static final Pattern ACTION_CLAUSE = Pattern.compile(
            "'[^']*+'|\"[^\"]*+\"|/\\*.*?\\*/|--[^\\r\\n]*+|\\b(?<clause>ON_++VIOLATION_++(?:(?<drop>DROP_++ROW)|FAIL(?:_++UPDATE)?)_*+$)".replace("_", GAP),
            CASE_INSENSITIVE | DOTALL);

    public Expectation
    {
        requireNonNull(text, "text is null");
        requireNonNull(condition, "condition is null");
        requireNonNull(action, "action is null");
    }

    /**
     * @param normalizer parses an expression and prints it again
     */
    public static Expectation parse(String text, UnaryOperator<String> normalizer)
    {
        Matcher matcher = ACTION_CLAUSE.matcher(text);
        while (matcher.find()) {
            if (matcher.group("clause") != null) {
                return new Expectation(
                        text,
                        normalizer.apply(text.substring(0, matcher.start())),
                        matcher.group("drop") == null ? Action.FAIL : Action.DROP_ROW);
            }
        }
        return new Expectation(text, normalizer.apply(text), Action.COUNT);
    }

    public enum Action
    {
        COUNT,
        DROP_ROW,
        FAIL,
    }
}
