package io.trino.server.mv.match;

import io.trino.metadata.ResolvedFunction;
import io.trino.plugin.icebergmv.common.semantics.DecimalAverage;
import io.trino.server.mv.expression.Planning;
import io.trino.spi.function.OperatorType;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.TrinoNumber;
import io.trino.spi.type.Type;
import io.trino.spi.type.VarcharType;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;

import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

import static io.trino.metadata.GlobalFunctionCatalog.builtinFunctionName;
import static io.trino.plugin.icebergmv.common.semantics.CastTraits.widens;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.asDecimal;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isExactNumber;
import static io.trino.spi.function.OperatorType.DIVIDE;
import static io.trino.spi.function.OperatorType.LESS_THAN;
import static io.trino.spi.function.OperatorType.MULTIPLY;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.NumberType.NUMBER;
import static io.trino.sql.ir.IrExpressions.ifExpression;

/**
 * The arithmetic that gives Trino's own results for sums and averages.
 */
final class Numbers
{
    private static final int DIGITS_OF_A_DOUBLE = 15;

    private Numbers() {}

    /**
     * Strips casts that change neither the values nor how exactly they add up.
     */
    static Expression withoutWidening(Expression value)
    {
        return value instanceof Cast cast && widens(cast.expression().type(), cast.type()) ? withoutWidening(cast.expression()) : value;
    }

    /**
     * Strips casts that keep distinct values apart and in their order, and that a cast back undoes.
     */
    static Expression withoutLosslessCasts(Expression value)
    {
        return value instanceof Cast cast && isLossless(cast.expression(), cast.type()) ? withoutLosslessCasts(cast.expression()) : value;
    }

    /**
     * For a value that is taken as a double, the number that this is the nearest double to.
     */
    static Expression beforeDouble(Expression value)
    {
        if (value instanceof Cast cast && cast.type().equals(DOUBLE) && isExactNumber(cast.expression().type())) {
            return withoutLosslessCasts(cast.expression());
        }
        return withoutLosslessCasts(value);
    }

    /**
     * Whether all of its values are whole numbers that a double holds exactly.
     */
    static boolean fitsDouble(Type type)
    {
        return asDecimal(type).filter(decimal -> decimal.getScale() == 0 && decimal.getPrecision() <= DIGITS_OF_A_DOUBLE).isPresent();
    }

    static Expression call(Planning planning, String function, List<Expression> arguments)
    {
        return new Call(planning.function(function, arguments), arguments);
    }

    private static boolean isLossless(Expression value, Type to)
    {
        Type from = value.type();
        if (from instanceof VarcharType narrow && to instanceof VarcharType wide) {
            return wide.isUnbounded() || (!narrow.isUnbounded() && narrow.getBoundedLength() <= wide.getBoundedLength());
        }
        return widens(from, to) || (fitsDouble(withoutWidening(value).type()) && to.equals(DOUBLE));
    }

    /**
     * The two operands, if the value is a product that is never rounded.
     */
    static Optional<List<Expression>> exactFactors(Expression value)
    {
        if (withoutWidening(value) instanceof Call(ResolvedFunction function, List<Expression> factors)
                && function.name().equals(builtinFunctionName(MULTIPLY))) {
            List<Integer> scales = Stream.of(factors.getFirst().type(), factors.getLast().type(), function.signature().getReturnType())
                    .flatMap(type -> asDecimal(type).stream())
                    .map(DecimalType::getScale)
                    .toList();
            return Optional.of(factors).filter(_ -> scales.size() == 3 && scales.get(0) + scales.get(1) == scales.get(2));
        }
        return Optional.empty();
    }

    static Expression decimalAverage(Planning planning, Expression sum, Expression count, DecimalType type)
    {
        UnboundedArithmetic arithmetic = new UnboundedArithmetic(planning, type.getScale());
        return planning.cast(DecimalAverage.of(arithmetic, planning.cast(sum, NUMBER), planning.cast(count, NUMBER), type.getScale()), type);
    }

    /**
     * On the type {@code number}, in which nothing overflows.
     */
    private record UnboundedArithmetic(Planning planning, int scale)
            implements DecimalAverage.Arithmetic<Expression>
    {
        @Override
        public Expression constant(BigDecimal value)
        {
            return new Constant(NUMBER, TrinoNumber.from(value));
        }

        @Override
        public Expression apply(OperatorType operator, Expression left, Expression right)
        {
            if (operator != DIVIDE) {
                return planning.operator(operator, left, right);
            }
            // A quotient has a scale of Trino's choosing, which is sure to hold only a whole number
            Expression unit = constant(BigDecimal.ONE.movePointLeft(scale));
            return apply(MULTIPLY, planning.operator(DIVIDE, left, apply(MULTIPLY, right, unit)), unit);
        }

        @Override
        public Expression call(String function, Expression argument)
        {
            return Numbers.call(planning, function, List.of(argument));
        }

        @Override
        public Expression zeroIfLess(Expression left, Expression right, Expression otherwise)
        {
            return ifExpression(planning.operator(LESS_THAN, left, right), constant(BigDecimal.ZERO), otherwise);
        }
    }
}
