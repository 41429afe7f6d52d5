package io.trino.plugin.icebergmv.maintain;

import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.FullJoin;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.LeftJoin;
import io.trino.plugin.icebergmv.algebra.Limit;
import io.trino.plugin.icebergmv.algebra.NamedProject;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Read;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Subquery;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.plugin.icebergmv.algebra.Values;
import io.trino.plugin.icebergmv.algebra.Window;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans.Size;

import java.util.IdentityHashMap;
import java.util.List;

import static java.util.Comparator.comparingDouble;

/**
 * About how many rows a part of a program has, where that follows from the size of a change. It errs high, and is infinite where it cannot tell.
 */
final class FewRows
{
    private static final Estimate UNKNOWN = new Estimate(Double.POSITIVE_INFINITY, 1, false);

    private final PinnedScans scans;
    private final IdentityHashMap<Relation, Estimate> known = new IdentityHashMap<>();

    /**
     * @param share of another table's rows that these would be joined to
     * @param isStore whether these are the view's own rows, of which a key finds few
     */
    record Estimate(double rows, double share, boolean isStore)
    {
        Estimate joinedTo(Estimate other)
        {
            return new Estimate(other.isStore ? rows : Math.max(rows, share * other.rows), share, false);
        }

        Estimate plus(Estimate other)
        {
            return new Estimate(rows + other.rows, Math.min(1, share + other.share), isStore && other.isStore);
        }
    }

    FewRows(PinnedScans scans)
    {
        this.scans = scans;
    }

    Estimate estimate(Relation relation)
    {
        Estimate estimate = known.get(relation);
        if (estimate == null) {
            estimate = derive(relation, relation.inputs().stream().map(this::estimate).toList());
            known.put(relation, estimate);
        }
        return estimate;
    }

    private Estimate derive(Relation relation, List<Estimate> inputs)
    {
        return switch (relation) {
            case Read read -> scans.sizeOf(read.sql()).map(size -> new Estimate(size.rows(), size.share(), size.kind() == Size.Kind.STORE)).orElse(UNKNOWN);
            case Values values -> new Estimate(values.rows().size(), 0, false);
            case Filter _, Project _, NamedProject _, Window _, Limit _, Subquery _, Unnest _ -> inputs.getFirst();
            // Few groups can stand for most of a table's rows
            case Aggregate aggregate -> new Estimate(aggregate.keys().isEmpty() ? 1 : inputs.getFirst().rows(), 1, false);
            case UnionAll _, FullJoin _ -> inputs.stream().reduce(Estimate::plus).orElseThrow();
            case InnerJoin _, LeftJoin _ when isCrossJoin(relation, inputs) -> UNKNOWN;
            case InnerJoin _ -> inputs.stream().sorted(comparingDouble(Estimate::rows)).reduce(Estimate::joinedTo).orElseThrow();
            case LeftJoin _ -> inputs.getFirst().joinedTo(inputs.getLast());
            default -> UNKNOWN;
        };
    }

    private static boolean isCrossJoin(Relation join, List<Estimate> inputs)
    {
        return join.scalars().stream().noneMatch(Scalar.Equal.class::isInstance) && inputs.stream().filter(input -> input.rows() > 1).count() > 1;
    }
}
