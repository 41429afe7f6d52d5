package io.trino.plugin.icebergmv.trino.internal;

import io.trino.Session;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.parser.ParsingException;
import io.trino.sql.parser.SqlParser;
import io.trino.sql.tree.FunctionCall;
import io.trino.sql.tree.Node;

import java.util.ArrayList;
import java.util.List;

/**
 * Trino splits a grouping whose aggregates are all distinct into a join, which loses the group of NULL, if the tables' connectors allow it.
 * This connector does not. Over the tables of one that does, the grouping is given an aggregate that is not distinct.
 */
final class DistinctAggregates
{
    private DistinctAggregates() {}

    static String keepTogether(String sql, EngineServices services, Session session, Analysis analysis)
    {
        if (calls(analysis.getStatement()).size() < 2 ||
                analysis.getTables().stream().noneMatch(table -> services.metadata().allowSplittingReadIntoMultipleSubQueries(session, table))) {
            return sql;
        }
        TextEdits edits = new TextEdits(sql);
        for (FunctionCall call : calls(services.parser().createStatement(sql))) {
            edits.surround(call, text -> spells(services.parser(), text, call), "IF(count(*) >= 0, ", ")");
        }
        return edits.apply();
    }

    private static List<FunctionCall> calls(Node query)
    {
        List<FunctionCall> calls = new ArrayList<>();
        Nodes.within(query).forEach(node -> {
            if (node instanceof FunctionCall call && call.isDistinct() && call.getWindow().isEmpty()) {
                calls.add(call);
            }
        });
        return calls;
    }

    private static boolean spells(SqlParser parser, String text, FunctionCall call)
    {
        try {
            return parser.createExpression(text).equals(call);
        }
        catch (ParsingException _) {
            return false;
        }
    }
}
