package io.trino.server.mv.match;

import com.google.common.collect.ImmutableList;
import io.trino.server.mv.expression.Expressions.TooLargeException;
import io.trino.sql.ir.Expression;

import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

import static com.google.common.collect.Iterables.concat;

/**
 * What the plan above a node does with the node's rows.
 *
 * @param filters over the node's outputs. They stay where they are, so a row that fails one may be left out
 * @param order whether the order of the rows can show in the result
 * @param duplicates whether it can show how often a row occurs
 * @param everyRow whether nothing but those filters could spare Trino from computing a row
 */
public record Demand(List<Expression> filters, boolean order, boolean duplicates, boolean everyRow)
{
    static final Demand EVERYTHING = new Demand(List.of(), true, true, true);

    Demand where(List<Expression> moreFilters)
    {
        return new Demand(ImmutableList.copyOf(concat(moreFilters, filters)), order, duplicates, everyRow);
    }

    Demand resolve(UnaryOperator<Expression> substitution)
    {
        try {
            return new Demand(filters.stream().map(substitution).toList(), order, duplicates, everyRow);
        }
        catch (TooLargeException _) {
            return keeping(_ -> false);
        }
    }

    Demand keeping(Predicate<Expression> isKept)
    {
        List<Expression> kept = filters.stream().filter(isKept).toList();
        return new Demand(kept, order, duplicates, everyRow && kept.size() == filters.size());
    }

    Demand withOrder(boolean shows)
    {
        return new Demand(filters, shows, duplicates, everyRow);
    }

    Demand withDuplicates(boolean show)
    {
        return new Demand(filters, order, show, everyRow);
    }

    Demand ofSomeRows()
    {
        return new Demand(filters, order, duplicates, false);
    }
}
