package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.NotMaintainableException;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.SortKey;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.plugin.icebergmv.algebra.Window;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.spi.type.Type;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.tree.Intersect;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.SetOperation;
import io.trino.sql.tree.Union;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.FALSE;
import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static io.trino.plugin.icebergmv.algebra.Scalars.cast;
import static io.trino.plugin.icebergmv.algebra.Scalars.not;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.UNSUPPORTED_TYPE;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * Binds UNION, INTERSECT and EXCEPT as a grouping of all their inputs' rows, which counts the rows from each side.
 */
final class SetOperationBinder
{
    private final RelationBinder relations;
    private final Bindings bindings;
    private final Analysis analysis;

    SetOperationBinder(RelationBinder relations)
    {
        this.relations = relations;
        this.bindings = relations.bindings();
        this.analysis = bindings.analysis();
    }

    Bound bind(SetOperation operation)
    {
        List<Column> columns = bindings.fieldTypes(operation).stream().map(Column::new).collect(toImmutableList());
        if (operation instanceof Union) {
            Relation rows = UnionAll.of(unionInputs(operation).stream().<Relation>map(input -> input(input, columns)).toList(), columns);
            return new Bound(operation.isDistinct() ? Aggregate.distinct(rows, columns) : rows, columns);
        }

        Column isLeft = new Column(BOOLEAN);
        Relation rows = UnionAll.of(
                ImmutableList.of(
                        Project.adding(input(operation.getRelations().getFirst(), columns), ImmutableMap.of(isLeft, TRUE)),
                        Project.adding(input(operation.getRelations().getLast(), columns), ImmutableMap.of(isLeft, FALSE))),
                Relation.concat(columns, ImmutableList.of(isLeft)));
        Column left = new Column(BIGINT);
        Column right = new Column(BIGINT);
        boolean intersect = operation instanceof Intersect;
        Scalar copies = sql(BIGINT, intersect ? "least(?, ?)" : "(? - ?)", left, right);
        if (!operation.isDistinct() && !columns.stream().map(Column::type).allMatch(TypeTraits::equalMeansIdentical)) {
            // Equal rows can differ, so copies of one of them cannot stand for the others
            if (!columns.stream().map(Column::type).allMatch(Type::isOrderable)) {
                throw new NotMaintainableException(
                        UNSUPPORTED_TYPE,
                        "INTERSECT ALL or EXCEPT ALL compares maps or variants, which can be equal and yet differ",
                        "Convert them to arrays or text");
            }
            Column number = new Column(BIGINT);
            Relation numbered = new Window(rows, columns, ImmutableMap.of(
                    left, Window.Over.of(Call.of("count_if", isLeft), ImmutableList.of()),
                    right, Window.Over.of(Call.of("count_if", not(isLeft)), ImmutableList.of()),
                    number, Window.Over.of(Call.of("row_number"), ImmutableList.of(SortKey.descending(isLeft)))));
            return new Bound(Filter.of(numbered, sql(BOOLEAN, "(? <= ?)", number, copies)), columns);
        }
        Relation counts = new Aggregate(rows, columns, ImmutableMap.of(left, Call.of("count").where(isLeft), right, Call.of("count").where(not(isLeft))));
        if (operation.isDistinct()) {
            return new Bound(Filter.of(counts, sql(BOOLEAN, intersect ? "(? > 0 AND ? > 0)" : "(? > 0 AND ? = 0)", left, right)), columns);
        }
        return new Bound(Unnest.repeating(counts, copies, new Column(BIGINT)), columns);
    }

    /**
     * The parser nests a chain of unions to the left, which would count against the limit on depth.
     */
    private List<Node> unionInputs(SetOperation union)
    {
        List<Node> inputs = new ArrayList<>();
        SetOperation current = union;
        while (current.getCorresponding().isEmpty()
                && current.getRelations().getFirst() instanceof Union nested
                && (union.isDistinct() || !nested.isDistinct())
                && analysis.getRelationCoercion(nested) == null) {
            inputs.addFirst(current.getRelations().getLast());
            current = nested;
        }
        inputs.addAll(0, current.getRelations());
        return inputs;
    }

    private Project input(Node node, List<Column> columns)
    {
        Bound bound = relations.bind(node);
        List<Column> visible = bindings.visibleFields(node, bound);
        Analysis.CorrespondingAnalysis corresponding = analysis.getCorrespondingAnalysis(node);
        List<Scalar> values = IntStream.range(0, columns.size())
                .mapToObj(i -> cast(visible.get(corresponding == null ? i : corresponding.indexes().get(i)), columns.get(i).type()))
                .collect(toImmutableList());
        return Project.of(bound.relation(), columns, values);
    }
}
