package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Equality;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.common.semantics.AggregateTraits;
import io.trino.plugin.icebergmv.common.semantics.AggregateTraits.Split;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.plugin.icebergmv.incremental.state.Accumulator.Merged;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.Type;

import java.math.BigDecimal;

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
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.DecimalType.createDecimalType;
import static io.trino.spi.type.NumberType.NUMBER;

/**
 * The new values of the accumulators that many aggregate functions share: counts, sums, and least or greatest values.
 */
final class MergeFormulas
{
    private MergeFormulas() {}

    /**
     * A call of one of the plugin's own functions.
     */
    static Scalar stateFunction(Type type, String name, Scalar... arguments)
    {
        return function(type, Sql.identifier(name), ImmutableList.copyOf(arguments));
    }

    static Scalar count(AccumulatorMerge merge)
    {
        GroupChanges changes = merge.changes();
        Call call = merge.call();
        Call counted = Call.of("sum", changes.weight(call)).where(changes.filter(call));
        Scalar gained = changes.add(call.arguments().isEmpty() ? counted : counted.where(isNotNull(changes.argument(call))), BIGINT);
        return plus(merge.stored(), gained);
    }

    static Scalar exactSum(AccumulatorMerge merge)
    {
        return onlyIf(merge.hasValues(), exactTotal(merge));
    }

    static Merged floatSum(AccumulatorMerge merge)
    {
        Scalar added = merge.ofAddedRows();
        Scalar hasValues = merge.hasValues();
        Scalar lost = merge.changes().removes() ? and(hasValues, isNotNull(merge.ofRemovedRows())) : FALSE;
        Scalar total = coalesce(sql(merge.type(), "(? + ?)", merge.stored(), added), merge.stored(), added);
        return new Merged(onlyIf(hasValues, total), lost);
    }

    static Merged extreme(AccumulatorMerge merge)
    {
        Scalar best = bound(merge);
        if (!merge.changes().removes()) {
            return new Merged(best, FALSE);
        }
        Scalar removed = merge.ofRemovedRows();
        return new Merged(onlyIf(merge.hasValues(), best), and(isNotNull(removed), Equality.notDistinct(removed, best)));
    }

    /**
     * The least or greatest of the stored value and the added ones.
     */
    static Scalar bound(AccumulatorMerge merge)
    {
        Scalar added = merge.ofAddedRows();
        String choice = merge.call().traits().split() == Split.MINIMUM ? "least" : "greatest";
        return coalesce(function(merge.type(), choice, ImmutableList.of(merge.stored(), added)), merge.stored(), added);
    }

    /**
     * Overflows only if the new sum does. The change itself can be greater than either sum.
     */
    private static Scalar exactTotal(AccumulatorMerge merge)
    {
        GroupChanges changes = merge.changes();
        Call call = merge.call();
        Scalar old = merge.stored();

        // Wide enough to negate any value, and to add up values that the group never held together
        Scalar value = changes.argument(call);
        Scalar wide = value.type() instanceof DecimalType ? value : cast(value, value.type().equals(BIGINT) ? createDecimalType(19) : BIGINT);
        Scalar signed = sql(wide.type(), "CASE WHEN ? > 0 THEN ? WHEN ? < 0 THEN -(?) END", changes.weight(call), wide, changes.weight(call), wide);
        if (!TypeTraits.isWideDecimal(wide.type())) {
            Scalar gained = changes.add(Call.of("sum", signed).where(changes.filter(call)), AggregateTraits.sumType(wide.type()));
            return cast(plus(cast(old, gained.type()), gained), merge.type());
        }

        // No decimal is wider. A number is, but is slow, so it takes only the values that need it
        BigDecimal limit = BigDecimal.ONE.scaleByPowerOfTen(TypeTraits.NARROW_DECIMAL_DIGITS - ((DecimalType) wide.type()).getScale());
        Scalar leastLarge = sql(wide.type(), "CAST('%s' AS %s)".formatted(limit.toPlainString(), wide.type().getDisplayName()));
        Scalar isLarge = sql(BOOLEAN, "(abs(?) >= ?)", wide, leastLarge);
        Scalar small = changes.add(Call.of("sum", onlyIf(not(isLarge), signed)).where(changes.filter(call)), merge.type());
        Scalar large = changes.add(Call.of("sum", onlyIf(isLarge, cast(signed, NUMBER))).where(changes.filter(call)), NUMBER);
        return ifElse(isNull(large), plus(old, small), cast(plus(plus(cast(old, NUMBER), cast(small, NUMBER)), large), merge.type()));
    }

    private static Scalar plus(Scalar left, Scalar right)
    {
        Scalar zero = cast(integer(0), left.type());
        return sql(left.type(), "(? + ?)", coalesce(left, zero), coalesce(right, zero));
    }
}
