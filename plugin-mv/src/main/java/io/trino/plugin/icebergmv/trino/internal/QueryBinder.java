package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Streams;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Limit;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalars;
import io.trino.plugin.icebergmv.algebra.SortKey;
import io.trino.plugin.icebergmv.algebra.Values;
import io.trino.plugin.icebergmv.algebra.Window;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.analyzer.Analysis.ResolvedWindow;
import io.trino.sql.analyzer.Analysis.SelectExpression;
import io.trino.sql.analyzer.Scope;
import io.trino.sql.tree.FetchFirst;
import io.trino.sql.tree.FrameBound;
import io.trino.sql.tree.FunctionCall;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.Offset;
import io.trino.sql.tree.OrderBy;
import io.trino.sql.tree.Query;
import io.trino.sql.tree.QuerySpecification;
import io.trino.sql.tree.WindowFrame;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * Binds the clauses of one query block, in the order in which they take effect.
 */
final class QueryBinder
{
    private final Bindings bindings;
    private final Analysis analysis;
    private final QueryBlock block;
    private final ExpressionBinder expressions;

    private QueryBinder(RelationBinder relations, Scope scope, Relation input)
    {
        this.bindings = relations.bindings();
        this.analysis = bindings.analysis();
        this.block = new QueryBlock(analysis, scope, input);
        this.expressions = new ExpressionBinder(relations, block);
    }

    static Bound bind(RelationBinder relations, Query query)
    {
        Bound body = relations.bind(query.getQueryBody());
        QueryBinder binder = new QueryBinder(relations, relations.bindings().analysis().getScope(query.getQueryBody()), body.relation());
        if (binder.limits(query.getOffset(), query.getLimit())) {
            binder.limit(binder.order(query, query.getOrderBy()), query.getOffset(), query.getLimit());
        }
        return new Bound(binder.block.relation(), body.fields());
    }

    static Bound bind(RelationBinder relations, QuerySpecification query)
    {
        Analysis analysis = relations.bindings().analysis();
        Relation from = query.getFrom().map(relation -> relations.bind(relation).relation()).orElseGet(Values::oneEmptyRow);
        return new QueryBinder(relations, query.getFrom().map(analysis::getScope).orElseGet(() -> analysis.getImplicitFromScope(query)), from).select(query);
    }

    private Bound select(QuerySpecification query)
    {
        query.getWhere().ifPresent(expressions::filter);
        if (analysis.isAggregation(query)) {
            new GroupingBinder(bindings, block, expressions).bind(query);
        }
        query.getHaving().ifPresent(expressions::filter);
        windows(analysis.getWindowFunctions(query));

        // A stored view has no order, so ORDER BY matters only to a limit
        boolean limits = limits(query.getOffset(), query.getLimit());
        List<Column> outputs = new ArrayList<>();
        for (SelectExpression item : analysis.getSelectExpressions(query)) {
            Column column = expressions.column(item.getExpression());
            if (item.getUnfoldedExpressions().isPresent()) {
                Scalars.fieldsOf(column).forEach(field -> outputs.add(block.column(field)));
            }
            else {
                outputs.add(column);
            }
        }
        List<SortKey> order = ImmutableList.of();
        if (limits && query.getOrderBy().isPresent()) {
            bindings.define(query, outputs);
            windows(analysis.getOrderByWindowFunctions(query.getOrderBy().get()));
            order = order(query, query.getOrderBy());
        }
        if (query.getSelect().isDistinct()) {
            // Each sort key equals an output, though it may have been computed again
            List<Column> keys = Relation.concat(outputs, order.stream().map(SortKey::column).toList());
            block.apply(input -> Aggregate.distinct(input, keys));
        }
        if (limits) {
            limit(order, query.getOffset(), query.getLimit());
        }
        return new Bound(block.relation(), ImmutableList.copyOf(outputs));
    }

    private void windows(List<FunctionCall> calls)
    {
        Map<List<Column>, Map<Column, Window.Over>> byPartition = new LinkedHashMap<>();
        List<Column> results = new ArrayList<>();
        for (FunctionCall call : calls) {
            ResolvedWindow window = analysis.getWindow(call);
            Window.Over over = new Window.Over(
                    expressions.call(call),
                    call.getNullTreatment().equals(Optional.of(FunctionCall.NullTreatment.IGNORE)),
                    expressions.order(window.getOrderBy()),
                    window.getFrame().map(this::frame),
                    window.getFrame().filter(frame -> frame.getType() == WindowFrame.Type.ROWS).isPresent());
            Column result = new Column(analysis.getType(call));
            List<Column> partition = window.getPartitionBy().stream().map(expressions::column).distinct().collect(toImmutableList());
            byPartition.computeIfAbsent(partition, _ -> new LinkedHashMap<>()).put(result, over);
            results.add(result);
        }
        byPartition.forEach((partition, overs) -> block.apply(input -> new Window(input, partition, ImmutableMap.copyOf(overs))));
        Streams.forEachPair(calls.stream(), results.stream(), block::remember);
    }

    private Scalar frame(WindowFrame frame)
    {
        if (frame.getPattern().isPresent()) {
            throw Bindings.unsupported("A window with a row pattern");
        }
        List<Scalar> offsets = new ArrayList<>();
        String start = bound(frame.getStart(), offsets);
        String end = frame.getEnd().map(bound -> bound(bound, offsets)).orElse("CURRENT ROW");
        return sql(BOOLEAN, "%s BETWEEN %s AND %s".formatted(frame.getType(), start, end), offsets);
    }

    private String bound(FrameBound bound, List<Scalar> offsets)
    {
        bound.getValue().map(expressions::bind).ifPresent(offset -> offsets.add(offset.columns().isEmpty() ? offset : block.column(offset)));
        return (bound.getValue().isPresent() ? "? " : "") + bound.getType().name().replace('_', ' ');
    }

    private List<SortKey> order(Node query, Optional<OrderBy> orderBy)
    {
        return expressions.order(orderBy.map(OrderBy::getSortItems).orElse(ImmutableList.of()), analysis.getOrderByExpressions(query));
    }

    private boolean limits(Optional<Offset> offset, Optional<Node> limit)
    {
        return offset.map(analysis::getOffset).orElse(0L) > 0 || limit.filter(node -> analysis.getLimit(node).isPresent()).isPresent();
    }

    private void limit(List<SortKey> order, Optional<Offset> offset, Optional<Node> limit)
    {
        block.apply(input -> new Limit(
                input,
                order,
                offset.map(analysis::getOffset).orElse(0L),
                limit.map(analysis::getLimit).orElse(OptionalLong.empty()),
                limit.filter(node -> node instanceof FetchFirst fetch && fetch.isWithTies()).isPresent()));
    }
}
