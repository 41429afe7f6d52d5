package io.trino.server.mv.screen;

import io.airlift.slice.Slice;
import io.trino.plugin.icebergmv.common.semantics.AggregateTraits.Split;
import io.trino.server.mv.shape.AggregateCall;
import io.trino.spi.type.CharType;
import io.trino.spi.type.Type;
import io.trino.spi.type.VarcharType;
import io.trino.sql.ir.Coalesce;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.IrExpressions.Comparison;
import io.trino.sql.ir.IrUtils;
import io.trino.sql.ir.Match;
import io.trino.sql.ir.Reference;
import io.trino.sql.planner.Symbol;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.metadata.GlobalFunctionCatalog.builtinFunctionName;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isExactNumber;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isFloat;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.spi.function.OperatorType.ADD;
import static io.trino.spi.function.OperatorType.DIVIDE;
import static io.trino.spi.function.OperatorType.MODULO;
import static io.trino.spi.function.OperatorType.MULTIPLY;
import static io.trino.spi.function.OperatorType.SUBTRACT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.sql.ir.IrExpressions.matchComparison;

/**
 * An aggregate, by what all of its spellings have in common.
 */
record Measure(AggregateCall call, Set<Symbol> columns, Set<Object> constants, Kind kind)
{
    private static final Set<String> ARITHMETIC = Stream.of(ADD, SUBTRACT, MULTIPLY, DIVIDE, MODULO)
            .map(operator -> builtinFunctionName(operator).functionName())
            .collect(toImmutableSet());
    // Spellings bring these in, as in sum(CASE WHEN a THEN 1 ELSE 0 END)
    private static final Set<Object> NEUTRAL = Set.of(0.0f, 1.0f);

    enum Kind
    {
        ADDITIVE,
        EXTREME,
        /**
         * It could stand in for any other, and even for a filter or a key on its columns, as a conditional or a distinct aggregate might.
         * A key is of this kind too.
         */
        OTHER,
    }

    static Measure of(AggregateCall call)
    {
        // Further arguments, such as a percentile, need not be the query's
        List<Expression> values = Stream.concat(call.arguments().stream().limit(1), call.filter().stream()).toList();
        boolean isConditional = values.stream()
                .flatMap(IrUtils::preOrder)
                .anyMatch(part -> part.type().equals(BOOLEAN) || part instanceof Coalesce || part instanceof Match);
        Kind kind = isConditional || call.distinct() ? Kind.OTHER : kindOf(call.traits().split());
        return new Measure(call, symbols(call.term()), constantsIn(values), kind);
    }

    /**
     * Those that the values compute with or compare a column to. The values are of no use to a query that lacks one.
     */
    static Set<Object> constantsIn(List<Expression> values)
    {
        return values.stream()
                .flatMap(IrUtils::preOrder)
                .filter(Measure::isArithmeticOrEquality)
                .flatMap(part -> part.children().stream())
                .flatMap(operand -> valueOf(operand).stream())
                .filter(value -> !NEUTRAL.contains(value))
                .collect(toImmutableSet());
    }

    /**
     * The same for a number of any type, with or without its sign. Empty for a value that is neither a number nor text.
     */
    static Optional<Object> valueOf(Expression expression)
    {
        if (!(expression instanceof Constant(Type type, Object value)) || value == null) {
            return Optional.empty();
        }
        if (type instanceof VarcharType || type instanceof CharType) {
            return Optional.of(((Slice) value).toStringUtf8().stripTrailing());
        }
        if (!isExactNumber(type) && !isFloat(type)) {
            return Optional.empty();
        }
        return Optional.of(Math.abs(Float.parseFloat(String.valueOf(type.getObjectValue(((Constant) expression).getValueAsBlock(), 0)))));
    }

    // The state behind any aggregate can include a count of its values
    boolean mayFollowFrom(Kind stored)
    {
        return kind == stored || kind == Kind.OTHER || stored == Kind.OTHER || call.traits().split() == Split.COUNT;
    }

    private static Kind kindOf(Split split)
    {
        return switch (split) {
            case COUNT, SUM, AVERAGE -> Kind.ADDITIVE;
            case MINIMUM, MAXIMUM -> Kind.EXTREME;
            default -> Kind.OTHER;
        };
    }

    // An equality on an expression, such as a year, has other spellings with other constants
    private static boolean isArithmeticOrEquality(Expression part)
    {
        return ARITHMETIC.contains(builtinName(part)) ||
                (matchComparison(part) instanceof Comparison.Equal && part.children().stream().anyMatch(Reference.class::isInstance));
    }
}
