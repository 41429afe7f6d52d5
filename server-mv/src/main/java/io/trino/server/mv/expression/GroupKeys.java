package io.trino.server.mv.expression;

import io.trino.plugin.icebergmv.common.semantics.CastTraits;
import io.trino.plugin.icebergmv.common.semantics.FunctionTraits;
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

import static io.trino.metadata.GlobalFunctionCatalog.builtinFunctionName;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.equalMeansIdentical;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isFloat;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.spi.function.OperatorType.DIVIDE;
import static io.trino.sql.ir.IrExpressions.matchComparison;

/**
 * A group's rows have equal keys, which need not be the same: 0.0 and -0.0 are one group, and so is one instant
 * in two zones. The stored key is one of them, so it can stand for the rest only where that cannot show.
 */
public final class GroupKeys
{
    private enum Variation
    {
        SAME,
        EQUAL,
        DIFFERENT,
    }

    private GroupKeys() {}

    /**
     * Whether equal values of the expression can be told apart.
     */
    public static boolean hasInexactEquality(Expression key)
    {
        return !equalMeansIdentical(key.type()) && !Period.hasOneCalendar(key);
    }

    /**
     * Whether the expression has equal values on all rows of a group.
     */
    public static boolean isEqualInGroup(Expression expression, Set<Symbol> inexactKeys)
    {
        return inexactKeys.isEmpty() || variation(expression, inexactKeys) != Variation.DIFFERENT;
    }

    /**
     * Whether nothing can tell the expression's values on the rows of a group apart.
     */
    public static boolean isIdenticalInGroup(Expression expression, Set<Symbol> inexactKeys)
    {
        return inexactKeys.isEmpty() || variation(expression, inexactKeys) == Variation.SAME;
    }

    private static Variation variation(Expression expression, Set<Symbol> inexactKeys)
    {
        if (expression instanceof Reference) {
            return inexactKeys.contains(Symbol.from(expression)) ? Variation.EQUAL : Variation.SAME;
        }
        List<Variation> operands = expression.children().stream().map(child -> variation(child, inexactKeys)).toList();
        if (operands.stream().allMatch(Variation.SAME::equals)) {
            return Variation.SAME;
        }
        boolean keepsEquality = !operands.contains(Variation.DIFFERENT) && switch (expression) {
            case In _, IsNull _, Case _, Coalesce _ -> true;
            case Cast cast -> CastTraits.keepsEquality(cast.expression().type(), cast.type());
            case Call call -> matchComparison(call) != null || isBlindToSignOfZero(call, operands);
            default -> false;
        };
        if (!keepsEquality) {
            return Variation.DIFFERENT;
        }
        return equalMeansIdentical(expression.type()) ? Variation.SAME : Variation.EQUAL;
    }

    private static boolean isBlindToSignOfZero(Call call, List<Variation> operands)
    {
        boolean dividesByOneValue = call.function().name().equals(builtinFunctionName(DIVIDE)) && operands.getLast() == Variation.SAME;
        return isFloat(call.arguments().getFirst().type()) && (dividesByOneValue || FunctionTraits.isBlindToSignOfZero(builtinName(call)));
    }
}
