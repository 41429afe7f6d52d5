package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.collect.ImmutableSet;
import io.trino.metadata.ResolvedFunction;
import io.trino.plugin.icebergmv.common.semantics.CastTraits;
import io.trino.plugin.icebergmv.common.semantics.FunctionTraits;
import io.trino.spi.function.FunctionKind;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.Decimals;
import io.trino.spi.type.Type;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.tree.ArithmeticBinaryExpression;
import io.trino.sql.tree.ArithmeticBinaryExpression.Operator;
import io.trino.sql.tree.ArithmeticUnaryExpression;
import io.trino.sql.tree.Array;
import io.trino.sql.tree.AtLocal;
import io.trino.sql.tree.AtTimeZone;
import io.trino.sql.tree.BetweenPredicate;
import io.trino.sql.tree.BooleanTestPredicate;
import io.trino.sql.tree.CallArgument;
import io.trino.sql.tree.Cast;
import io.trino.sql.tree.CoalesceExpression;
import io.trino.sql.tree.ComparisonPredicate;
import io.trino.sql.tree.DereferenceExpression;
import io.trino.sql.tree.DistinctFromPredicate;
import io.trino.sql.tree.Expression;
import io.trino.sql.tree.Extract;
import io.trino.sql.tree.Format;
import io.trino.sql.tree.FunctionCall;
import io.trino.sql.tree.Identifier;
import io.trino.sql.tree.IfExpression;
import io.trino.sql.tree.InListExpression;
import io.trino.sql.tree.InPredicate;
import io.trino.sql.tree.IsNullPredicate;
import io.trino.sql.tree.JsonArray;
import io.trino.sql.tree.JsonArrayElement;
import io.trino.sql.tree.JsonExists;
import io.trino.sql.tree.JsonObject;
import io.trino.sql.tree.JsonObjectMember;
import io.trino.sql.tree.JsonPathInvocation;
import io.trino.sql.tree.JsonPathParameter;
import io.trino.sql.tree.JsonQuery;
import io.trino.sql.tree.JsonValue;
import io.trino.sql.tree.LambdaArgumentDeclaration;
import io.trino.sql.tree.LambdaExpression;
import io.trino.sql.tree.LikePredicate;
import io.trino.sql.tree.Literal;
import io.trino.sql.tree.LogicalExpression;
import io.trino.sql.tree.MethodCall;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.NotExpression;
import io.trino.sql.tree.NullIfExpression;
import io.trino.sql.tree.OverlapsPredicate;
import io.trino.sql.tree.Overlay;
import io.trino.sql.tree.Predicated;
import io.trino.sql.tree.Row;
import io.trino.sql.tree.SearchedCaseExpression;
import io.trino.sql.tree.SimpleCaseExpression;
import io.trino.sql.tree.StaticMethodCall;
import io.trino.sql.tree.SubscriptExpression;
import io.trino.sql.tree.Trim;
import io.trino.sql.tree.TryExpression;
import io.trino.sql.tree.WhenClause;

import java.util.EnumSet;
import java.util.Set;

import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.hasParts;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isFloat;

/**
 * Knows the kinds of expression that may be printed again as they stand, and which of them can raise an error.
 */
final class Fallibility
{
    private static final Set<Class<?>> NEVER_FAIL = ImmutableSet.of(
            Array.class, BooleanTestPredicate.class, CallArgument.class, CoalesceExpression.class, DereferenceExpression.class, DistinctFromPredicate.class,
            Extract.class, Identifier.class, IfExpression.class, InListExpression.class, IsNullPredicate.class, JsonArrayElement.class, JsonObjectMember.class,
            JsonPathInvocation.class, JsonPathParameter.class, LambdaArgumentDeclaration.class, LambdaExpression.class, LogicalExpression.class,
            NotExpression.class, NullIfExpression.class, Predicated.class, Row.class, Row.Field.class, SearchedCaseExpression.class,
            SimpleCaseExpression.class, Trim.class, TryExpression.class, WhenClause.class);
    private static final Set<Class<?>> MAY_FAIL = ImmutableSet.of(
            ArithmeticUnaryExpression.class, AtLocal.class, AtTimeZone.class, Format.class, JsonArray.class, JsonExists.class, JsonObject.class,
            JsonQuery.class,
            JsonValue.class, MethodCall.class, OverlapsPredicate.class, Overlay.class, StaticMethodCall.class, SubscriptExpression.class);

    private Fallibility() {}

    /**
     * Whether the node itself, apart from its children, can raise an error.
     *
     * @throws ObstacleException for a node of unknown kind
     */
    static boolean canFail(Analysis analysis, Node node)
    {
        return switch (node) {
            case Expression expression when analysis.getJsonSimplifiedAccessor(expression).isPresent() ->
                    throw Bindings.unsupported("The JSON accessor " + node);
            case Literal _ -> false;
            case ArithmeticBinaryExpression arithmetic -> canFail(arithmetic.getOperator(), analysis.getType(arithmetic));
            case Cast cast -> !cast.isSafe()
                    && !(cast.getExpression() instanceof Literal)
                    && CastTraits.canFail(analysis.getType(cast.getExpression()), analysis.getType(cast));
            case FunctionCall call -> canFail(analysis, call);
            case LikePredicate like -> !(like.getPattern() instanceof Literal);
            case ComparisonPredicate comparison -> hasParts(analysis.getType(comparison.getRight()));
            case BetweenPredicate between -> hasParts(analysis.getType(between.getMin()));
            case InPredicate in when in.getValueList() instanceof InListExpression -> false;
            default -> {
                if (!NEVER_FAIL.contains(node.getClass()) && !MAY_FAIL.contains(node.getClass())) {
                    throw Bindings.unsupported("The expression " + node);
                }
                yield MAY_FAIL.contains(node.getClass());
            }
        };
    }

    static boolean divides(Operator operator)
    {
        return !EnumSet.of(Operator.ADD, Operator.SUBTRACT, Operator.MULTIPLY).contains(operator);
    }

    private static boolean canFail(Operator operator, Type result)
    {
        if (result instanceof DecimalType decimal) {
            // Below the greatest precision, the result's type has room for any operands
            return decimal.getPrecision() == Decimals.MAX_PRECISION || divides(operator);
        }
        return !isFloat(result);
    }

    private static boolean canFail(Analysis analysis, FunctionCall call)
    {
        ResolvedFunction function = analysis.getResolvedFunction(call).orElseThrow();
        if (function.functionKind() != FunctionKind.SCALAR || call.getWindow().isPresent()) {
            throw Bindings.unsupported("The call %s in this place".formatted(call));
        }
        boolean neverFails = function.neverFails() && !FunctionTraits.failsOnZeroDespiteItsMark(function.name().functionName());
        return !neverFails && Dependencies.invocation(analysis, call).map(FunctionTraits::canFail).orElse(true);
    }
}
