package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.collect.ImmutableList;
import com.google.common.hash.Hashing;
import io.trino.Session;
import io.trino.connector.system.GlobalSystemConnector;
import io.trino.execution.warnings.WarningCollector;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.spi.function.CatalogSchemaFunctionName;
import io.trino.sql.SqlFormatter;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.routine.SqlRoutineAnalyzer;
import io.trino.sql.tree.FunctionCall;
import io.trino.sql.tree.FunctionSpecification;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.QualifiedName;
import io.trino.sql.tree.Query;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;

import static io.trino.metadata.LanguageFunctionManager.QUERY_LOCAL_SCHEMA;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.regex.Pattern.CASE_INSENSITIVE;

/**
 * Takes WITH FUNCTION off a query, which cannot be nested in other SQL while it has that. The functions are declared to the
 * running statement instead, under names made from their text, so that they clash with no other view's and not with the user's.
 */
record InlineFunctions(String sql, Query query, List<FunctionSpecification> functions)
{
    private static final Pattern MAY_DECLARE = Pattern.compile("\\bFUNCTION\\b", CASE_INSENSITIVE);

    /**
     * The text that is left. Most texts have no function, and are not parsed.
     */
    static String declareAny(EngineServices services, Session session, StoredQuery written)
    {
        if (MAY_DECLARE.matcher(written.sql()).find() && services.parser().createStatement(written.sql()) instanceof Query query) {
            return declare(services, session, written, query).sql();
        }
        return written.sql();
    }

    static InlineFunctions declare(EngineServices services, Session session, StoredQuery written, Query query)
    {
        String sql = written.sql();
        if (query.getFunctions().isEmpty()) {
            return new InlineFunctions(sql, query, ImmutableList.of());
        }
        Query renamed = (Query) services.parser().createStatement(rename(sql, query));
        CatalogSchemaFunctionName first = new CatalogSchemaFunctionName(
                GlobalSystemConnector.NAME,
                QUERY_LOCAL_SCHEMA,
                renamed.getFunctions().getFirst().getName().getSuffix());
        if (services.metadata().getFunctions(session, first).isEmpty()) {
            for (FunctionSpecification function : renamed.getFunctions()) {
                services.planner()
                        .getLanguageFunctionManager()
                        .addInlineFunction(session, withQualifiedCalls(services, session, written, function), services.accessControl());
            }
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

    // Trino resolves the calls in a declared body on the path of the running statement, which is not the view's
    private static FunctionSpecification withQualifiedCalls(EngineServices services, Session session, StoredQuery written, FunctionSpecification function)
    {
        if (function.getStatement().isEmpty()) {
            return function;
        }
        // Printing turns special syntax, such as ||, into the calls that it stands for
        String text = SqlFormatter.formatSql(function);
        FunctionSpecification parsed = services.parser().createFunctionSpecification(text);
        Analysis body = new SqlRoutineAnalyzer(services.planner(), WarningCollector.NOOP).analyze(session, services.accessControl(), parsed).analysis();
        return services.parser().createFunctionSpecification(new NameQualifier(body, written.withSql(text)).qualifyCalls(parsed));
    }

    private static String rename(String sql, Query query)
    {
        String suffix = "_" + Hashing.sha256().hashString(sql, UTF_8);
        TextEdits edits = new TextEdits(sql);
        Set<QualifiedName> declared = new HashSet<>();
        Consumer<Node> renameCalls = part -> Nodes.within(part).forEach(node -> {
            if (node instanceof FunctionCall call && declared.contains(call.getName())) {
                edits.replace(
                        call.getName().getOriginalParts().getFirst(),
                        Sql.name(GlobalSystemConnector.NAME, QUERY_LOCAL_SCHEMA, call.getName().getSuffix() + suffix));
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
