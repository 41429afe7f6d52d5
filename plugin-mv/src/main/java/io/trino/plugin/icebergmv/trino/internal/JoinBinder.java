package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Correlation;
import io.trino.plugin.icebergmv.algebra.FullJoin;
import io.trino.plugin.icebergmv.algebra.Lateral;
import io.trino.plugin.icebergmv.algebra.LeftJoin.BuildSide;
import io.trino.plugin.icebergmv.algebra.NotMaintainableException;
import io.trino.plugin.icebergmv.algebra.Pushdown;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.spi.type.Type;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.analyzer.Analysis.JoinUsingAnalysis;
import io.trino.sql.analyzer.RelationId;
import io.trino.sql.tree.AliasedRelation;
import io.trino.sql.tree.Expression;
import io.trino.sql.tree.Join;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.Predicated;
import io.trino.sql.tree.SubqueryExpression;
import io.trino.sql.util.AstUtils;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.cast;
import static io.trino.plugin.icebergmv.algebra.Scalars.coalesce;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.UNSUPPORTED_SUBQUERY;

final class JoinBinder
{
    private final RelationBinder relations;
    private final Bindings bindings;
    private final Analysis analysis;
    private final Join join;

    JoinBinder(RelationBinder relations, Join join)
    {
        this.relations = relations;
        this.bindings = relations.bindings();
        this.analysis = bindings.analysis();
        this.join = join;
    }

    Bound bind()
    {
        Bound left = relations.bind(join.getLeft());
        Node rightNode = join.getRight() instanceof AliasedRelation aliased ? aliased.getRelation() : join.getRight();
        if (rightNode instanceof io.trino.sql.tree.Unnest unnest && join.getType() != Join.Type.RIGHT && join.getType() != Join.Type.FULL) {
            Bound elements = relations.unnest(unnest, left.relation(), join.getType());
            return new Bound(elements.relation(), Relation.concat(left.fields(), elements.fields()));
        }
        Bound right = relations.bind(join.getRight());
        if (analysis.getJoinUsing(join) != null) {
            return bindUsing(left, right, analysis.getJoinUsing(join));
        }

        List<Column> fields = Relation.concat(left.fields(), right.fields());
        bindings.define(join, fields);
        Optional<Expression> criteria = Optional.ofNullable(analysis.getJoinCriteria(join));
        if (isOuter()) {
            return new Bound(bindOuter(left.relation(), right.relation(), criteria.orElseThrow()), fields);
        }
        QueryBlock block = block(join(left.relation(), right.relation(), ImmutableList.of()));
        criteria.ifPresent(new ExpressionBinder(relations, block)::filter);
        return new Bound(block.relation(), fields);
    }

    private Relation bindOuter(Relation left, Relation right, Expression criteria)
    {
        QueryBlock leftBlock = block(left);
        QueryBlock rightBlock = block(right);
        List<Scalar> conjuncts = new ArrayList<>();
        for (Expression conjunct : AstUtils.extractConjuncts(criteria)) {
            conjuncts.add(new ExpressionBinder(relations, subqueriesRead(conjunct, right) ? rightBlock : leftBlock).condition(conjunct));
        }
        Correlation correlation = new Correlation();
        if (!correlation.outerColumns(leftBlock.relation()).equals(correlation.outerColumns(left))
                || !correlation.outerColumns(rightBlock.relation()).equals(correlation.outerColumns(right))) {
            throw new NotMaintainableException(
                    UNSUPPORTED_SUBQUERY,
                    "A subquery in the ON clause of an outer join reads both sides",
                    "Move it into a subquery in FROM, on one side of the join");
        }
        return join(leftBlock.relation(), rightBlock.relation(), ImmutableList.copyOf(conjuncts));
    }

    private boolean subqueriesRead(Expression conjunct, Relation side)
    {
        RelationId joined = analysis.getScope(join).getRelationId();
        return Nodes.within(conjunct).stream()
                .filter(node ->
                        node instanceof Predicated predicated
                                && predicated.getPredicate().getChildren().stream().anyMatch(SubqueryExpression.class::isInstance))
                .flatMap(node -> Nodes.within(node).stream())
                .flatMap(node ->
                        node instanceof Expression expression && analysis.isColumnReference(expression)
                                ? Stream.of(analysis.getResolvedField(expression).getFieldId())
                                : Stream.empty())
                .anyMatch(field -> field.getRelationId().equals(joined) && side.columns().contains(bindings.column(field)));
    }

    private Bound bindUsing(Bound left, Bound right, JoinUsingAnalysis using)
    {
        List<Type> types = bindings.fieldTypes(join);
        QueryBlock leftBlock = block(left.relation());
        QueryBlock rightBlock = block(right.relation());
        List<Scalar.Equal> keys = IntStream.range(0, using.getLeftJoinFields().size())
                .mapToObj(i -> new Scalar.Equal(
                        leftBlock.column(cast(bindings.readable(left.fields().get(using.getLeftJoinFields().get(i))), types.get(i))),
                        rightBlock.column(cast(bindings.readable(right.fields().get(using.getRightJoinFields().get(i))), types.get(i)))))
                .collect(toImmutableList());
        Relation joined = join(leftBlock.relation(), rightBlock.relation(), ImmutableList.copyOf(keys));

        QueryBlock block = block(joined);
        List<Column> fields = new ArrayList<>();
        for (Scalar.Equal key : keys) {
            fields.add(switch (join.getType()) {
                case FULL -> ((FullJoin) joined).keys().entrySet().stream().filter(entry -> entry.getValue().equals(key)).findFirst().orElseThrow().getKey();
                case RIGHT -> block.column(TypeTraits.equalMeansIdentical(key.left().type()) ? key.right() : coalesce(key.left(), key.right()));
                default -> block.column(key.left());
            });
        }
        using.getOtherLeftFields().forEach(field -> fields.add(left.fields().get(field)));
        using.getOtherRightFields().forEach(field -> fields.add(right.fields().get(field)));
        return new Bound(block.relation(), ImmutableList.copyOf(fields));
    }

    private Relation join(Relation left, Relation right, List<Scalar> conjuncts)
    {
        if (!Collections.disjoint(new Correlation().outerColumns(right), left.columns())) {
            return isOuter() ? Lateral.leftJoin(left, right, conjuncts) : Pushdown.filter(Lateral.crossJoin(left, right), conjuncts);
        }
        return switch (join.getType()) {
            case CROSS, IMPLICIT, INNER -> Pushdown.innerJoin(left, right, conjuncts);
            case LEFT -> Pushdown.leftJoin(left, right, conjuncts, BuildSide.RIGHT);
            case RIGHT -> Pushdown.leftJoin(right, left, conjuncts, BuildSide.LEFT);
            case FULL -> Pushdown.fullJoin(left, right, conjuncts);
        };
    }

    private boolean isOuter()
    {
        return EnumSet.of(Join.Type.LEFT, Join.Type.RIGHT, Join.Type.FULL).contains(join.getType());
    }

    private QueryBlock block(Relation relation)
    {
        return new QueryBlock(analysis, analysis.getScope(join), relation);
    }
}
