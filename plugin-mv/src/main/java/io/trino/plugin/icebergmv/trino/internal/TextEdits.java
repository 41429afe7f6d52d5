package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.sql.tree.Identifier;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.NodeLocation;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * Changes to a query's text, at the places of its nodes.
 */
final class TextEdits
{
    private record Edit(int replacedLength, String text) {}

    private final String sql;
    private final List<Integer> lineStarts = new ArrayList<>(ImmutableList.of(0));
    private final Map<Integer, Edit> edits = new TreeMap<>();

    TextEdits(String sql)
    {
        this.sql = sql;
        // The lexer starts a new line after a line feed and nothing else
        for (int end = sql.indexOf('\n'); end >= 0; end = sql.indexOf('\n', end + 1)) {
            lineStarts.add(end + 1);
        }
    }

    void insertBefore(Node node, String text)
    {
        edits.put(offset(node), new Edit(0, text));
    }

    void replaceKeyword(Node node, String text)
    {
        int start = offset(node);
        edits.put(start, new Edit((int) sql.substring(start).chars().takeWhile(character -> character == '_' || Character.isLetter(character)).count(), text));
    }

    void replace(Identifier identifier, String text)
    {
        replace(identifier, identifier, text);
    }

    void replace(Identifier first, Identifier last, String text)
    {
        int end = offset(last) + (last.isDelimited() ? Sql.identifier(last.getValue()) : last.getValue()).length();
        edits.put(offset(first), new Edit(end - offset(first), text));
    }

    /**
     * For a node that ends in a parenthesis. The syntax tree does not say where, so {@code isWhole} is asked about each.
     */
    void surround(Node node, Predicate<String> isWhole, String before, String after)
    {
        int start = offset(node);
        for (int end = sql.indexOf(')', start) + 1; end > 0; end = sql.indexOf(')', end) + 1) {
            if (isWhole.test(sql.substring(start, end))) {
                edits.put(start, new Edit(0, before));
                edits.put(end, new Edit(0, after));
                return;
            }
        }
        throw new IllegalArgumentException("Cannot find the end of " + node);
    }

    String apply()
    {
        StringBuilder result = new StringBuilder();
        int position = 0;
        for (Map.Entry<Integer, Edit> edit : edits.entrySet()) {
            // The space keeps the new text apart from a token before it
            result.append(sql, position, edit.getKey()).append(' ').append(edit.getValue().text());
            position = edit.getKey() + edit.getValue().replacedLength();
        }
        return result.append(sql.substring(position)).toString();
    }

    private int offset(Node node)
    {
        NodeLocation location = node.getLocation().orElseThrow();
        return sql.offsetByCodePoints(lineStarts.get(location.getLineNumber() - 1), location.getColumnNumber() - 1);
    }
}
