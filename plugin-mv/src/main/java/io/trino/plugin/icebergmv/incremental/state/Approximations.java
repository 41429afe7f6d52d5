package io.trino.plugin.icebergmv.incremental.state;

import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Equality;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.common.semantics.AggregateTraits;
import io.trino.plugin.icebergmv.common.semantics.StateFunctions;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.plugin.icebergmv.incremental.rule.Delta;
import io.trino.plugin.icebergmv.incremental.state.Accumulator.Kind;
import io.trino.plugin.icebergmv.incremental.state.Accumulator.Merged;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.StandardTypes;
import io.trino.spi.type.Type;
import io.trino.spi.type.VarcharType;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;

import static io.trino.plugin.icebergmv.algebra.Scalars.FALSE;
import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static io.trino.plugin.icebergmv.algebra.Scalars.and;
import static io.trino.plugin.icebergmv.algebra.Scalars.cast;
import static io.trino.plugin.icebergmv.algebra.Scalars.isNotNull;
import static io.trino.plugin.icebergmv.algebra.Scalars.not;
import static io.trino.plugin.icebergmv.algebra.Scalars.onlyIf;
import static io.trino.plugin.icebergmv.algebra.Scalars.or;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.plugin.icebergmv.incremental.Recomputed.GROUPS_WITH_REMOVED_ROWS;
import static io.trino.plugin.icebergmv.incremental.state.MergeFormulas.stateFunction;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.HyperLogLogType.HYPER_LOG_LOG;
import static io.trino.spi.type.VarbinaryType.VARBINARY;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * The functions that follow from a sketch. Added rows are merged into it, and a group that loses a row is recomputed.
 */
final class Approximations
{
    private static final Scalar DEFAULT_STANDARD_ERROR = sql(DOUBLE, AggregateTraits.DEFAULT_STANDARD_ERROR + "e0");
    private static final Scalar ONE = sql(DOUBLE, "1e0");
    private static final Kind DISTINCT_SKETCH = sketch("DISTINCT_SKETCH", StateFunctions.MERGE_DISTINCT_SKETCHES, _ -> TRUE);
    private static final Kind DIGEST = sketch("DIGEST", StateFunctions.MERGE_DIGESTS, Approximations::fitsDigest);

    private Approximations() {}

    static Optional<Scalar> distinctCount(GroupState state, Call call, Type type)
    {
        Scalar value = call.arguments().getFirst();
        Scalar error = call.arguments().size() > 1 ? cast(call.arguments().get(1), DOUBLE) : DEFAULT_STANDARD_ERROR;
        // Trino counts booleans exactly whatever the error is, and at the default one so does a sketch
        if (!isConstant(error) || !Equality.isMatchable(value.type()) || (value.type().equals(BOOLEAN) && !error.equals(DEFAULT_STANDARD_ERROR))) {
            return Optional.empty();
        }
        return distinctSketch(state, call, sql(BIGINT, "\"$operator$xx_hash_64\"(?)", value), error)
                .map(sketch -> sql(type, "coalesce(cardinality(?), 0)", cast(sketch, HYPER_LOG_LOG)));
    }

    static Optional<Scalar> distinctSet(GroupState state, Call call, Type type)
    {
        Scalar value = call.arguments().getFirst();
        return hashedType(value.type()).flatMap(hashed -> distinctSketch(state, call, cast(value, hashed))).map(sketch -> cast(sketch, type));
    }

    private static Optional<Type> hashedType(Type type)
    {
        if (TypeTraits.isInteger(type)) {
            return Optional.of(BIGINT);
        }
        if (TypeTraits.isFloat(type)) {
            return Optional.of(DOUBLE);
        }
        return type instanceof VarcharType ? Optional.of(VARCHAR) : Optional.empty();
    }

