package io.trino.server.mv.match;

import io.trino.plugin.icebergmv.common.semantics.AggregateTraits.Split;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.expression.Facts;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.expression.RisingValues;
import io.trino.server.mv.expression.Translator;
import io.trino.server.mv.match.StoredParts.Measure;
import io.trino.server.mv.shape.AggregateCall;
import io.trino.server.mv.shape.Selection;
import io.trino.spi.type.Type;
import io.trino.sql.ir.Coalesce;
import io.trino.sql.ir.Expression;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.equalMeansIdentical;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.hasParts;
import static io.trino.server.mv.match.Numbers.withoutLosslessCasts;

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
    private final StoredParts parts;
    private final PartialCounts counts;
    private final PartialSums sums;
    private final PartialSketches sketches;
    private final DistinctValues values;

    PartialAggregates(Planning planning, Facts facts, Translator translator, boolean groupMayBeEmpty)
    {
        this.planning = planning;
        this.facts = facts;
        this.translator = translator;
        this.groupMayBeEmpty = groupMayBeEmpty;
        this.parts = new StoredParts(planning, facts, this::uniform);
        this.counts = new PartialCounts(planning, parts, groupMayBeEmpty);
        this.sums = new PartialSums(planning, parts, counts, this::uniform);
        this.sketches = new PartialSketches(planning, parts);
        this.values = new DistinctValues(planning, facts, translator, parts);
    }

    void offer(AggregateCall call, Expression value)
    {
        aggregates.putIfAbsent(facts.printer().print(call.term()), value);
        counts.offer(call, value);
        sums.offer(call, value);
        sketches.offer(call, value);
        values.offer(call, value);
        if (call.traits().isIdempotent() && call.ordering().isEmpty()) {
            Selection lifted = call.selection().lifted();
            parts.offer(extremeOf(call, lifted), lifted.rows(), value);
        }
    }

    StoredParts parts()
    {
        return parts;
    }

    PartialCounts counts()
    {
        return counts;
    }

    PartialSums sums()
    {
        return sums;
    }

    PartialSketches sketches()
    {
        return sketches;
    }

    DistinctValues values()
    {
        return values;
    }

    /**
     * The very same aggregate of the group.
     */
    Optional<Expression> stored(AggregateCall call)
    {
        return Optional.ofNullable(aggregates.get(facts.printer().print(call.term())));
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

    /**
     * For a function such as min, of which the result is the result over the groups' results.
     */
    Optional<Expression> extreme(AggregateCall call, Selection selection)
    {
        Selection lifted = selection.lifted();
        Expression argument = selection.value();
        return parts.find(extremeOf(call, lifted), lifted.rows())
                .map(value -> planning.cast(value, argument.type()))
                .or(() -> uniform(argument)
                        .or(() -> KeyedCase.of(planning, argument, this::uniform, branch -> extreme(call, new Selection(branch, List.of()))))
                        .flatMap(value -> parts.onlyIn(selection.rows(), value)))
                .or(() -> extremeOfBranches(call, selection))
                .or(() -> extremeOfOperand(call, lifted));
    }

    private Optional<Expression> extremeOfOperand(AggregateCall call, Selection selection)
    {
        return RisingValues.operandOf(selection.value(), planning.session().getTimeZoneKey())
                .filter(_ -> call.traits().takesExtremes())
                .flatMap(operand -> extreme(call, selection.with(operand))
                        .map(extreme -> Expressions.replace(selection.value(), part -> Optional.of(extreme).filter(_ -> part.equals(operand)))));
    }

    private Optional<Expression> extremeOfBranches(AggregateCall call, Selection selection)
    {
        Split split = call.traits().split();
        Type type = selection.value().type();
        if (split == Split.ITSELF || !equalMeansIdentical(type) || hasParts(type)) {
            return Optional.empty();
        }
        List<Expression> extremes = new ArrayList<>();
        for (Selection branch : selection.branches()) {
            Optional<Expression> extreme = parts.find(extremeOf(call, branch), branch.rows())
                    .map(value -> planning.cast(value, type))
                    .or(() -> uniform(branch.value()).flatMap(value -> counts.ifAnyValue(branch, value)));
            if (extreme.isEmpty()) {
                return Optional.empty();
            }
            extremes.add(extreme.get());
        }
        if (extremes.size() <= 1) {
            return extremes.stream().findFirst();
        }
        // These functions give NULL for any NULL, so another branch's value stands in for one
        Expression any = new Coalesce(extremes);
        List<Expression> operands = extremes.stream().<Expression>map(extreme -> new Coalesce(extreme, any)).toList();
        return Optional.of(Numbers.call(planning, split == Split.MINIMUM ? "least" : "greatest", operands));
    }

    private static Measure extremeOf(AggregateCall call, Selection selection)
    {
        Split split = call.traits().split();
        return new Measure(split == Split.ITSELF ? call.name() : split.name(), withoutLosslessCasts(selection.value()));
    }
}
