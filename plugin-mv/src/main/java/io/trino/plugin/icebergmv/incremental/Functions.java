package io.trino.plugin.icebergmv.incremental;

import com.google.common.collect.ImmutableSet;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.SortKey;
import io.trino.plugin.icebergmv.incremental.Stability.Level;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.Type;

import java.util.Set;

import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.SmallintType.SMALLINT;
import static io.trino.spi.type.TinyintType.TINYINT;

/**
 * Which aggregate and window functions give one result whatever the order of their input. Any that is not named here is taken not to.
 */
final class Functions
{
    static final int NARROW_DIGITS = 28;

    private static final Set<String> COUNTING = ImmutableSet.of("count", "count_if", "rank", "dense_rank", "percent_rank", "cume_dist");
    private static final Set<String> COMMUTATIVE = ImmutableSet.of("bool_and", "bool_or", "every", "bitwise_and_agg", "bitwise_or_agg", "bitwise_xor_agg");
    private static final Set<Type> SMALL_INTEGERS = ImmutableSet.of(TINYINT, SMALLINT, INTEGER);

    private Functions() {}

    static boolean isInteger(Type type)
    {
        return type.equals(BIGINT) || SMALL_INTEGERS.contains(type);
    }

    static boolean sumsExactly(Type type)
    {
        return isInteger(type) || type instanceof DecimalType;
    }

    /**
     * Whether the function itself can raise an error, for fewer than some billions of rows.
     */
    static boolean canFail(Call call)
    {
        return switch (call.function()) {
            case "sum" -> call.arguments().stream().map(Scalar::type).anyMatch(type -> type.equals(BIGINT) || isWideDecimal(type));
            case "avg", "row_number" -> false;
            case "min", "max" -> call.arguments().size() > 1 || !call.arguments().getFirst().type().getTypeParameters().isEmpty();
            default -> !COUNTING.contains(call.function()) && !COMMUTATIVE.contains(call.function());
        };
    }

    /**
     * Whether a sum of ten billion such values can overflow.
     */
    static boolean isWideDecimal(Type type)
    {
        return type instanceof DecimalType decimal && decimal.getPrecision() > NARROW_DIGITS;
    }

    static Level level(Call call, Stability input)
    {
        if (!input.rowsRepeat() || !input.areStable(call.scalars())) {
            return Level.UNSTABLE;
        }
        if (COUNTING.contains(call.function()) || COMMUTATIVE.contains(call.function())) {
            return Level.EXACT;
        }
        if (call.arguments().isEmpty()) {
            return Level.UNSTABLE;
        }
        Scalar argument = call.arguments().getFirst();
        return switch (call.function()) {
            case "min", "max" -> input.representative(argument);
            case "sum" -> sumsExactly(argument.type()) ? Level.EXACT : Level.UNSTABLE;
            // Trino adds integers up as doubles, which only the small ones survive
            case "avg" -> SMALL_INTEGERS.contains(argument.type()) || argument.type() instanceof DecimalType ? Level.EXACT : Level.UNSTABLE;
            case "array_agg", "listagg" -> SortKey.values(call.order()).contains(argument) ? input.representative(argument) : Level.UNSTABLE;
            default -> Level.UNSTABLE;
        };
    }
}
