package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.spi.type.DateType;
import io.trino.spi.type.RowType;
import io.trino.spi.type.TimeType;
import io.trino.spi.type.TimeWithTimeZoneType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.analyzer.Field;
import io.trino.sql.tree.Cast;
import io.trino.sql.tree.Expression;
import io.trino.sql.tree.Format;
import io.trino.sql.tree.FunctionCall;
import io.trino.sql.tree.Join;
import io.trino.sql.tree.JsonTable;
import io.trino.sql.tree.JsonValue;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.NodeRef;
import io.trino.sql.tree.Pivot;
import io.trino.sql.tree.Query;
import io.trino.sql.tree.Relation;
import io.trino.sql.tree.Row;
import io.trino.sql.tree.Table;
import io.trino.sql.tree.TableFunctionInvocation;
import io.trino.sql.tree.WhenClause;
import io.trino.sql.tree.With;

import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * A cast, written or implied. The analyzer does not record every implied one, so where it is not known to,
 * any value with no zone that meets one with a zone is taken to be cast to it.
 */
record TypeCast(Type from, Type to)
{
    // The analyzer records each cast of their operands
    private static final Set<Class<?>> RECORDED = ImmutableSet.of(Format.class, FunctionCall.class, Row.class);

    static Set<TypeCast> inQuery(Analysis analysis, List<Node> nodes)
    {
        Set<TypeCast> found = inExpressions(analysis);
        for (Node node : nodes) {
            if (node instanceof Relation relation && analysis.getRelationCoercion(relation) != null) {
                Analysis.CorrespondingAnalysis corresponding = analysis.getCorrespondingAnalysis(relation);
                found.add(new TypeCast(
                        rowOf(corresponding != null ? corresponding.fields() : analysis.getOutputDescriptor(relation).getVisibleFields()),
                        RowType.anonymous(analysis.getRelationCoercion(relation))));
            }
            switch (node) {
                case Table table when Nodes.isExpandedView(analysis, table) -> found.add(new TypeCast(
                        rowOf(analysis.getOutputDescriptor(analysis.getNamedQuery(table)).getVisibleFields()),
                        rowOf(analysis.getOutputDescriptor(table).getVisibleFields())));
                case Join join when analysis.getJoinUsing(join) != null -> addUsing(found, analysis, join);
                case JsonTable table -> analysis.getOutputDescriptor(table)
                        .getVisibleFields()
                        .forEach(field -> found.add(new TypeCast(VARCHAR, field.getType())));
                case Pivot _, TableFunctionInvocation _ -> addAmong(found, analysis.getTypes().values());
                case With with when with.isRecursive() -> addAmong(found, analysis.getTypes().values());
                default -> {}
            }
        }
        return found;
    }

    /**
     * A routine's statements compare values too, as its CASE does.
     */
    static Set<TypeCast> inRoutine(Analysis body)
    {
        Set<TypeCast> found = inExpressions(body);
        addAmong(found, body.getTypes().values());
        return found;
    }

    private static Set<TypeCast> inExpressions(Analysis analysis)
    {
        Set<TypeCast> found = new LinkedHashSet<>();
        Map<NodeRef<Expression>, Type> types = analysis.getTypes();
        types.forEach((reference, type) -> {
            Expression expression = reference.getNode();
            Optional.ofNullable(analysis.getCoercion(expression)).ifPresent(coercion -> found.add(new TypeCast(type, coercion)));
            if (expression instanceof Cast cast) {
                found.add(new TypeCast(types.getOrDefault(NodeRef.of(cast.getExpression()), type), type));
            }
            if (expression instanceof JsonValue) {
                found.add(new TypeCast(VARCHAR, type));
            }
            if (!RECORDED.contains(expression.getClass())) {
                addBetweenOperands(found, expression.getChildren().stream().flatMap(child -> operandTypes(types, child)).toList());
            }
        });
        return found;
    }

    private static Stream<Type> operandTypes(Map<NodeRef<Expression>, Type> types, Node node)
    {
        if (node instanceof Expression expression && !(node instanceof WhenClause) && types.containsKey(NodeRef.of(expression))) {
            return Stream.of(types.get(NodeRef.of(expression)));
        }
        return node instanceof Query ? Stream.empty() : node.getChildren().stream().flatMap(child -> operandTypes(types, child));
    }

    private static void addUsing(Set<TypeCast> found, Analysis analysis, Join join)
    {
        Analysis.JoinUsingAnalysis using = analysis.getJoinUsing(join);
        for (int i = 0; i < using.getLeftJoinFields().size(); i++) {
            addBetweenOperands(found, ImmutableList.of(
                    analysis.getOutputDescriptor(join.getLeft()).getFieldByIndex(using.getLeftJoinFields().get(i)).getType(),
                    analysis.getOutputDescriptor(join.getRight()).getFieldByIndex(using.getRightJoinFields().get(i)).getType()));
        }
    }

    // Operands of one type need no cast, whatever parts it has
    private static void addBetweenOperands(Set<TypeCast> found, List<Type> operands)
    {
        if (operands.stream().distinct().count() > 1) {
            addAmong(found, operands);
        }
    }

    private static void addAmong(Set<TypeCast> found, Collection<Type> types)
    {
        Set<Type> parts = types.stream().flatMap(TypeTraits::withParts).collect(toImmutableSet());
        for (Type to : parts) {
            if (to instanceof TimestampWithTimeZoneType) {
                parts.stream().filter(from -> from instanceof TimestampType || from instanceof DateType).forEach(from -> found.add(new TypeCast(from, to)));
            }
            if (to instanceof TimeWithTimeZoneType) {
                parts.stream().filter(TimeType.class::isInstance).forEach(from -> found.add(new TypeCast(from, to)));
            }
        }
    }

    private static Type rowOf(Collection<Field> fields)
    {
        return RowType.anonymous(fields.stream().map(Field::getType).collect(toImmutableList()));
    }
}
