package io.trino.server.mv.shape;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import io.trino.metadata.ResolvedFunction;
import io.trino.plugin.icebergmv.common.semantics.AggregateTraits;
import io.trino.plugin.icebergmv.common.semantics.AggregateTraits.Split;
import io.trino.plugin.icebergmv.common.semantics.StateFunctions;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.shape.PlanBlock.SortKey;
import io.trino.spi.type.Type;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.IsNull;
import io.trino.sql.ir.Logical;
import io.trino.sql.planner.plan.AggregationNode.Aggregation;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.collect.Iterables.concat;
import static io.trino.metadata.GlobalFunctionCatalog.builtinFunctionName;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isExactNumber;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isFloat;
import static io.trino.server.mv.expression.CanonicalPrinter.functionName;
import static io.trino.server.mv.expression.Expressions.aggregateTraits;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Simplifier.simplify;
import static io.trino.spi.function.OperatorType.MULTIPLY;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.sql.ir.Booleans.TRUE;
import static io.trino.sql.ir.Logical.Operator.AND;

/**
 * @param name the function's name as it is the same in every query
 */
public record AggregateCall(
        String name,
        ResolvedFunction function,
        List<Expression> arguments,
        boolean distinct,
        Optional<Expression> filter,
        List<SortKey> ordering)
{
    private static final Constant ONE = new Constant(DOUBLE, 1.0);
    private static final Map<String, String> ALIASES = Map.of("arbitrary", "any_value", "every", "bool_and", "stddev_samp", "stddev", "var_samp", "variance");

    public static AggregateCall of(Planning planning, Aggregation aggregation, PlanBlock input)
    {
        checkArgument(aggregation.getMask().isEmpty(), "An initial plan has no masks");
        ResolvedFunction function = aggregation.getResolvedFunction();
        List<Expression> arguments = aggregation.getArguments().stream()
                .map(argument -> withoutFactorOfOne(simplify(planning, input.resolve(argument))))
                .toList();
        Optional<Expression> filter = aggregation.getFilter().map(input::resolve);
        boolean distinct = aggregation.isDistinct() && !aggregateTraits(function).isIdempotent();
        List<SortKey> ordering = aggregation.getOrderingScheme().map(input::resolve).orElse(List.of());
        if (builtinName(function).equals("count") && !distinct) {
            return builtin(planning, "count", arguments, filter);
        }
        return new AggregateCall(functionName(planning, function), function, arguments, distinct, filter, ordering);
    }

    public static AggregateCall builtin(Planning planning, String name, List<Expression> arguments, Optional<Expression> filter)
    {
        List<Expression> operands = name.equals("count") ? arguments.stream().flatMap(argument -> counted(argument).stream()).toList() : arguments;
        return new AggregateCall(name, planning.function(name, operands), operands, false, filter, List.of());
    }

    // That is a common way to write a cast to double
    private static Expression withoutFactorOfOne(Expression argument)
    {
        if (argument instanceof Call call && call.type().equals(DOUBLE) && call.function().name().equals(builtinFunctionName(MULTIPLY))
                && call.arguments().contains(ONE)) {
            return call.arguments().getFirst().equals(ONE) ? call.arguments().getLast() : call.arguments().getFirst();
        }
        return argument;
    }

    // A count asks only whether its argument is NULL
    private static Optional<Expression> counted(Expression argument)
    {
        return switch (argument) {
            case Constant constant when constant.value() != null -> Optional.empty();
            case Cast cast when isNumber(cast.type()) && isNumber(cast.expression().type()) -> counted(cast.expression());
            default -> Optional.of(argument);
        };
    }

    private static boolean isNumber(Type type)
    {
        return isExactNumber(type) || isFloat(type);
    }

    public AggregateTraits traits()
    {
        return aggregateTraits(function);
    }

    boolean isStoredValue()
    {
        return name.equals(StateFunctions.EACH_VALUE);
    }

    public Type type()
    {
        return function.signature().getReturnType();
    }

    public AggregateCall map(UnaryOperator<Expression> mapping)
    {
        return new AggregateCall(
                name,
                function,
                arguments.stream().map(mapping).toList(),
                distinct,
                filter.map(mapping),
                ordering.stream().map(key -> key.map(mapping)).toList());
    }

    /**
     * All that it reads of a row.
     */
    public List<Expression> inputs()
    {
        return ImmutableList.copyOf(concat(arguments, filter.stream().toList(), Lists.transform(ordering, SortKey::value)));
    }

    /**
     * The first argument, on the rows that pass the filter.
     */
    public Selection selection()
    {
        return new Selection(arguments.isEmpty() ? TRUE : arguments.getFirst(), Condition.of(filter));
    }

    /**
     * The rows that it counts, if it is a count in any spelling.
     */
    public Optional<List<Condition>> countedRows()
    {
        return switch (distinct ? Split.NONE : traits().split()) {
            case COUNT -> Optional.of(selection().lifted().counted());
            case COUNT_IF -> Optional.of(selection().where(Condition.of(arguments.getFirst(), true)).rows());
            default -> Optional.empty();
        };
    }

    /**
     * Whether it leaves out a row on which these values are NULL.
     */
    public boolean skipsRowWith(Predicate<Expression> isNull)
    {
        List<Condition> rows = countedRows().orElseGet(() -> traits().skipsNullValues() ? selection().lifted().counted() : Condition.of(filter));
        return rows.stream().anyMatch(condition -> condition.isTrue()
                ? isNull.test(condition.tested())
                : condition.tested() instanceof IsNull(Expression value) && isNull.test(value));
    }

    /**
     * The same for calls that give the same on any rows.
     */
    public Expression term()
    {
        Optional<List<Condition>> counted = countedRows();
        if (counted.isPresent()) {
            return countTerm(counted.get());
        }
        // Stored values keep their spelling, by which they are paired with the column that marks their rows
        if (!traits().skipsNullValues() || !ordering.isEmpty() || isStoredValue()) {
            return term(name, arguments, Condition.reduce(Condition.of(filter), List.of()));
        }
        Selection selection = selection().lifted();
        List<Expression> lifted = ImmutableList.copyOf(concat(List.of(selection.value()), arguments.subList(1, arguments.size())));
        return term(ALIASES.getOrDefault(name, name), lifted, Condition.reduce(selection.rows(), List.of(selection.value())));
    }

    /**
     * The same for calls that give the same on one row or more, as a sum of ones and zeros and a count do.
     */
    public Expression termInGroup()
    {
        if (traits().split() != Split.SUM || distinct || filter.isPresent() || !type().equals(BIGINT) || !Condition.isNeverNull(arguments.getFirst())) {
            return term();
        }
        return selection().onlyAddend().filter(addend -> addend.is(1)).map(ones -> countTerm(ones.rows())).orElseGet(this::term);
    }

    private static Expression countTerm(List<Condition> rows)
    {
        return Expressions.term("count", BIGINT, List.of(termOf(Condition.reduce(rows, List.of()))));
    }

    private Expression term(String functionName, List<Expression> values, List<Condition> rows)
    {
        return Expressions.term(
                "aggregate " + functionName + (distinct ? " distinct" : ""),
                type(),
                List.of(Expressions.term("arguments", values), termOf(rows), SortKey.term(ordering)));
    }

    // The terms of a conjunction are printed in no order
    private static Expression termOf(List<Condition> rows)
    {
        return rows.isEmpty() ? TRUE : new Logical(AND, ImmutableList.copyOf(concat(List.of(TRUE), Lists.transform(rows, Condition::term))));
    }
}
