package io.trino.server.mv.match;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.common.semantics.AggregateTraits.Split;
import io.trino.plugin.icebergmv.common.semantics.StateFunctions;
import io.trino.server.mv.expression.Facts;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.expression.Translator;
import io.trino.server.mv.shape.AggregateCall;
import io.trino.spi.type.Int128;
import io.trino.spi.type.Type;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Case;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.IsNull;
import io.trino.sql.ir.WhenClause;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isExactNumber;
import static io.trino.server.mv.expression.Expressions.term;
import static io.trino.server.mv.expression.Simplifier.simplify;
import static io.trino.server.mv.match.Numbers.exactFactors;
import static io.trino.server.mv.match.Numbers.withoutWidening;
import static io.trino.spi.function.OperatorType.LESS_THAN;
import static io.trino.spi.function.OperatorType.MULTIPLY;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.NumberType.NUMBER;
import static io.trino.spi.type.RealType.REAL;
import static io.trino.sql.ir.IrExpressions.constantNull;
import static io.trino.sql.ir.IrExpressions.ifExpression;

/**
 * What each of a view's groups contributes to an aggregate of the query, as an expression over the stored row.
 */
final class PartialAggregates
{
    private final Planning planning;
    private final Facts facts;
    private final Translator translator;
    private final boolean groupMayBeEmpty;
    private final Map<String, Expression> aggregates = new HashMap<>();
    private final Map<String, Expression> sums = new HashMap<>();
    private final Map<String, Expression> exactFloatSums = new HashMap<>();

    PartialAggregates(Planning planning, Facts facts, Translator translator, boolean groupMayBeEmpty)
    {
        this.planning = planning;
        this.facts = facts;
        this.translator = translator;
        this.groupMayBeEmpty = groupMayBeEmpty;
    }

    void offer(AggregateCall call, Expression value)
    {
        aggregates.putIfAbsent(facts.printer().print(withoutNeedlessArgument(call).term()), value);
        // Trino sums reals as doubles and rounds once, so rounded parts do not add up to its result
        if (call.traits().split() == Split.SUM && !call.distinct() && !call.type().equals(REAL)) {
            sums.putIfAbsent(sumKey(call.arguments().getFirst(), call.filter()), value);
        }
        if (call.traits().isExactFloatSum() && !call.distinct()) {
            exactFloatSums.putIfAbsent(sumKey(call.arguments().getFirst(), call.filter()), value);
        }
    }

    /**
     * The very same aggregate of the group.
     */
    Optional<Expression> stored(AggregateCall call)
    {
        return Optional.ofNullable(aggregates.get(facts.printer().print(withoutNeedlessArgument(call).term())));
    }

    /**
     * The value that the expression has on every row of the group.
     */
    Optional<Expression> uniform(Expression value)
    {
        return groupMayBeEmpty ? Optional.empty() : translator.translate(value);
    }

    boolean isIdenticalInGroup(Expression value)
    {
        return uniform(value).filter(translator::isIdentical).isPresent();
    }

    Optional<Expression> count(List<Expression> arguments, Optional<Expression> filter)
    {
        AggregateCall call = AggregateCall.builtin(planning, "count", arguments, filter);
        Optional<Expression> stored = stored(call);
        if (stored.isPresent()) {
            return stored;
        }
        if (filter.isEmpty()) {
            return call.arguments().stream().findFirst().flatMap(this::countByKeys);
        }
        Optional<Expression> storedCountIf = call.arguments().isEmpty()
                ? stored(AggregateCall.builtin(planning, "count_if", List.of(filter.get()), Optional.empty()))
                : Optional.empty();
        return storedCountIf.or(() -> filtered(filter.get(), count(arguments, Optional.empty())));
    }

    /**
     * @param type exact for the sum of the argument. Where a key is multiplied, which can pass even the widest decimal, the result is a {@code number}
     */
    Optional<Expression> sum(Expression argument, Optional<Expression> filter, Type type)
    {
        return Optional.ofNullable(sums.get(sumKey(argument, filter)))
                .or(() -> roundedSum(argument, filter))
                .map(sum -> planning.cast(sum, type))
                .or(() -> filter.isPresent() ? filtered(filter.get(), sum(argument, Optional.empty(), type)) : sumByKeys(argument, type));
    }

    /**
     * For a function such as min, of which the result is the result over the groups' results.
     */
    Optional<Expression> extreme(AggregateCall call, Expression argument, Optional<Expression> filter)
    {
        return stored(new AggregateCall(call.name(), call.function(), List.of(argument), false, filter, List.of()))
                .or(() -> filter.isPresent()
                        ? filtered(filter.get(), extreme(call, argument, Optional.empty()))
                        : uniform(argument).or(() -> byCase(argument, branch -> extreme(call, branch, Optional.empty()))));
    }

