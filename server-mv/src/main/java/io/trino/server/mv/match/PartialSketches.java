package io.trino.server.mv.match;

import io.trino.plugin.icebergmv.common.semantics.StateFunctions;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.match.StoredParts.Measure;
import io.trino.server.mv.shape.AggregateCall;
import io.trino.server.mv.shape.Condition;
import io.trino.server.mv.shape.Percentiles;
import io.trino.server.mv.shape.Selection;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.StandardTypes;
import io.trino.spi.type.Type;
import io.trino.spi.type.VarcharType;
import io.trino.sql.ir.Array;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.IsNull;

import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;

import static io.trino.metadata.GlobalFunctionCatalog.builtinFunctionName;
import static io.trino.plugin.icebergmv.common.semantics.AggregateTraits.DEFAULT_STANDARD_ERROR;
import static io.trino.plugin.icebergmv.common.semantics.StateFunctions.DIGEST;
import static io.trino.plugin.icebergmv.common.semantics.StateFunctions.DISTINCT_SKETCH;
import static io.trino.server.mv.match.Numbers.beforeDouble;
import static io.trino.server.mv.match.Numbers.withoutLosslessCasts;
import static io.trino.server.mv.match.PartialCounts.orZero;
import static io.trino.spi.function.OperatorType.XX_HASH_64;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.HyperLogLogType.HYPER_LOG_LOG;
import static io.trino.spi.type.VarbinaryType.VARBINARY;

/**
 * Computes the approximate functions from the sketches that a view stores for its groups.
 */
final class PartialSketches
{
    private static final Constant ONE = new Constant(DOUBLE, 1.0);

    private final Planning planning;
    private final StoredParts parts;

    /**
     * @param merge the aggregate function that merges such sketches
     */
    private record Sketch(String merge, Measure measure, List<Condition> rows) {}

    PartialSketches(Planning planning, StoredParts parts)
    {
        this.planning = planning;
        this.parts = parts;
    }

    void offer(AggregateCall call, Expression value)
    {
        if (!call.distinct() && (call.name().equals(DISTINCT_SKETCH) || call.name().equals(DIGEST))) {
            storedBy(call).ifPresent(sketch -> parts.offer(sketch.measure(), sketch.rows(), value));
        }
    }

    private static Optional<Sketch> storedBy(AggregateCall call)
    {
        Selection selection = call.selection();
        Expression first = selection.value();
        if (first.type().equals(VARBINARY)) {
            return first instanceof Cast bytes ? ofUnion(selection.with(bytes.expression()), call.name()) : Optional.empty();
        }
        if (call.name().equals(DIGEST)) {
            return Optional.of(ofDigest(selection, call.arguments().getLast()));
        }
        if (call.arguments().size() == 1) {
            return Optional.of(ofSet(selection));
        }
        return first instanceof Call hash && hash.function().name().equals(builtinFunctionName(XX_HASH_64))
                ? ofDistinctCount(selection.with(hash.arguments().getFirst()), call.arguments().getLast())
                : Optional.empty();
    }

    /**
     * @param aggregate plans a built-in function over a value of each stored row
     */
    Optional<Expression> rollUp(AggregateCall call, BiFunction<String, Expression, Expression> aggregate)
    {
        Function<Sketch, Optional<Expression>> merged = sketch -> parts.find(sketch.measure(), sketch.rows())
                .map(stored -> aggregate.apply(sketch.merge(), stored));
        List<Expression> arguments = call.arguments();
        Selection selection = call.selection();
        return switch (call.name()) {
            case "approx_distinct" -> ofDistinctCount(selection, arguments.size() > 1 ? arguments.getLast() : new Constant(DOUBLE, DEFAULT_STANDARD_ERROR))
                    .flatMap(merged)
                    .map(bytes -> orZero(Numbers.call(planning, "cardinality", List.of(planning.cast(bytes, HYPER_LOG_LOG)))));
            case "approx_set" -> merged.apply(ofSet(selection)).map(bytes -> planning.cast(bytes, call.type()));
            case "tdigest_agg" -> merged.apply(ofDigest(selection, arguments.size() > 1 ? arguments.getLast() : ONE))
                    .map(bytes -> planning.cast(bytes, call.type()));
            case "merge" -> ofUnion(selection, call.type().equals(HYPER_LOG_LOG) ? DISTINCT_SKETCH : DIGEST)
                    .flatMap(merged)
                    .map(bytes -> planning.cast(bytes, call.type()));
            // With a fourth argument, it uses another sketch
            case "approx_percentile" -> Percentiles.of(arguments.getLast())
                    .filter(_ -> arguments.size() <= 3)
                    .flatMap(percentiles -> merged.apply(ofDigest(selection, arguments.size() == 3 ? arguments.get(1) : ONE))
                            .map(digest -> valuesAt(digest, percentiles, call.type())));
            default -> Optional.empty();
        };
    }

    private Expression valuesAt(Expression digest, List<Double> percentiles, Type type)
    {
        Type element = type instanceof ArrayType array ? array.getElementType() : type;
        String function = element.equals(BIGINT) ? StateFunctions.WHOLE_PERCENTILE : StateFunctions.PERCENTILE;
        List<Expression> values = percentiles.stream()
                .map(percentile -> planning.cast(Numbers.call(planning, function, List.of(digest, new Constant(DOUBLE, percentile))), element))
                .toList();
        return type instanceof ArrayType ? new Condition(new IsNull(digest), false).guard(new Array(element, values)) : values.getFirst();
    }

    // A value's hash depends on its type, but not on the length of a varchar
    private static Optional<Sketch> ofDistinctCount(Selection selection, Expression standardError)
    {
        Selection lifted = selection.lifted();
        Expression value = lifted.value().type() instanceof VarcharType ? withoutLosslessCasts(lifted.value()) : lifted.value();
        // Trino counts booleans exactly whatever the error is
        if (!(standardError instanceof Constant(_, Double error)) || (value.type().equals(BOOLEAN) && error != DEFAULT_STANDARD_ERROR)) {
            return Optional.empty();
        }
        return Optional.of(new Sketch(DISTINCT_SKETCH, new Measure("hashes within " + error, value), lifted.rows()));
    }

    private static Sketch ofSet(Selection selection)
    {
        Selection lifted = selection.lifted();
        return new Sketch(DISTINCT_SKETCH, new Measure("set of " + lifted.value().type().getBaseName(), withoutLosslessCasts(lifted.value())), lifted.rows());
    }

    private static Sketch ofDigest(Selection selection, Expression weight)
    {
        Selection lifted = selection.lifted();
        return new Sketch(DIGEST, new Measure("digest", List.of(beforeDouble(lifted.value()), beforeDouble(weight))), lifted.rows());
    }

    private static Optional<Sketch> ofUnion(Selection selection, String merge)
    {
        String type = selection.value().type().getBaseName();
        return Optional.of(new Sketch(merge, new Measure("union by " + merge, selection.value()), selection.rows()))
                .filter(_ -> type.equalsIgnoreCase(merge.equals(DIGEST) ? StandardTypes.TDIGEST : StandardTypes.HYPER_LOG_LOG));
    }
}
