package io.trino.server.mv.match;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.trino.server.mv.expression.CanonicalPrinter;
import io.trino.server.mv.expression.Facts;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.shape.Condition;
import io.trino.sql.ir.Expression;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.server.mv.expression.Failures.canFail;
import static java.util.Comparator.comparingInt;

/**
 * A view's aggregates, by what they measure and on which rows. One serves for fewer rows where the group's keys tell whether it has those.
 */
final class StoredParts
{
    private final Planning planning;
    private final Facts facts;
    private final Function<Expression, Optional<Expression>> uniform;
    private final ListMultimap<String, Part> parts = ArrayListMultimap.create();

    private record Part(Set<String> rows, Expression value) {}

    /**
     * @param operands where one of them is NULL, the row makes no difference
     */
    record Measure(String kind, List<Expression> operands)
    {
        static final Measure ROWS = new Measure("rows", List.of());

        Measure(String kind, Expression operand)
        {
            this(kind, List.of(operand));
        }
    }

    /**
     * @param uniform gives the value that an expression has on every row of a group
     */
    StoredParts(Planning planning, Facts facts, Function<Expression, Optional<Expression>> uniform)
    {
        this.planning = planning;
        this.facts = facts;
        this.uniform = uniform;
    }

    void offer(Measure measure, List<Condition> rows, Expression value)
    {
        parts.put(print(measure), new Part(reduce(rows, measure.operands()).stream().map(this::print).collect(toImmutableSet()), value));
    }

    /**
     * NULL for a group whose keys rule out the rows.
     */
    Optional<Expression> find(Measure measure, List<Condition> rows)
    {
        List<Part> stored = parts.get(print(measure));
        List<Condition> wanted = stored.isEmpty() ? List.of() : reduce(rows, measure.operands());
        return stored.stream()
                .sorted(comparingInt(part -> -part.rows().size()))
                .flatMap(part -> narrow(part.rows(), wanted, part.value()).stream())
                .findFirst();
    }

    /**
     * The value where the keys pass the conditions, if they decide all of them.
     */
    Optional<Expression> onlyIn(List<Condition> rows, Expression value)
    {
        return narrow(Set.of(), reduce(rows, List.of()), value);
    }

    /**
     * @param applied the conditions that the value already has
     */
    private Optional<Expression> narrow(Set<String> applied, List<Condition> wanted, Expression value)
    {
        if (!wanted.stream().map(this::print).toList().containsAll(applied)) {
            return Optional.empty();
        }
        Expression guarded = value;
        boolean guardsFailure = false;
        for (Condition condition : wanted.reversed()) {
            if (applied.contains(print(condition))) {
                // The keys alone do not tell whether the query would have come to a later condition
                if (guardsFailure) {
                    return Optional.empty();
                }
                continue;
            }
            Optional<Expression> tested = uniform.apply(condition.tested());
            if (tested.isEmpty()) {
                return Optional.empty();
            }
            guarded = condition.testing(tested.get()).guard(guarded);
            guardsFailure |= canFail(planning.plannerContext(), tested.get());
        }
        return Optional.of(guarded);
    }

    List<Condition> reduce(List<Condition> rows, List<Expression> nonNullValues)
    {
        return Condition.reduce(rows, nonNullValues).stream().filter(condition -> !condition.followsFrom(facts)).toList();
    }

    String print(Condition condition)
    {
        return facts.printer().print(condition.term());
    }

    private String print(Measure measure)
    {
        return CanonicalPrinter.compose(measure.kind(), facts.printer().print(measure.operands()));
    }
}
