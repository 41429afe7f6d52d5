package io.trino.plugin.icebergmv.sandbox;

import io.trino.grammar.sql.SqlBaseLexer;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.Token;

import java.util.ArrayList;
import java.util.List;

/**
 * Collects typed lines into statements, which end at a semicolon outside quotes, comments and routine bodies.
 */
final class StatementBuffer
{
    private String pending = "";

    List<String> add(String line)
    {
        List<String> statements = new ArrayList<>();
        List<? extends Token> tokens = new SqlBaseLexer(CharStreams.fromString(pending + line + "\n")).getAllTokens();
        StringBuilder text = new StringBuilder();
        int previous = Token.INVALID_TYPE;
        boolean inRoutine = false;
        boolean unclosed = false;
        for (Token token : tokens) {
            // The lexer gives a quote or comment that is still open as stray characters
            unclosed |= token.getType() == SqlBaseLexer.UNRECOGNIZED && "'\"".contains(token.getText());
            unclosed |= token.getType() == SqlBaseLexer.ASTERISK && text.toString().endsWith("/") && previous == SqlBaseLexer.SLASH;
            inRoutine |= token.getType() == SqlBaseLexer.BEGIN && previous != Token.INVALID_TYPE && text.toString().matches("(?is).*\\bRETURNS\\b.*");
            if (token.getType() == SqlBaseLexer.SEMICOLON && !unclosed && (!inRoutine || previous == SqlBaseLexer.END)) {
                if (previous != Token.INVALID_TYPE) {
                    statements.add(text.toString().strip());
                }
                text.setLength(0);
                previous = Token.INVALID_TYPE;
                inRoutine = false;
                continue;
            }
            text.append(token.getText());
            if (token.getChannel() == Token.DEFAULT_CHANNEL) {
                previous = token.getType();
            }
        }
        pending = previous == Token.INVALID_TYPE ? "" : text.toString();
        return statements;
    }

    boolean isEmpty()
    {
        return pending.isEmpty();
    }
}
