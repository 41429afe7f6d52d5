package io.trino.server.mv.match;

import io.trino.metadata.ResolvedFunction;
import io.trino.server.mv.expression.Planning;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.TrinoNumber;
import io.trino.spi.type.Type;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;

import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

import static io.trino.metadata.GlobalFunctionCatalog.builtinFunctionName;
import static io.trino.spi.function.OperatorType.ADD;
import static io.trino.spi.function.OperatorType.DIVIDE;
import static io.trino.spi.function.OperatorType.LESS_THAN;
import static io.trino.spi.function.OperatorType.MODULO;
import static io.trino.spi.function.OperatorType.MULTIPLY;
import static io.trino.spi.function.OperatorType.SUBTRACT;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DecimalType.createDecimalType;
import static io.trino.spi.type.Decimals.MAX_PRECISION;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.NumberType.NUMBER;
import static io.trino.spi.type.RealType.REAL;
import static io.trino.spi.type.SmallintType.SMALLINT;
import static io.trino.spi.type.TinyintType.TINYINT;
import static io.trino.sql.ir.IrExpressions.ifExpression;

/**
 * The arithmetic that gives Trino's own results for sums and averages.
 */
final class Numbers
{
    private static final Map<Type, DecimalType> INTEGERS = Map.of(
            TINYINT, createDecimalType(3),
            SMALLINT, createDecimalType(5),
            INTEGER, createDecimalType(10),
            BIGINT, createDecimalType(19));

    private Numbers() {}

    static Expression cast(Expression value, Type type)
    {
        return value.type().equals(type) ? value : new Cast(value, type);
    }

    /**
     * The type in which Trino adds up values of this one.
     */
    static Type sumType(Type type)
    {
        if (type instanceof DecimalType decimal) {
            return createDecimalType(MAX_PRECISION, decimal.getScale());
        }
        return type.equals(REAL) ? DOUBLE : type;
    }

    /**
     * Strips casts that change neither the values nor how exactly they add up.
     */
    static Expression withoutWidening(Expression value)
    {
        return value instanceof Cast cast && widens(cast.expression().type(), cast.type()) ? withoutWidening(cast.expression()) : value;
    }

    /**
     * The two operands, if the value is a product that is never rounded.
     */
    static Optional<List<Expression>> exactFactors(Expression value)
    {
        if (withoutWidening(value) instanceof Call(ResolvedFunction function, List<Expression> factors) && function.name().equals(builtinFunctionName(MULTIPLY))) {
            List<Integer> scales = Stream.of(factors.getFirst().type(), factors.getLast().type(), function.signature().getReturnType())
                    .flatMap(type -> asDecimal(type).stream())
                    .map(DecimalType::getScale)
                    .toList();
            return Optional.of(factors).filter(_ -> scales.size() == 3 && scales.get(0) + scales.get(1) == scales.get(2));
        }
        return Optional.empty();
    }

    /**
     * Rounds half away from zero, once. Trino's division would round to a scale of its own first.
     */
    static Expression decimalAverage(Planning planning, Expression sum, Expression count, DecimalType type)
    {
        BigDecimal unit = BigDecimal.ONE.movePointLeft(type.getScale());
        BigDecimal half = unit.multiply(new BigDecimal("0.5"));
        Expression total = cast(sum, NUMBER);
        Expression rows = cast(count, NUMBER);
        Expression nudge = ifExpression(planning.operator(LESS_THAN, total, number(BigDecimal.ZERO)), number(half.negate()), number(half));
        Expression dividend = planning.operator(ADD, total, planning.operator(MULTIPLY, rows, nudge));
        Expression divisor = planning.operator(MULTIPLY, rows, number(unit));
        Expression units = planning.operator(DIVIDE, planning.operator(SUBTRACT, dividend, planning.operator(MODULO, dividend, divisor)), divisor);
        return cast(planning.operator(MULTIPLY, units, number(unit)), type);
    }

    private static Expression number(BigDecimal value)
    {
        return new Constant(NUMBER, TrinoNumber.from(value));
    }

    private static boolean widens(Type from, Type to)
    {
        return (from.equals(REAL) && to.equals(DOUBLE)) || asDecimal(from)
                .flatMap(narrow -> asDecimal(to).filter(wide -> wide.getScale() >= narrow.getScale() && digits(wide) >= digits(narrow)))
                .isPresent();
    }

    private static int digits(DecimalType type)
    {
        return type.getPrecision() - type.getScale();
    }

    private static Optional<DecimalType> asDecimal(Type type)
    {
        return type instanceof DecimalType decimal ? Optional.of(decimal) : Optional.ofNullable(INTEGERS.get(type));
    }
}
