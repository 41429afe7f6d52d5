package io.trino.plugin.icebergmv.incremental;

import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Correlated;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.FullJoin;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.LeftJoin;
import io.trino.plugin.icebergmv.algebra.Limit;
import io.trino.plugin.icebergmv.algebra.NamedProject;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Read;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scan;
import io.trino.plugin.icebergmv.algebra.Stored;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.plugin.icebergmv.algebra.Values;
import io.trino.plugin.icebergmv.algebra.Window;

import java.util.IdentityHashMap;
import java.util.List;

/**
 * About how many stages Trino makes of a query, erring high: it takes each join to exchange both its sides.
 */
public final class StageEstimate
{
    private static final int WRITING = 3;

    /**
     * @param below the stages that feed the relation's own
     * @param open how many stages the relation's own becomes when it ends: one for each input of a union
     */
    private record Stages(double below, double open)
    {
        double closed()
        {
            return below + open;
        }
    }

    private final IdentityHashMap<Relation, Stages> known = new IdentityHashMap<>();

    private StageEstimate() {}

    public static double of(Relation query)
    {
        return new StageEstimate().stages(query).closed() + WRITING;
    }

    private Stages stages(Relation relation)
    {
        Stages stages = known.get(relation);
        if (stages == null) {
            List<Stages> inputs = relation.inputs().stream().map(this::stages).toList();
            double closed = inputs.stream().mapToDouble(Stages::closed).sum();
            stages = switch (relation) {
                case Scan _, Stored _, Read _, Values _ -> new Stages(0, 1);
                case Filter _, Project _, NamedProject _, Unnest _ -> inputs.getFirst();
                case UnionAll _ -> new Stages(inputs.stream().mapToDouble(Stages::below).sum(), inputs.stream().mapToDouble(Stages::open).sum());
                case InnerJoin _ -> new Stages(closed + inputs.size() - 2, 1);
                // Decorrelation can group the joined rows again
                case Correlated _ -> new Stages(closed + 1, 1);
                case LeftJoin _, FullJoin _, Aggregate _, Window _, Limit _ -> new Stages(closed, 1);
            };
            known.put(relation, stages);
        }
        return stages;
    }
}
