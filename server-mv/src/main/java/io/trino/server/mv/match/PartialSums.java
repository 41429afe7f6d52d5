package io.trino.server.mv.match;

import io.trino.plugin.icebergmv.common.semantics.AggregateTraits.Split;
import io.trino.plugin.icebergmv.common.semantics.StateFunctions;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.match.StoredParts.Measure;
import io.trino.server.mv.shape.AggregateCall;
import io.trino.server.mv.shape.Condition;
import io.trino.server.mv.shape.Selection;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.Type;
import io.trino.sql.ir.Coalesce;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.IsNull;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isExactNumber;
import static io.trino.server.mv.match.Numbers.call;
import static io.trino.server.mv.match.Numbers.exactFactors;
import static io.trino.server.mv.match.Numbers.fitsDouble;
import static io.trino.server.mv.match.Numbers.withoutLosslessCasts;
import static io.trino.server.mv.match.Numbers.withoutWidening;
import static io.trino.spi.function.OperatorType.ADD;
import static io.trino.spi.function.OperatorType.MULTIPLY;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.NumberType.NUMBER;
import static io.trino.spi.type.RealType.REAL;
import static io.trino.sql.ir.IrExpressions.constantNull;
import static io.trino.sql.ir.IrExpressions.isConstantNull;

/**
 * What a stored group adds to a sum. It is NULL just where the group has no value to add.
 */
final class PartialSums
{
    // Of exact numbers, and of doubles
    private static final String EXACT = "exact sum";
    private static final String ROUNDED = "rounded sum";
    // As those, but it may be zero where the sum is NULL
    private static final String OR_ZERO = " or zero";

    private final Planning planning;
    private final StoredParts parts;
    private final PartialCounts counts;
    private final Function<Expression, Optional<Expression>> uniform;

    PartialSums(Planning planning, StoredParts parts, PartialCounts counts, Function<Expression, Optional<Expression>> uniform)
    {
        this.planning = planning;
        this.parts = parts;
        this.counts = counts;
        this.uniform = uniform;
    }

    /**
     * For {@link StateFunctions#EXACT_SUM}, which is given each factor as a double.
     */
    static Measure unrounded(List<Expression> factors)
    {
        return new Measure("unrounded sum", factors.stream().map(Numbers::beforeDouble).toList());
    }

    void offer(AggregateCall call, Expression value)
    {
        if (call.distinct()) {
            return;
        }
        if (call.name().equals(StateFunctions.EXACT_SUM)) {
            offerUnrounded(call, value);
        }
        // Trino sums reals as doubles and rounds once, so rounded parts do not add up to its result
        if (call.traits().split() == Split.SUM && !call.type().equals(REAL)) {
            String kind = call.type().equals(DOUBLE) ? ROUNDED : EXACT;
            Selection lifted = call.selection().lifted();
            parts.offer(measure(kind, lifted), lifted.rows(), value);
            lifted.onlyAddend().ifPresent(addend -> parts.offer(measure(kind + OR_ZERO, addend), addend.rows(), value));
        }
    }

    private void offerUnrounded(AggregateCall call, Expression value)
    {
        if (call.traits().isExactFloatSum()) {
            Selection lifted = call.selection().lifted();
            parts.offer(unrounded(List.of(lifted.value())), lifted.rows(), value);
            lifted.onlyAddend().ifPresent(addend -> parts.offer(unrounded(List.of(addend.value())), addend.rows(), value));
        }
        else if (call.function().signature().getArgumentTypes().equals(List.of(DOUBLE, DOUBLE))) {
            Selection left = call.selection().lifted();
            Selection right = left.with(call.arguments().getLast()).lifted();
            parts.offer(unrounded(List.of(left.value(), right.value())), right.rows(), value);
            parts.offer(unrounded(List.of(right.value(), left.value())), right.rows(), value);
        }
    }

    /**
     * @param type exact for the sum of the value. Where parts are multiplied or added, which can pass even the widest decimal, the result is a {@code number}
     */
    Optional<Expression> of(Selection selection, Type type)
    {
        // An interval has no zero to stand in for NULL
        boolean isNumber = isExact(type) || type.equals(DOUBLE);
        return stored(selection.lifted(), "", type)
                .or(() -> byKeys(selection.value(), type).flatMap(sum -> parts.onlyIn(selection.rows(), sum)))
                .or(() -> isNumber ? byTotal(selection, type) : Optional.empty());
    }

    private Optional<Expression> byTotal(Selection selection, Type type)
    {
        return total(selection.lifted(), type)
                .or(() -> totalOfBranches(selection, type))
                .flatMap(total -> counts.ifAnyValue(selection, orZero(total)));
    }

