package io.trino.plugin.icebergmv.engine.internal;

import com.google.common.collect.ImmutableList;
import com.google.common.hash.Hashing;
import io.trino.Session;
import io.trino.connector.system.GlobalSystemConnector;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.spi.function.CatalogSchemaFunctionName;
import io.trino.sql.SqlFormatter;
import io.trino.sql.tree.FunctionCall;
import io.trino.sql.tree.FunctionSpecification;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.QualifiedName;
import io.trino.sql.tree.Query;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

import static io.trino.metadata.LanguageFunctionManager.QUERY_LOCAL_SCHEMA;
import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Takes WITH FUNCTION off a query, which cannot be nested in other SQL while it has that. The functions are declared to the
 * running statement instead, under names made from their text, so that they clash with no other view's and not with the user's.
 */
record InlineFunctions(String sql, Query query, List<FunctionSpecification> functions)
{
    static InlineFunctions declare(EngineServices services, Session session, String sql, Query query)
    {
        if (query.getFunctions().isEmpty()) {
            return new InlineFunctions(sql, query, ImmutableList.of());
        }
        Query renamed = (Query) services.parser().createStatement(rename(sql, query));
        CatalogSchemaFunctionName first = new CatalogSchemaFunctionName(GlobalSystemConnector.NAME, QUERY_LOCAL_SCHEMA, renamed.getFunctions().getFirst().getName().getSuffix());
        if (services.metadata().getFunctions(session, first).isEmpty()) {
            renamed.getFunctions().forEach(function -> services.planner().getLanguageFunctionManager().addInlineFunction(session, function, services.accessControl()));
        }
        String rest = SqlFormatter.formatSql(new Query(
                renamed.getLocation().orElseThrow(),
                ImmutableList.of(),
                ImmutableList.of(),
                renamed.getWith(),
                renamed.getQueryBody(),
                renamed.getOrderBy(),
                renamed.getOffset(),
                renamed.getLimit()));
        return new InlineFunctions(rest, (Query) services.parser().createStatement(rest), renamed.getFunctions());
    }

    private static String rename(String sql, Query query)
    {
        String suffix = "_" + Hashing.sha256().hashString(sql, UTF_8);
        TextEdits edits = new TextEdits(sql);
        Set<QualifiedName> declared = new HashSet<>();
        Consumer<Node> renameCalls = part -> Nodes.within(part).forEach(node -> {
            if (node instanceof FunctionCall call && declared.contains(call.getName())) {
                edits.replace(call.getName().getOriginalParts().getFirst(), Sql.name(GlobalSystemConnector.NAME, QUERY_LOCAL_SCHEMA, call.getName().getSuffix() + suffix));
            }
        });
        // A function sees only those declared before it
        for (FunctionSpecification function : query.getFunctions()) {
            renameCalls.accept(function);
            declared.add(function.getName());
            edits.replace(function.getName().getOriginalParts().getFirst(), Sql.identifier(function.getName().getSuffix() + suffix));
        }
        query.getChildren().stream().filter(child -> !(child instanceof FunctionSpecification)).forEach(renameCalls);
        return edits.apply();
    }
}
