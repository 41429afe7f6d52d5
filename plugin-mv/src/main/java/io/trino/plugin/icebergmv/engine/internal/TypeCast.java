package io.trino.plugin.icebergmv.engine.internal;

import io.trino.spi.type.RowType;
import io.trino.spi.type.TimeType;
import io.trino.spi.type.TimeWithTimeZoneType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;
import io.trino.spi.type.VarcharType;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.analyzer.Field;
import io.trino.sql.tree.Cast;
import io.trino.sql.tree.Expression;
import io.trino.sql.tree.Join;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.NodeRef;
import io.trino.sql.tree.NullIfExpression;
import io.trino.sql.tree.Predicate;
import io.trino.sql.tree.Relation;
import io.trino.sql.tree.SubqueryExpression;
import io.trino.sql.tree.Table;
import io.trino.type.UnknownType;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * A cast, written or implied, between types that have no parts.
 */
record TypeCast(Type from, Type to)
{
    /**
     * @param nodes the nodes that were analyzed, or none for a body that has no relations
     */
    static List<TypeCast> findAll(Analysis analysis, List<Node> nodes)
    {
        List<TypeCast> found = new ArrayList<>();
        Map<NodeRef<Expression>, Type> types = analysis.getTypes();
        types.forEach((reference, type) -> {
            Optional.ofNullable(analysis.getCoercion(reference.getNode())).ifPresent(coercion -> add(found, type, coercion));
            switch (reference.getNode()) {
                case Cast cast -> add(found, types.getOrDefault(NodeRef.of(cast.getExpression()), type), type);
                case NullIfExpression nullIf -> addBothWays(found, analysis.getType(nullIf.getFirst()), analysis.getType(nullIf.getSecond()));
                default -> {}
            }
        });
        for (Node node : nodes) {
            if (node instanceof Relation relation && analysis.getRelationCoercion(relation) != null) {
                Analysis.CorrespondingAnalysis corresponding = analysis.getCorrespondingAnalysis(relation);
                add(found, rowOf(corresponding != null ? corresponding.fields() : analysis.getOutputDescriptor(relation).getVisibleFields()), RowType.anonymous(analysis.getRelationCoercion(relation)));
            }
            if (node instanceof Table table && Nodes.isExpandedView(analysis, table)) {
                add(found, rowOf(analysis.getOutputDescriptor(analysis.getNamedQuery(table)).getVisibleFields()), rowOf(analysis.getOutputDescriptor(table).getVisibleFields()));
            }
            if (node instanceof Join join && analysis.getJoinUsing(join) != null) {
                Analysis.JoinUsingAnalysis using = analysis.getJoinUsing(join);
                for (int i = 0; i < using.getLeftJoinFields().size(); i++) {
                    addBothWays(
                            found,
                            analysis.getOutputDescriptor(join.getLeft()).getFieldByIndex(using.getLeftJoinFields().get(i)).getType(),
                            analysis.getOutputDescriptor(join.getRight()).getFieldByIndex(using.getRightJoinFields().get(i)).getType());
                }
            }
            if (node instanceof Predicate predicate && analysis.getPredicateCoercions(predicate) != null && predicate.getChildren().getFirst() instanceof SubqueryExpression subquery) {
                addBothWays(found, analysis.getPredicateCoercions(predicate).getValueType(), analysis.getType(subquery));
            }
        }
        return found;
    }

    static boolean isZoned(Type type)
    {
        return type instanceof TimestampWithTimeZoneType || type instanceof TimeWithTimeZoneType;
    }

    static boolean isTimeOfDay(Type type)
    {
        return type instanceof TimeType || type instanceof TimeWithTimeZoneType;
    }

    boolean readsTimeZone()
    {
        return isZoned(to) && !isZoned(from);
    }

    /**
     * A time of day takes today's date, or the offset that the session's zone has today.
     */
    boolean readsClock()
    {
        return (isTimeOfDay(from) && (to instanceof TimestampType || to instanceof TimestampWithTimeZoneType))
                || (to instanceof TimeWithTimeZoneType && (from instanceof TimeType || from instanceof VarcharType));
    }

    private static Type rowOf(Collection<Field> fields)
    {
        return RowType.anonymous(fields.stream().map(Field::getType).collect(toImmutableList()));
    }

    private static void addBothWays(List<TypeCast> found, Type first, Type second)
    {
        add(found, first, second);
        add(found, second, first);
    }

    private static void add(List<TypeCast> found, Type from, Type to)
    {
        if (from.equals(to) || from.equals(UnknownType.UNKNOWN)) {
            return;
        }
        List<Type> sources = from.getTypeParameters();
        List<Type> targets = to.getTypeParameters();
        if (targets.isEmpty()) {
            found.add(new TypeCast(from, to));
        }
        for (int i = 0; i < targets.size(); i++) {
            add(found, sources.size() == targets.size() ? sources.get(i) : from, targets.get(i));
        }
    }
}
