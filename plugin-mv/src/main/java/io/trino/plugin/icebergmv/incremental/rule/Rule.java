package io.trino.plugin.icebergmv.incremental.rule;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Column;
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
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scan;
import io.trino.plugin.icebergmv.algebra.Stored;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.plugin.icebergmv.algebra.Values;
import io.trino.plugin.icebergmv.algebra.Window;
import io.trino.spi.connector.CatalogSchemaTableName;

import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * The derivative of one operator: how its output changes when its inputs do, in the plainest form that is right.
 * Cheaper forms belong in a {@link Pass}. To add an operator, implement this and name it in {@link #of}.
 * <p>
 * The methods that take a {@link Derivation} are called only for a relation that has changed.
 */
public interface Rule
{
    /**
     * A column of a scan.
     */
    record Origin(CatalogSchemaTableName table, String column) {}

    static Rule of(Relation relation)
    {
        return switch (relation) {
            case Scan _, Read _, Values _ -> new LeafRule(relation);
            case NamedProject _ -> throw new IllegalArgumentException("A bound query has no such operator");
            case Stored stored -> new StoredRule(stored);
            case Filter filter -> new FilterRule(filter);
            case Project project -> new ProjectRule(project);
            case Unnest unnest -> new UnnestRule(unnest);
            case UnionAll union -> new UnionAllRule(union);
            case InnerJoin join -> new InnerJoinRule(join);
            case LeftJoin _, Correlated _ -> new LookupRule(relation);
            case FullJoin join -> new FullJoinRule(join);
            case Aggregate aggregate -> new AggregateRule(aggregate);
            case Window window -> new WindowRule(window);
            case Limit limit -> new LimitRule(limit);
        };
    }

    Relation node();

    Stability stability();

    /**
     * The exact change. Called only if {@link Stability#rowsRepeat}.
     */
    Delta delta(Derivation derivation);

    /**
     * The touched rows: they have, in these stable columns, at least the old and new values of each row that changed in any way.
     * They tell which keys to recompute, so more rows cost time but do no harm.
     */
    Relation touched(Derivation derivation, Set<Column> columns);

    /**
     * Rows that have, in the stable columns, at least the values that any evaluation gives. Called only if the relation's rows do not repeat.
     */
    default Relation superset(Derivation derivation, Moment moment)
    {
        return node().withInputs(node().inputs().stream().map(input -> derivation.superset(input, moment)).collect(toImmutableList()));
    }

    /**
     * The stable values by which it is natural to recompute a part of the relation. If it breaks ties, only these are right, and any subset of them.
     */
    default List<Scalar> sliceKeys()
    {
        return ImmutableList.of();
    }

    /**
     * For each scan whose rows reach only rows with their own value in this column, its column.
     */
    default List<Origin> origins(Column column)
    {
        return ImmutableList.of();
    }

    /**
     * Which keys the relation can be recomputed in parts by, without breaking one tie in two ways.
     */
    static Predicate<Scalar> splitsBy(Relation relation)
    {
        return Stability.of(relation).breaksTies() ? of(relation).sliceKeys()::contains : _ -> true;
    }
}
