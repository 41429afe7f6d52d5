package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.collect.ImmutableMap;
import io.trino.Session;
import io.trino.metadata.CatalogFunctionMetadata;
import io.trino.metadata.QualifiedObjectName;
import io.trino.metadata.ViewDefinition;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.sql.tree.AliasedRelation;
import io.trino.sql.tree.CallArgument;
import io.trino.sql.tree.Except;
import io.trino.sql.tree.FunctionCall;
import io.trino.sql.tree.GroupingSets;
import io.trino.sql.tree.Intersect;
import io.trino.sql.tree.Join;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.Offset;
import io.trino.sql.tree.OrderBy;
import io.trino.sql.tree.PatternRecognitionRelation;
import io.trino.sql.tree.Query;
import io.trino.sql.tree.QuerySpecification;
import io.trino.sql.tree.Statement;
import io.trino.sql.tree.SubqueryExpression;
import io.trino.sql.tree.Table;
import io.trino.sql.tree.TableFunctionInvocation;
import io.trino.sql.tree.Union;
import io.trino.sql.tree.Unnest;
import io.trino.sql.tree.Values;
import io.trino.sql.tree.Window;
import io.trino.sql.tree.With;
import io.trino.sql.tree.WithQuery;

import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static io.trino.SystemSessionProperties.getMaxRecursionDepth;
import static io.trino.SystemSessionProperties.getQueryMaxStageCount;
import static io.trino.metadata.GlobalFunctionCatalog.builtinFunctionName;
import static io.trino.spi.function.FunctionKind.AGGREGATE;
import static java.util.Locale.ENGLISH;

/**
 * Estimates the stages of the running statement from its text, since the analyzer asks for a view before there is any plan.
 * It errs high: each join exchanges both its sides, and each materialized view's query runs in its place.
 */
final class StatementStages
{
    private static final int OUTPUT = 1;
    private static final int WRITING = 5;
    // A join, a check that there is one row, and the grouping that decorrelation adds
    private static final int SUBQUERY = 3;
    private static final int DISTRIBUTED_SORT = 2;

    private final EngineServices services;
    private final Session session;
    private final int recursionDepth;
    private final Map<CatalogSchemaTableName, StoredQuery> replacements;
    private final Map<CatalogSchemaTableName, Double> relations = new HashMap<>();

    /**
     * @param withQueries the stages of each WITH query that is in scope, which Trino plans again for each use
     */
    private record Scope(StoredQuery query, Map<String, Double> withQueries)
    {
        Scope with(String name, double stages)
        {
            return new Scope(query, ImmutableMap.<String, Double>builder().putAll(withQueries).put(name, stages).buildKeepingLast());
        }
    }

    private StatementStages(EngineServices services, Session session, int recursionDepth, Map<CatalogSchemaTableName, StoredQuery> replacements)
    {
        this.services = services;
        this.session = session;
        this.recursionDepth = recursionDepth;
        this.replacements = replacements;
    }

    /**
     * @param replacements the queries that run in the place of some materialized views
     */
    static boolean fitLimit(EngineServices services, Session session, Map<CatalogSchemaTableName, StoredQuery> replacements)
    {
        Optional<ClientStatement> client = ClientStatement.of(services, session.getQueryId());
        // The session of a view's query lacks the statement's properties
        Session settings = client.map(ClientStatement::session).orElse(session);
        StatementStages estimator = new StatementStages(services, session, getMaxRecursionDepth(settings), replacements);
        double stages = client.map(estimator::ofStatement).orElse(0.0);
        // A row filter or a mask can name a view that the text does not
        for (CatalogSchemaTableName view : replacements.keySet()) {
            if (!estimator.relations.containsKey(view)) {
                stages += estimator.ofRelation(view) + SUBQUERY;
            }
        }
        return stages <= getQueryMaxStageCount(settings);
    }

    private double ofStatement(ClientStatement client)
    {
        Statement statement = ClientStatement.parse(services.parser(), client.query().sql(), client.session());
        return of(statement, new Scope(client.query(), Map.of())) + (statement instanceof Query ? OUTPUT : WRITING);
    }

