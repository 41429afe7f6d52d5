package io.trino.server.mv.shape;

import io.trino.metadata.ResolvedFunction;
import io.trino.plugin.icebergmv.common.semantics.AggregateTraits;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.shape.PlanBlock.SortKey;
import io.trino.spi.type.Type;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.plan.AggregationNode.Aggregation;

import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

import static com.google.common.base.Preconditions.checkArgument;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isExactNumber;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isFloat;
import static io.trino.server.mv.expression.CanonicalPrinter.functionName;
import static io.trino.server.mv.expression.Expressions.aggregateTraits;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Simplifier.simplify;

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
    public static AggregateCall of(Planning planning, Aggregation aggregation, PlanBlock input)
    {
        checkArgument(aggregation.getMask().isEmpty(), "An initial plan has no masks");
        ResolvedFunction function = aggregation.getResolvedFunction();
        List<Expression> arguments = aggregation.getArguments().stream().map(argument -> simplify(planning, input.resolve(argument))).toList();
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

    public Expression term()
    {
        return Expressions.term(
                "aggregate " + name + (distinct ? " distinct" : ""),
                type(),
                List.of(Expressions.term("arguments", arguments), Expressions.term("filter", filter.stream().toList()), SortKey.term(ordering)));
    }
}