    private Optional<Expression> stored(Selection selection, String suffix, Type type)
    {
        return parts.find(measure(EXACT + suffix, selection), selection.rows())
                .or(() -> type.equals(DOUBLE) ? parts.find(measure(ROUNDED + suffix, selection), selection.rows()) : Optional.empty())
                .map(sum -> planning.cast(sum, type));
    }

    // Zero and NULL stand for each other in a total
    private Optional<Expression> total(Selection selection, Type type)
    {
        return stored(selection, "", type)
                .or(() -> stored(selection, OR_ZERO, type))
                .or(() -> fromUnrounded(selection, type))
                .or(() -> multiple(selection, type))
                .or(() -> scaled(selection, type));
    }

    private Optional<Expression> totalOfBranches(Selection selection, Type type)
    {
        List<Expression> totals = new ArrayList<>();
        for (Selection branch : selection.branches()) {
            if (!branch.is(0)) {
                Optional<Expression> total = total(branch, type);
                if (total.isEmpty()) {
                    return Optional.empty();
                }
                totals.add(total.get());
            }
        }
        if (totals.size() <= 1) {
            return Optional.of(totals.isEmpty() ? constantNull(type) : totals.getFirst());
        }
        return totals.stream()
                .map(total -> orZero(planning.cast(total, roomy(type))))
                .reduce((left, right) -> planning.operator(ADD, left, right));
    }

    private Optional<Expression> fromUnrounded(Selection selection, Type type)
    {
        boolean isWhole = fitsDouble(withoutWidening(selection.value()).type());
        if (!type.equals(DOUBLE) && !isWhole) {
            return Optional.empty();
        }
        String function = type.equals(DOUBLE) ? StateFunctions.ROUND_SUM : StateFunctions.WHOLE_SUM;
        return parts.find(unrounded(List.of(selection.value())), selection.rows()).map(sum -> planning.cast(call(planning, function, List.of(sum)), type));
    }

    // A floating-point product is not rounded as the sum of copies is, unless neither is rounded at all
    private Optional<Expression> multiple(Selection selection, Type type)
    {
        boolean isSmallAndWhole = selection.constant()
                .filter(constant -> constant.stripTrailingZeros().scale() <= 0 && constant.abs().compareTo(BigDecimal.valueOf(Short.MAX_VALUE)) <= 0)
                .isPresent();
        if (!isExact(type) && !(type.equals(DOUBLE) && isSmallAndWhole)) {
            return Optional.empty();
        }
        Optional<Expression> value = selection.constant().isPresent() ? Optional.of(selection.value()) : uniform.apply(selection.value());
        return value.flatMap(factor -> counts.ofRows(selection.rows())
                .map(rows -> counts.ifPositive(rows, selection.is(1) && type.equals(BIGINT) ? rows : times(factor, rows, type))));
    }

    private Optional<Expression> scaled(Selection selection, Type type)
    {
        return exactFactors(selection.value())
                .filter(_ -> isExact(type))
                .flatMap(factors -> scaled(selection.with(factors.getFirst()), factors.getLast(), type)
                        .or(() -> scaled(selection.with(factors.getLast()), factors.getFirst(), type)));
    }

    private Optional<Expression> scaled(Selection varying, Expression factor, Type type)
    {
        Selection lifted = varying.lifted();
        Optional<Expression> value = varying.with(factor).constant().isPresent() ? Optional.of(factor) : uniform.apply(factor);
        return value.flatMap(scale -> parts.find(measure(EXACT, lifted), lifted.rows())
                .map(sum -> new Condition(new IsNull(sum), false).guard(times(scale, sum, type))));
    }

    private Optional<Expression> byKeys(Expression argument, Type type)
    {
        Selection all = new Selection(argument, List.of());
        if (all.is(0) || isConstantNull(argument)) {
            return uniform.apply(argument).map(constant -> planning.cast(constant, type));
        }
        return multiple(all, type)
                .or(() -> scaled(all, type))
                .or(() -> KeyedCase.of(planning, argument, uniform, branch -> of(all.with(branch), type)));
    }

    private Expression times(Expression left, Expression right, Type type)
    {
        return planning.operator(MULTIPLY, planning.cast(left, roomy(type)), planning.cast(right, roomy(type)));
    }

    private Expression orZero(Expression total)
    {
        return new Coalesce(total, planning.cast(new Constant(BIGINT, 0L), total.type()));
    }

    private static Type roomy(Type type)
    {
        return type instanceof DecimalType ? NUMBER : type;
    }

    private static boolean isExact(Type type)
    {
        return isExactNumber(type) || type.equals(NUMBER);
    }

    private static Measure measure(String kind, Selection selection)
    {
        return new Measure(kind, withoutLosslessCasts(selection.value()));
    }
}
