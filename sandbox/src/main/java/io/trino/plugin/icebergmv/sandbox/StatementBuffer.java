package io.trino.plugin.icebergmv.sandbox;

import io.trino.grammar.sql.SqlBaseLexer;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.Token;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;

import static io.trino.grammar.sql.SqlBaseLexer.ASTERISK;
import static io.trino.grammar.sql.SqlBaseLexer.BEGIN;
import static io.trino.grammar.sql.SqlBaseLexer.CASE;
import static io.trino.grammar.sql.SqlBaseLexer.END;
import static io.trino.grammar.sql.SqlBaseLexer.IF;
import static io.trino.grammar.sql.SqlBaseLexer.LOOP;
import static io.trino.grammar.sql.SqlBaseLexer.REPEAT;
import static io.trino.grammar.sql.SqlBaseLexer.RETURNS;
import static io.trino.grammar.sql.SqlBaseLexer.SEMICOLON;
import static io.trino.grammar.sql.SqlBaseLexer.SLASH;
import static io.trino.grammar.sql.SqlBaseLexer.UNRECOGNIZED;
import static io.trino.grammar.sql.SqlBaseLexer.WHILE;

/**
 * Collects typed lines into statements, which end at a semicolon outside quotes, comments and routine bodies.
 */
final class StatementBuffer
{
    private static final Set<Integer> CONTROL_STATEMENTS = Set.of(IF, LOOP, REPEAT, WHILE);

    private String pending = "";

    List<String> add(String line)
    {
        List<String> statements = new ArrayList<>();
        StringBuilder text = new StringBuilder();
        List<Token> words = new ArrayList<>();
        for (Token token : new SqlBaseLexer(CharStreams.fromString(pending + line + "\n")).getAllTokens()) {
            if (token.getType() == SEMICOLON && isComplete(words)) {
                if (!words.isEmpty()) {
                    statements.add(text.toString().strip());
                }
                text.setLength(0);
                words.clear();
                continue;
            }
            text.append(token.getText());
            if (token.getChannel() == Token.DEFAULT_CHANNEL) {
                words.add(token);
            }
        }
        pending = words.isEmpty() ? "" : text.toString();
        return statements;
    }

    boolean isEmpty()
    {
        return pending.isEmpty();
    }

    private static boolean isComplete(List<Token> words)
    {
        boolean inRoutine = false;
        int openBlocks = 0;
        int previous = Token.INVALID_TYPE;
        for (Token word : words) {
            int type = word.getType();
            // The lexer gives a quote or a comment that is still open as stray characters
            if ((type == UNRECOGNIZED && "'\"".contains(word.getText())) || (type == ASTERISK && previous == SLASH)) {
                return false;
            }
            inRoutine |= type == RETURNS;
            // Only BEGIN and CASE are counted, so the END of any other block is taken back
            if (previous == END ? CONTROL_STATEMENTS.contains(type) : type == BEGIN || type == CASE) {
                openBlocks++;
            }
            else if (type == END) {
                openBlocks--;
            }
            previous = type;
        }
        return !inRoutine || openBlocks <= 0;
    }
}