    private Optional<Expression> roundedSum(Expression argument, Optional<Expression> filter)
    {
        return Optional.ofNullable(exactFloatSums.get(sumKey(argument, filter))).flatMap(exact -> count(List.of(argument), filter).map(count -> ifExpression(
                planning.operator(LESS_THAN, new Constant(BIGINT, 0L), count),
                new Call(planning.function(StateFunctions.ROUND_SUM, List.of(exact)), List.of(exact)))));
    }

    private Optional<Expression> countByKeys(Expression argument)
    {
        if (argument instanceof Constant) {
            return Optional.of(constantNull(BIGINT));
        }
        return uniform(new IsNull(argument))
                .flatMap(isNull -> rowCount().map(rows -> ifExpression(isNull, constantNull(BIGINT), rows)))
                .or(() -> byCase(argument, branch -> count(List.of(branch), Optional.empty())));
    }

    private Optional<Expression> sumByKeys(Expression argument, Type type)
    {
        if (argument instanceof Constant(_, Object value) && (value == null || value.equals(0L) || value.equals(0.0) || value.equals(Int128.ZERO))) {
            return uniform(argument).map(constant -> planning.cast(constant, type));
        }
        return uniform(argument)
                .flatMap(value -> rowCount().flatMap(rows -> times(value, rows, type)))
                .or(() -> exactFactors(argument).flatMap(factors -> scaledSum(factors.getFirst(), factors.getLast(), type)
                        .or(() -> scaledSum(factors.getLast(), factors.getFirst(), type))))
                .or(() -> byCase(argument, branch -> sum(branch, Optional.empty(), type)));
    }

    private Optional<Expression> scaledSum(Expression varying, Expression factor, Type type)
    {
        return uniform(factor).flatMap(value -> Optional.ofNullable(sums.get(sumKey(varying, Optional.empty()))).flatMap(sum -> times(value, sum, type)));
    }

    // A floating-point product is not rounded as the sum of copies is
    private Optional<Expression> times(Expression left, Expression right, Type type)
    {
        if (!isExactNumber(type) && !type.equals(NUMBER)) {
            return Optional.empty();
        }
        Type exact = type.equals(BIGINT) ? BIGINT : NUMBER;
        return Optional.of(planning.operator(MULTIPLY, planning.cast(left, exact), planning.cast(right, exact)));
    }

    private Optional<Expression> rowCount()
    {
        return count(List.of(), Optional.empty());
    }

    private Optional<Expression> filtered(Expression filter, Optional<Expression> partial)
    {
        return uniform(filter).flatMap(condition -> partial.map(value -> ifExpression(condition, value)));
    }

    // Where the keys decide the branch, a whole group takes the same one
    private Optional<Expression> byCase(Expression argument, Function<Expression, Optional<Expression>> partial)
    {
        if (!(withoutWidening(argument) instanceof Case(List<WhenClause> clauses, Expression otherwise))) {
            return Optional.empty();
        }
        Function<Expression, Optional<Expression>> branch = value -> partial.apply(simplify(planning, planning.cast(value, argument.type())));
        ImmutableList.Builder<WhenClause> partials = ImmutableList.builder();
        for (WhenClause clause : clauses) {
            Optional<WhenClause> translated = uniform(clause.getOperand())
                    .flatMap(condition -> branch.apply(clause.getResult()).map(result -> new WhenClause(condition, result)));
            if (translated.isEmpty()) {
                return Optional.empty();
            }
            partials.add(translated.get());
        }
        return branch.apply(otherwise).map(value -> caseOf(partials.build(), value));
    }

    // If one branch is a number, so must the others be
    private Expression caseOf(List<WhenClause> clauses, Expression otherwise)
    {
        Type type = clauses.stream().anyMatch(clause -> clause.getResult().type().equals(NUMBER)) ? NUMBER : otherwise.type();
        List<WhenClause> sameType = clauses.stream()
                .map(clause -> new WhenClause(clause.getOperand(), planning.cast(clause.getResult(), type)))
                .toList();
        return new Case(sameType, planning.cast(otherwise, type));
    }

    private String sumKey(Expression argument, Optional<Expression> filter)
    {
        return facts.printer().print(term("sum", List.of(withoutWidening(argument), term("filter", filter.stream().toList()))));
    }

    private AggregateCall withoutNeedlessArgument(AggregateCall call)
    {
        boolean countsRows = call.traits().split() == Split.COUNT && !call.distinct() && call.arguments().stream().allMatch(facts::isNonNull);
        return countsRows ? AggregateCall.builtin(planning, "count", List.of(), call.filter()) : call;
    }
}
