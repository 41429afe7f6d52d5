package io.trino.server.mv.match;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Sets;
import io.trino.server.mv.expression.Expressions.TooLargeException;
import io.trino.sql.ir.Expression;

import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

import static com.google.common.collect.Iterables.concat;

/**
 * What the plan above a node needs of the node's rows.
 *
 * @param filters over the node's outputs. They stay where they are, so a row that fails one may be left out
 */
public record RequiredProperties(List<Expression> filters, Set<Property> properties)
{
    static final RequiredProperties EVERYTHING = new RequiredProperties(List.of(), Set.of(Property.values()));

    enum Property
    {
        /**
         * The order of the rows can show in the result.
         */
        ORDER,
        /**
         * It can show how often a row occurs.
         */
        DUPLICATES,
        /**
         * Nothing but the filters could spare Trino from computing a row.
         */
        EVERY_ROW,
    }

    boolean order()
    {
        return properties.contains(Property.ORDER);
    }

    boolean duplicates()
    {
        return properties.contains(Property.DUPLICATES);
    }

    public boolean everyRow()
    {
        return properties.contains(Property.EVERY_ROW);
    }

    RequiredProperties where(List<Expression> moreFilters)
    {
        return new RequiredProperties(ImmutableList.copyOf(concat(moreFilters, filters)), properties);
    }

    RequiredProperties resolve(UnaryOperator<Expression> substitution)
    {
        try {
            return new RequiredProperties(filters.stream().map(substitution).toList(), properties);
        }
        catch (TooLargeException _) {
            return keeping(_ -> false);
        }
    }

    RequiredProperties keeping(Predicate<Expression> isKept)
    {
        List<Expression> kept = filters.stream().filter(isKept).toList();
        return kept.size() == filters.size() ? this : new RequiredProperties(kept, properties).ofSomeRows();
    }

    RequiredProperties withOrder(boolean shows)
    {
        return with(Property.ORDER, shows);
    }

    RequiredProperties withDuplicates(boolean show)
    {
        return with(Property.DUPLICATES, show);
    }

    RequiredProperties ofSomeRows()
    {
        return with(Property.EVERY_ROW, false);
    }

    private RequiredProperties with(Property property, boolean isRequired)
    {
        Set<Property> changed = isRequired ? Sets.union(properties, Set.of(property)) : Sets.difference(properties, Set.of(property));
        return new RequiredProperties(filters, Sets.immutableEnumSet(changed));
    }
}
