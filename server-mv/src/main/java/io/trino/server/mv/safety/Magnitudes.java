package io.trino.server.mv.safety;

import io.trino.metadata.ResolvedFunction;
import io.trino.plugin.icebergmv.common.semantics.AggregateTraits;
import io.trino.plugin.icebergmv.common.semantics.AggregateTraits.Split;
import io.trino.plugin.icebergmv.common.semantics.FunctionTraits;
import io.trino.spi.function.OperatorType;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.Type;
import io.trino.sql.PlannerContext;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Case;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Coalesce;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.Reference;
import io.trino.sql.planner.Symbol;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static io.trino.metadata.GlobalFunctionCatalog.builtinFunctionName;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isExactNumber;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isInteger;
import static io.trino.server.mv.expression.Expressions.aggregateTraits;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Expressions.invocation;
import static io.trino.server.mv.expression.Times.isTime;
import static io.trino.server.mv.safety.SafeOperations.isSafe;
import static io.trino.spi.function.OperatorType.ADD;
import static io.trino.spi.function.OperatorType.DIVIDE;
import static io.trino.spi.function.OperatorType.MODULO;
import static io.trino.spi.function.OperatorType.MULTIPLY;
import static io.trino.spi.function.OperatorType.NEGATION;
import static io.trino.spi.function.OperatorType.SUBTRACT;
import static io.trino.spi.statistics.StatsUtil.toStatsRepresentation;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DecimalType.createDecimalType;
import static io.trino.spi.type.Decimals.MAX_PRECISION;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.SmallintType.SMALLINT;
import static io.trino.spi.type.TinyintType.TINYINT;

/**
 * Bounds the absolute value of each integer, decimal and time that a plan computes, to prove that none overflows.
 * The bound is zero for other types, and {@link #FAILS} where an error of any kind is not ruled out.
 */
final class Magnitudes
{
    static final double FAILS = Double.POSITIVE_INFINITY;

    private static final double ROUNDING_MARGIN = 1 + 1e-9;
    private static final Map<Type, Double> INTEGER_LIMITS = Map.of(TINYINT, 0x1p7, SMALLINT, 0x1p15, INTEGER, 0x1p31, BIGINT, 0x1p63);

    private final PlannerContext context;
    private final double rows;
    private final Map<Symbol, Double> known = new HashMap<>();

    /**
     * @param rows no operator has more
     */
    Magnitudes(PlannerContext context, double rows)
    {
        this.context = context;
        this.rows = rows;
    }

    static boolean isBounded(Type type)
    {
        return isExactNumber(type) || isTime(type);
    }

    void define(Symbol symbol, double magnitude)
    {
        known.put(symbol, Math.min(magnitude, limit(symbol.type())));
    }

    /**
     * @param statistic a bound of the column, as table statistics represent it
     */
    void defineColumn(Symbol column, double statistic)
    {
        define(column, ofStatistic(column.type(), statistic));
    }

    double of(Expression expression)
    {
        Type type = expression.type();
        if (builtinName(expression).equals("$try")) {
            return limit(type);
        }
        List<Double> operands = expression.children().stream().map(this::of).toList();
        if (operands.contains(FAILS)) {
            return FAILS;
        }
        Optional<Double> time = TimeMagnitudes.reach(expression, operands);
        if (time.isPresent()) {
            return isTime(type) ? time.get() : Math.min(limit(type), limit(INTEGER));
        }
        boolean isArithmetic = isExactNumber(type) && expression.children().stream().allMatch(operand -> isExactNumber(operand.type()));
        return switch (expression) {
            case Reference _ -> known.getOrDefault(Symbol.from(expression), limit(type));
            case Constant constant ->
                    constant.value() == null || !isBounded(type) ? 0 : ofStatistic(type, toStatsRepresentation(type, constant.value()).orElseThrow());
            case Case _, Coalesce _ -> Collections.max(operands);
            case Cast _ when isArithmetic -> isSafe(context, expression) ? Math.ceil(operands.getFirst()) : fit(operands.getFirst(), type);
            case Call call when isArithmetic && !operands.isEmpty() -> arithmetic(call, operands);
            case Call call when FunctionTraits.fitsAnInteger(invocation(call)) && isSafe(context, call) -> limit(INTEGER);
            default -> byType(expression);
        };
    }

    /**
     * For an aggregate or a window function.
     */
    double of(ResolvedFunction function, List<? extends Expression> arguments)
    {
        AggregateTraits traits = aggregateTraits(function);
        Type type = function.signature().getReturnType();
        List<Double> operands = arguments.stream().map(this::of).toList();
        if (operands.contains(FAILS)) {
            return FAILS;
        }
        if (traits.countsRows()) {
            return rows;
        }
        if (traits.picksAValue()) {
            return operands.getFirst();
        }
        if (traits.split() == Split.SUM && isExactNumber(type)) {
            return fit(rows * operands.getFirst(), type);
        }
        // The refresh rules keep the sum behind an average
        if (traits.split() == Split.AVERAGE && type instanceof DecimalType decimal) {
            return fit(rows * operands.getFirst(), createDecimalType(MAX_PRECISION, decimal.getScale())) == FAILS ? FAILS : operands.getFirst();
        }
        return traits.canFail() ? FAILS : limit(type);
    }

    private double arithmetic(Call call, List<Double> operands)
    {
        double left = operands.getFirst();
        double right = operands.getLast();
        if (isOperator(call, ADD) || isOperator(call, SUBTRACT)) {
            return result(left + right, call.type());
        }
        if (isOperator(call, MULTIPLY)) {
            return result(left * right, call.type());
        }
        if (isOperator(call, DIVIDE)) {
            return call.arguments().getLast() instanceof Constant && right > 0 ? result(left / right, call.type()) : FAILS;
        }
        boolean isModulo = isOperator(call, MODULO) || builtinName(call).equals("mod");
        if (isModulo && isInteger(call.type()) && call.arguments().getLast() instanceof Constant && right > 0) {
            return Math.min(left, right);
        }
        if (isOperator(call, NEGATION) || builtinName(call).equals("abs")) {
            return result(left, call.type());
        }
        return builtinName(call).equals("round") ? result(2 * left, call.type()) : byType(call);
    }

    private double byType(Expression expression)
    {
        return isSafe(context, expression) ? limit(expression.type()) : FAILS;
    }

    private static double ofStatistic(Type type, double value)
    {
        return Math.abs(isTime(type) ? TimeMagnitudes.ofStatistic(type, value) : value);
    }

    private static boolean isOperator(Call call, OperatorType operator)
    {
        return call.function().name().equals(builtinFunctionName(operator));
    }

    // Below the greatest precision, Trino gives a decimal result room for any operands
    private static double result(double magnitude, Type type)
    {
        return type instanceof DecimalType decimal && decimal.getPrecision() < MAX_PRECISION
                ? Math.min(Math.ceil(magnitude), limit(type))
                : fit(magnitude, type);
    }

    private static double fit(double magnitude, Type type)
    {
        return Math.ceil(magnitude) * ROUNDING_MARGIN < limit(type) ? Math.ceil(magnitude) : FAILS;
    }

    private static double limit(Type type)
    {
        if (isTime(type)) {
            return TimeMagnitudes.LIMIT;
        }
        return type instanceof DecimalType decimal ? Math.pow(10, decimal.getPrecision() - decimal.getScale()) : INTEGER_LIMITS.getOrDefault(type, 0.0);
    }
}