    /**
     * With one percentile or an array of them, and with or without a weight. The form with an accuracy uses another sketch.
     */
    static Optional<Scalar> percentile(GroupState state, Call call, Type type)
    {
        List<Scalar> arguments = call.arguments();
        Scalar percentiles = arguments.getLast();
        if (arguments.size() > 3 || !isConstant(percentiles)) {
            return Optional.empty();
        }
        Type element = type instanceof ArrayType array ? array.getElementType() : type;
        Scalar value = cast(cast(arguments.getFirst(), element), element.equals(BIGINT) ? BIGINT : DOUBLE);
        return digest(state, call, value, arguments.size() == 3 ? cast(arguments.get(1), DOUBLE) : ONE).map(digest -> {
            Function<Scalar, Scalar> valueAt = percentile -> cast(
                    stateFunction(value.type(), element.equals(BIGINT) ? StateFunctions.WHOLE_PERCENTILE : StateFunctions.PERCENTILE, digest, percentile),
                    element);
            Scalar result = type instanceof ArrayType
                    ? sql(type, "transform(?, percentile -> ?)", cast(percentiles, new ArrayType(DOUBLE)), valueAt.apply(sql(DOUBLE, "percentile")))
                    : valueAt.apply(cast(percentiles, DOUBLE));
            return onlyIf(and(isNotNull(digest), isNotNull(percentiles)), result);
        });
    }

    static Optional<Scalar> digestOfValues(GroupState state, Call call, Type type)
    {
        Scalar weight = call.arguments().size() > 1 ? cast(call.arguments().get(1), DOUBLE) : ONE;
        return digest(state, call, cast(call.arguments().getFirst(), DOUBLE), weight).map(digest -> cast(digest, type));
    }

    static Optional<Scalar> union(GroupState state, Call call, Type type)
    {
        Scalar bytes = cast(cast(call.arguments().getFirst(), type), VARBINARY);
        if (type.equals(HYPER_LOG_LOG)) {
            return distinctSketch(state, call, bytes).map(sketch -> cast(sketch, type));
        }
        return type.getBaseName().equals(StandardTypes.TDIGEST) ? digest(state, call, bytes).map(digest -> cast(digest, type)) : Optional.empty();
    }

    static boolean isSketch(Accumulator accumulator)
    {
        return accumulator.kind() == DISTINCT_SKETCH || accumulator.kind() == DIGEST;
    }

    private static Optional<Scalar> distinctSketch(GroupState state, Call call, Scalar... arguments)
    {
        return store(state, DISTINCT_SKETCH, MergeableAggregates.overSameRows(call, StateFunctions.DISTINCT_SKETCH, List.of(arguments)));
    }

    private static Optional<Scalar> digest(GroupState state, Call call, Scalar... arguments)
    {
        return store(state, DIGEST, MergeableAggregates.overSameRows(call, StateFunctions.DIGEST, List.of(arguments)));
    }

    private static Optional<Scalar> store(GroupState state, Kind kind, Call call)
    {
        return state.isExtended() ? Optional.of(state.add(kind, call, VARBINARY, Optional.of(state.rows())).column()) : Optional.empty();
    }

    /**
     * @param fits false for a row on which the call would fail
     */
    private static Kind sketch(String name, String mergeFunction, Function<Call, Scalar> fits)
    {
        return Kind.losable(name, merge -> merge(merge, mergeFunction, fits.apply(merge.call())), Loss.in(GROUPS_WITH_REMOVED_ROWS));
    }

    private static Merged merge(AccumulatorMerge merge, String mergeFunction, Scalar fits)
    {
        GroupChanges changes = merge.changes();
        Call call = merge.call();
        if (!changes.removes()) {
            return new Merged(stateFunction(VARBINARY, mergeFunction, merge.stored(), merge.ofAddedRows()), FALSE);
        }
        // A row that does not fit may be spurious. If it is not, recomputing its group raises the error
        Scalar added = changes.add(changes.added(call.where(fits)), VARBINARY);
        Call spoiling = Call.of("count", call.arguments().getFirst()).where(call.filter()).where(or(sql(BOOLEAN, "(? < 0)", Delta.WEIGHT), not(fits)));
        return new Merged(
                onlyIf(merge.hasValues(), stateFunction(VARBINARY, mergeFunction, merge.stored(), added)),
                sql(BOOLEAN, "coalesce(? > 0, false)", changes.add(spoiling, BIGINT)));
    }

    private static Scalar fitsDigest(Call call)
    {
        if (call.arguments().size() == 1) {
            return TRUE;
        }
        Scalar value = call.arguments().getFirst();
        Scalar weight = call.arguments().getLast();
        return and(
                sql(BOOLEAN, value.type().equals(BIGINT) ? "(abs(CAST(? AS double)) < 9007199254740992e0)" : "is_finite(?)", value),
                weight.equals(ONE) ? TRUE : sql(BOOLEAN, "(is_finite(?) AND ? >= 1)", weight, weight));
    }

    private static boolean isConstant(Scalar value)
    {
        return value.columns().isEmpty() && !value.readsClock();
    }
}
