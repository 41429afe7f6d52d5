package io.trino.plugin.icebergmv.incremental.pass;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;
import com.google.common.collect.Streams;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalars;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.common.semantics.AggregateTraits.Split;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.spi.type.Type;

import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.algebra.Scalars.and;
import static io.trino.plugin.icebergmv.algebra.Scalars.cast;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;
import static io.trino.plugin.icebergmv.algebra.Scalars.ifElse;
import static io.trino.plugin.icebergmv.algebra.Scalars.integer;
import static io.trino.plugin.icebergmv.algebra.Scalars.onlyIf;
import static io.trino.spi.type.BigintType.BIGINT;

/**
 * Takes out the aggregates whose results an aggregate above only adds up or compares. A sum of sums is a sum of rows,
 * and a change can be merged into that with no state for the inner groups. This decides what is stored, so it is never switched off.
 */
public final class Ungrouping
{
    /**
     * What must be the same in a column over a group's rows as it is in the group's one row.
     */
    private enum Kept
    {
        EACH_VALUE, SUM, MIN, MAX
    }

    public enum Effect
    {
        NONE,
        /**
         * The outer aggregate counts the rows under the inner ones.
         */
        COUNTS_ROWS,
        /**
         * It also adds up bigints that cancelled out in their groups, and so can overflow on the way to a total that fits.
         */
        REORDERS_BIGINTS,
    }

    private record Use(Column column, Kept kept) {}

    private Ungrouping() {}

    /**
     * Empty if there is none to take out.
     */
    public static Optional<Aggregate> below(Aggregate outer)
    {
        Set<Use> uses = new HashSet<>(eachValue(outer.keys()));
        for (Call call : outer.calls().values()) {
            Optional<Set<Use>> read = keptBy(call).flatMap(kept -> usesOf(call.arguments().getFirst(), kept));
            if (read.isEmpty()) {
                return Optional.empty();
            }
            uses.addAll(read.get());
            uses.addAll(eachValue(call.filter().columns()));
        }
        return ungroup(outer.input(), uses).map(rows -> new Aggregate(rows, outer.keys(), outer.calls()));
    }

    /**
     * @param outer an aggregate that has some to take out
     */
    public static Effect effectOn(Aggregate outer)
    {
        boolean sumsBigints = outer.input().descendants().stream()
                .flatMap(node -> node instanceof Aggregate inner ? inner.calls().values().stream() : Stream.empty())
                .anyMatch(call -> keptBy(call).equals(Optional.of(Kept.SUM)) && call.arguments().getFirst().type().equals(BIGINT));
        return sumsBigints ? Effect.REORDERS_BIGINTS : Effect.COUNTS_ROWS;
    }

    private static Optional<Relation> ungroup(Relation rows, Set<Use> uses)
    {
        return switch (rows) {
            case Aggregate inner -> rowsOfGroups(inner, uses).map(spread -> ungroup(spread, uses).orElse(spread));
            case Filter filter -> ungroup(filter.input(), Sets.union(uses, eachValue(columnsOf(filter.conjuncts()))))
                    .map(input -> new Filter(input, filter.conjuncts()));
            case Project project -> usesBelow(project, uses)
                    .flatMap(below -> ungroup(project.input(), below))
                    .map(input -> new Project(input, project.assignments()));
            case UnionAll union -> {
                List<Optional<Relation>> inputs = union.inputs().stream().map(input -> ungroup(input, uses)).toList();
                yield inputs.stream().allMatch(Optional::isEmpty)
                        ? Optional.empty()
                        : Optional.of(union.withInputs(Streams.zip(inputs.stream(), union.inputs().stream(), Optional::orElse).toList()));
            }
            default -> Optional.empty();
        };
    }

    private static Optional<Relation> rowsOfGroups(Aggregate inner, Set<Use> uses)
    {
        // A global aggregate has a row that no input row stands for, and an expression can tell apart the equal keys of one group
        if (inner.keys().isEmpty() || !inner.keys().stream().map(Column::type).allMatch(TypeTraits::equalMeansIdentical)) {
            return Optional.empty();
        }
        Map<Column, Scalar> values = new LinkedHashMap<>();
        inner.keys().forEach(key -> values.put(key, key));
        inner.calls().forEach((column, call) -> shareOfRow(call, column.type()).ifPresent(share -> values.put(column, share)));
        boolean keepsAll = values.keySet().containsAll(inner.columns()) && uses.stream().allMatch(use -> keeps(inner, use));
        return keepsAll ? Optional.of(new Project(inner.input(), values)) : Optional.empty();
    }

    private static boolean keeps(Aggregate inner, Use use)
    {
        Call call = inner.calls().get(use.column());
        if (call == null) {
            return use.kept() != Kept.SUM;
        }
        return isCount(call) ? use.kept() == Kept.SUM : keptBy(call).equals(Optional.of(use.kept()));
    }

    private static Optional<Scalar> shareOfRow(Call call, Type type)
    {
        if (isCount(call)) {
            Scalar counted = and(call.arguments().stream().map(Scalars::isNotNull).toList());
            return Optional.of(ifElse(call.filter(), ifElse(counted, integer(1), integer(0)), integer(0)));
        }
        return keptBy(call).map(_ -> onlyIf(call.filter(), cast(call.arguments().getFirst(), type)));
    }

    private static boolean isCount(Call call)
    {
        return call.traits().split() == Split.COUNT && !call.distinct();
    }

    private static Optional<Kept> keptBy(Call call)
    {
        if (call.distinct() || call.arguments().size() != 1 || !call.order().isEmpty()) {
            return Optional.empty();
        }
        Type type = call.arguments().getFirst().type();
        // Views over bool_and and bool_or have their state laid out for the inner groups
        return switch (call.traits().split()) {
            case SUM -> Optional.of(Kept.SUM).filter(_ -> TypeTraits.isExactNumber(type));
            case MINIMUM -> Optional.of(Kept.MIN).filter(_ -> call.traits().takesExtremes());
            case MAXIMUM -> Optional.of(Kept.MAX).filter(_ -> call.traits().takesExtremes());
            default -> Optional.empty();
        };
    }

    private static Optional<Set<Use>> usesBelow(Project project, Set<Use> uses)
    {
        List<Optional<Set<Use>>> below = uses.stream().map(use -> usesOf(use.column().replace(project.assignments()), use.kept())).toList();
        return below.stream().allMatch(Optional::isPresent)
                ? Optional.of(below.stream().flatMap(read -> read.orElseThrow().stream()).collect(toImmutableSet()))
                : Optional.empty();
    }

    private static Optional<Set<Use>> usesOf(Scalar value, Kept kept)
    {
        if (value instanceof Column column) {
            return Optional.of(ImmutableSet.of(new Use(column, kept)));
        }
        return kept == Kept.SUM ? Optional.empty() : Optional.of(eachValue(value.columns()));
    }

    private static Set<Use> eachValue(Collection<Column> columns)
    {
        return columns.stream().map(column -> new Use(column, Kept.EACH_VALUE)).collect(toImmutableSet());
    }
}
