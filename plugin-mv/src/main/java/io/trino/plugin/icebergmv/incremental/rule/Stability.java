package io.trino.plugin.icebergmv.incremental.rule;

import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalar.Fragment;
import io.trino.plugin.icebergmv.algebra.SortKey;
import io.trino.plugin.icebergmv.common.semantics.AggregateTraits;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * How much of a relation comes out the same when it is evaluated again on the same data.
 * Only what does can be removed from a view by computing its old value.
 *
 * @param levels the columns that are not {@link Level#EXACT}
 * @param rowsRepeat whether the same rows come, apart from those columns
 * @param breaksTies whether a choice made for one row binds other rows, as when a window numbers rows that sort alike
 */
public record Stability(Map<Column, Level> levels, boolean rowsRepeat, boolean breaksTies)
{
    public static final Stability EXACT = new Stability(ImmutableMap.of(), true, false);

    /**
     * A value is stable unless it is {@link #UNSTABLE}.
     */
    public enum Level
    {
        EXACT,
        /**
         * An equal value comes, such as the same instant in another zone.
         */
        EQUAL,
        UNSTABLE,
    }

    public static Stability of(Relation relation)
    {
        return Rule.of(relation).stability();
    }

    static Stability ofAll(List<Relation> relations)
    {
        return relations.stream().map(Stability::of).reduce(EXACT, Stability::combine);
    }

    Stability combine(Stability other)
    {
        Map<Column, Level> combined = new HashMap<>(levels);
        other.levels().forEach((column, level) -> combined.merge(column, level, Comparators::max));
        return new Stability(combined, rowsRepeat && other.rowsRepeat(), breaksTies || other.breaksTies());
    }

    public Stability with(Collection<Column> columns, Function<Column, Level> level)
    {
        Map<Column, Level> changed = new HashMap<>(levels);
        columns.forEach(column -> changed.put(column, level.apply(column)));
        return new Stability(changed, rowsRepeat, breaksTies);
    }

    /**
     * The same, where these values decide which rows there are.
     */
    Stability selectedBy(Collection<? extends Scalar> values)
    {
        return new Stability(levels, rowsRepeat && areStable(values), breaksTies);
    }

    /**
     * The same, where another evaluation can give other rows.
     */
    Stability withVaryingRows()
    {
        return new Stability(levels, false, breaksTies);
    }

    Stability breakingTies()
    {
        return new Stability(levels, rowsRepeat, true);
    }

    Level level(Scalar value)
    {
        if (value instanceof Column column) {
            return levels.getOrDefault(column, Level.EXACT);
        }
        boolean compares = value instanceof Scalar.Equal || (value instanceof Fragment fragment && fragment.kind() == Fragment.Kind.COMPARISON);
        return (compares ? areStable(value.arguments()) : areExact(value.arguments())) ? Level.EXACT : Level.UNSTABLE;
    }

    /**
     * The level of an aggregate or window function over these rows, which come in no particular order.
     */
    Level level(Call call)
    {
        AggregateTraits traits = call.traits();
        if (!rowsRepeat || !areStable(call.scalars())) {
            return Level.UNSTABLE;
        }
        if (traits.ignoresOrder()) {
            return Level.EXACT;
        }
        boolean sortsValues = traits.takesExtremes() || (traits.listsValues() && SortKey.values(call.order()).contains(call.arguments().getFirst()));
        return sortsValues ? representative(call.arguments().getFirst()) : Level.UNSTABLE;
    }

    public boolean isStable(Scalar value)
    {
        return level(value) != Level.UNSTABLE;
    }

    boolean areStable(Collection<? extends Scalar> values)
    {
        return values.stream().allMatch(this::isStable);
    }

    public boolean areExact(Collection<? extends Scalar> values)
    {
        return values.stream().allMatch(value -> level(value) == Level.EXACT);
    }

    public <T extends Scalar> List<T> stableAmong(Collection<T> values)
    {
        return values.stream().filter(this::isStable).collect(toImmutableList());
    }

    /**
     * The level of one value that is picked from several equal ones.
     */
    public Level representative(Scalar value)
    {
        return Comparators.max(level(value), TypeTraits.equalMeansIdentical(value.type()) ? Level.EXACT : Level.EQUAL);
    }
}
