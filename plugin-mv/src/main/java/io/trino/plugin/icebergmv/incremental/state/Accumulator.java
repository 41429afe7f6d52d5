package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Equality;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.common.semantics.AggregateTraits.Split;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.Type;

import java.math.BigDecimal;
import java.util.Optional;
import java.util.function.Function;

import static io.trino.plugin.icebergmv.algebra.Scalars.FALSE;
import static io.trino.plugin.icebergmv.algebra.Scalars.and;
import static io.trino.plugin.icebergmv.algebra.Scalars.cast;
import static io.trino.plugin.icebergmv.algebra.Scalars.coalesce;
import static io.trino.plugin.icebergmv.algebra.Scalars.function;
import static io.trino.plugin.icebergmv.algebra.Scalars.ifElse;
import static io.trino.plugin.icebergmv.algebra.Scalars.integer;
import static io.trino.plugin.icebergmv.algebra.Scalars.isNotNull;
import static io.trino.plugin.icebergmv.algebra.Scalars.isNull;
import static io.trino.plugin.icebergmv.algebra.Scalars.not;
import static io.trino.plugin.icebergmv.algebra.Scalars.onlyIf;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.plugin.icebergmv.common.semantics.AggregateTraits.sumType;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.DecimalType.createDecimalType;
import static io.trino.spi.type.NumberType.NUMBER;

/**
 * One value of a group's stored state.
 *
 * @param call how it is computed from all of the group's rows
 * @param count an accumulator that is zero only when this one is NULL
 */
record Accumulator(Kind kind, Call call, Column column, Optional<Accumulator> count)
{
    enum Kind
    {
        COUNT,
        EXACT_SUM,
        /**
         * Can be added to, but not subtracted from.
         */
        FLOAT_SUM,
        /**
         * A least or greatest value, which is lost when a row with that value goes.
         */
        EXTREME,
        /**
         * A least or greatest value of the rows that the group has had since it was last computed.
         */
        BOUND,
        /**
         * Cannot be merged into.
         */
        OPAQUE,
    }

    /**
     * The new value from the stored one.
     *
     * @param lost whether the value is wrong, so that the group must be recomputed
     */
    record Merged(Scalar value, Scalar lost) {}

    boolean canBeLost()
    {
        return kind == Kind.FLOAT_SUM || kind == Kind.EXTREME || kind == Kind.BOUND;
    }

    /**
     * @param stored the stored value of each accumulator, NULL for a new group
     */
    Merged merge(GroupChanges changes, Function<Accumulator, Scalar> stored)
    {
        Scalar old = stored.apply(this);
        Type type = column.type();
        return switch (kind) {
            case COUNT -> {
                Call counted = Call.of("sum", changes.weight(call)).where(changes.filter(call));
                Scalar gained = changes.add(call.arguments().isEmpty() ? counted : counted.where(isNotNull(changes.argument(call))), BIGINT);
                yield new Merged(plus(old, gained), FALSE);
            }
            case EXACT_SUM -> new Merged(onlyIf(hasValues(changes, stored), exactSum(changes, old)), FALSE);
            case FLOAT_SUM -> {
                Scalar added = changes.add(changes.added(call), type);
                Scalar hasValues = hasValues(changes, stored);
                Scalar lost = changes.removes() ? and(hasValues, isNotNull(changes.add(changes.removed(call), type))) : FALSE;
                yield new Merged(onlyIf(hasValues, coalesce(sql(type, "(? + ?)", old, added), old, added)), lost);
            }
            case EXTREME, BOUND -> {
                Scalar added = changes.add(changes.added(call), type);
                Scalar best = coalesce(function(type, call.traits().split() == Split.MINIMUM ? "least" : "greatest", ImmutableList.of(old, added)), old, added);
                if (kind == Kind.BOUND || !changes.removes()) {
                    yield new Merged(best, FALSE);
                }
                Scalar removed = changes.add(changes.removed(call), type);
                yield new Merged(onlyIf(hasValues(changes, stored), best), and(isNotNull(removed), Equality.notDistinct(removed, best)));
            }
            case OPAQUE -> new Merged(old, FALSE);
        };
    }

    /**
     * Overflows only if the new sum does. The change itself can be greater than either sum.
     */
    private Scalar exactSum(GroupChanges changes, Scalar old)
    {
        // Wide enough to negate any value, and to add up values that the group never held together
        Scalar value = changes.argument(call);
        Scalar wide = value.type() instanceof DecimalType ? value : cast(value, value.type().equals(BIGINT) ? createDecimalType(19) : BIGINT);
        Scalar signed = sql(wide.type(), "CASE WHEN ? > 0 THEN ? WHEN ? < 0 THEN -(?) END", changes.weight(call), wide, changes.weight(call), wide);
        if (!TypeTraits.isWideDecimal(wide.type())) {
            Scalar gained = changes.add(Call.of("sum", signed).where(changes.filter(call)), sumType(wide.type()));
            return cast(plus(cast(old, gained.type()), gained), column.type());
        }
        // No decimal is wider. A number is, but is slow, so it takes only the values that need it
        BigDecimal limit = BigDecimal.ONE.scaleByPowerOfTen(TypeTraits.NARROW_DECIMAL_DIGITS - ((DecimalType) wide.type()).getScale());
        Scalar isLarge = sql(BOOLEAN, "(abs(?) >= ?)", wide, sql(wide.type(), "CAST('%s' AS %s)".formatted(limit.toPlainString(), wide.type().getDisplayName())));
        Scalar small = changes.add(Call.of("sum", onlyIf(not(isLarge), signed)).where(changes.filter(call)), column.type());
        Scalar large = changes.add(Call.of("sum", onlyIf(isLarge, cast(signed, NUMBER))).where(changes.filter(call)), NUMBER);
        return ifElse(isNull(large), plus(old, small), cast(plus(plus(cast(old, NUMBER), cast(small, NUMBER)), large), column.type()));
    }

    private Scalar hasValues(GroupChanges changes, Function<Accumulator, Scalar> stored)
    {
        return sql(BOOLEAN, "(? > 0)", count.orElseThrow().merge(changes, stored).value());
    }

    private static Scalar plus(Scalar left, Scalar right)
    {
        Scalar zero = cast(integer(0), left.type());
        return sql(left.type(), "(? + ?)", coalesce(left, zero), coalesce(right, zero));
    }
}