    private double of(Node node, Scope outer)
    {
        if (node instanceof Table table) {
            return ofTable(table, outer);
        }
        Scope scope = node instanceof Query query && query.getWith().isPresent() ? declare(query.getWith().get(), outer) : outer;
        double stages = addedBy(node);
        for (Node child : Nodes.children(node)) {
            if (!(child instanceof With)) {
                stages += of(child, scope);
            }
        }
        return stages;
    }

    private Scope declare(With with, Scope outer)
    {
        Scope scope = outer;
        for (WithQuery named : with.getQueries()) {
            String name = named.getName().getValue().toLowerCase(ENGLISH);
            // Each step of a recursion repeats all those before it
            double stages = with.isRecursive()
                    ? of(named.getQuery(), scope.with(name, 0)) * Math.pow(recursionDepth + 1, 2)
                    : of(named.getQuery(), scope);
            scope = scope.with(name, stages);
        }
        return scope;
    }

    private double ofTable(Table table, Scope scope)
    {
        Double withQuery = table.getName().getPrefix().isEmpty() ? scope.withQueries().get(table.getName().getSuffix()) : null;
        if (withQuery != null) {
            return withQuery;
        }
        if (table.getQueryPeriod().isPresent()) {
            return 1;
        }
        return NamedRelations.of(table, scope.query()).stream().mapToDouble(this::ofRelation).sum();
    }

    private double ofRelation(CatalogSchemaTableName name)
    {
        Double known = relations.get(name);
        if (known != null) {
            return known;
        }
        // This also ends a cycle of views, which the analyzer will refuse
        relations.put(name, 1.0);
        double stages = Optional.ofNullable(replacements.get(name))
                .or(() -> definitionOf(name))
                .map(query -> of(services.parser().createStatement(query.sql()), new Scope(query, Map.of())))
                .orElse(1.0);
        relations.put(name, stages);
        return stages;
    }

    private Optional<StoredQuery> definitionOf(CatalogSchemaTableName relation)
    {
        QualifiedObjectName name = TrinoEngine.objectName(relation);
        return services.metadata().getMaterializedView(session, name)
                .map(ViewDefinition.class::cast)
                .or(() -> services.metadata().getRedirectionAwareView(session, name).viewDefinition())
                .map(TrinoEngine::storedQuery);
    }

    private int addedBy(Node node)
    {
        return switch (node) {
            case QuerySpecification query -> addedByGroupsAndWindows(query) + addedBySorting(query.getOrderBy(), query.getLimit());
            case Query query -> addedBySorting(query.getOrderBy(), query.getLimit());
            case Join join -> join.getRight() instanceof AliasedRelation aliased && aliased.getRelation() instanceof Unnest ? 0 : 1;
            case SubqueryExpression _ -> SUBQUERY;
            case Union union -> union.isDistinct() ? 1 : 0;
            case Intersect _, Except _, Values _, Offset _, GroupingSets _, PatternRecognitionRelation _, TableFunctionInvocation _ -> 1;
            default -> 0;
        };
    }

    private static int addedBySorting(Optional<OrderBy> orderBy, Optional<Node> limit)
    {
        if (limit.isPresent()) {
            return 1;
        }
        return orderBy.isPresent() ? DISTRIBUTED_SORT : 0;
    }

    private int addedByGroupsAndWindows(QuerySpecification query)
    {
        boolean isGrouped = query.getGroupBy().isPresent();
        Set<Window> windows = new HashSet<>();
        Set<List<CallArgument>> distinctArguments = new HashSet<>();
        for (Node node : Nodes.walk(query, part -> part instanceof Query ? List.of() : Nodes.children(part))) {
            if (node instanceof FunctionCall call) {
                call.getWindow().ifPresent(windows::add);
                isGrouped = isGrouped || (call.getWindow().isEmpty() && mayAggregate(call));
                if (call.isDistinct()) {
                    distinctArguments.add(call.getArguments());
                }
            }
        }
        return (isGrouped ? 1 : 0) + (query.getSelect().isDistinct() ? 1 : 0) + windows.size() + distinctArguments.size();
    }

    private boolean mayAggregate(FunctionCall call)
    {
        Collection<CatalogFunctionMetadata> builtins = services.metadata().getFunctions(session, builtinFunctionName(call.getName().getSuffix()));
        return builtins.isEmpty() || builtins.stream().anyMatch(function -> function.functionMetadata().getKind() == AGGREGATE);
    }
}
