package io.trino.server.mv.expression;

import io.trino.metadata.GlobalFunctionCatalog;
import io.trino.spi.function.CatalogSchemaFunctionName;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.TimeWithTimeZoneType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Case;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Coalesce;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.In;
import io.trino.sql.ir.IsNull;
import io.trino.sql.ir.Reference;
import io.trino.sql.planner.Symbol;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.metadata.GlobalFunctionCatalog.builtinFunctionName;
import static io.trino.spi.function.OperatorType.ADD;
import static io.trino.spi.function.OperatorType.DIVIDE;
import static io.trino.spi.function.OperatorType.MULTIPLY;
import static io.trino.spi.function.OperatorType.NEGATION;
import static io.trino.spi.function.OperatorType.SUBTRACT;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.RealType.REAL;
import static io.trino.sql.ir.IrExpressions.matchComparison;

/**
 * A group's rows have equal keys, which need not be the same: 0.0 and -0.0 are one group, and so is one instant
 * in two zones. The stored key is one of them, so it can stand for the rest only where that cannot show.
 */
public final class GroupKeys
{
    private static final Set<CatalogSchemaFunctionName> BLIND_TO_SIGN_OF_ZERO = Stream.concat(
                    Stream.of(ADD, SUBTRACT, MULTIPLY, NEGATION).map(GlobalFunctionCatalog::builtinFunctionName),
                    Stream.of("abs", "floor", "ceil", "ceiling", "round", "truncate", "is_nan", "is_finite", "is_infinite").map(GlobalFunctionCatalog::builtinFunctionName))
            .collect(toImmutableSet());

    private enum Spread
    {
        SAME,
        EQUAL,
        DIFFERENT,
    }

    private GroupKeys() {}

    /**
     * Whether equal values of the expression can be told apart.
     */
    public static boolean isLoose(Expression key)
    {
        return isLoose(key.type()) && !Period.hasOneCalendar(key);
    }

    /**
     * Whether the expression has equal values on all rows of a group.
     */
    public static boolean isEqualInGroup(Expression expression, Set<Symbol> looseKeys)
    {
        return looseKeys.isEmpty() || spread(expression, looseKeys) != Spread.DIFFERENT;
    }

    private static Spread spread(Expression expression, Set<Symbol> looseKeys)
    {
        if (expression instanceof Reference) {
            return looseKeys.contains(Symbol.from(expression)) ? Spread.EQUAL : Spread.SAME;
        }
        List<Spread> operands = expression.children().stream().map(child -> spread(child, looseKeys)).toList();
        if (operands.stream().allMatch(Spread.SAME::equals)) {
            return Spread.SAME;
        }
        boolean keepsEquality = !operands.contains(Spread.DIFFERENT) && switch (expression) {
            case In _, IsNull _, Case _, Coalesce _ -> true;
            case Cast cast -> isFloat(cast.expression().type()) && (isFloat(cast.type()) || cast.type().equals(BIGINT) || cast.type().equals(INTEGER) || cast.type() instanceof DecimalType);
            case Call call -> matchComparison(call) != null || (isFloat(call.arguments().getFirst().type()) && (BLIND_TO_SIGN_OF_ZERO.contains(call.function().name())
                    || (call.function().name().equals(builtinFunctionName(DIVIDE)) && operands.getLast() == Spread.SAME)));
            default -> false;
        };
        if (!keepsEquality) {
            return Spread.DIFFERENT;
        }
        return isLoose(expression.type()) ? Spread.EQUAL : Spread.SAME;
    }

    private static boolean isLoose(Type type)
    {
        return isFloat(type) || type instanceof TimestampWithTimeZoneType || type instanceof TimeWithTimeZoneType || type.getTypeParameters().stream().anyMatch(GroupKeys::isLoose);
    }

    private static boolean isFloat(Type type)
    {
        return type.equals(DOUBLE) || type.equals(REAL);
    }
}
