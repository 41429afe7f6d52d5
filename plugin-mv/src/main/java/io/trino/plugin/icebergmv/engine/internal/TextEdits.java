package io.trino.plugin.icebergmv.engine.internal;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.sql.tree.Identifier;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.NodeLocation;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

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
        edits.put(offset(identifier), new Edit((identifier.isDelimited() ? Sql.identifier(identifier.getValue()) : identifier.getValue()).length(), text));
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
