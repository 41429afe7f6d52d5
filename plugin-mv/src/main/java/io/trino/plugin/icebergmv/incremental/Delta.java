package io.trino.plugin.icebergmv.incremental;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Equality;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.algebra.Unnest;

import java.util.Collection;
import java.util.List;
import java.util.function.UnaryOperator;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.integer;
import static io.trino.plugin.icebergmv.algebra.Scalars.onlyIf;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * How a relation changed: rows with its columns and a {@link #WEIGHT}. A row can come with both weights.
 *
 * @param hasGhosts whether it can hold rows that were in the relation at neither moment. They cancel out, but must not reach an expression that can fail.
 */
record Delta(Relation rows, boolean adds, boolean removes, boolean hasGhosts)
{
    /**
     * 1 for an added row and -1 for a removed one.
     */
    static final Column WEIGHT = new Column(BIGINT);

    static Delta adding(Relation rows)
    {
        return new Delta(Project.adding(rows, ImmutableMap.of(WEIGHT, integer(1))), true, false, false);
    }

    static Delta removing(Relation rows)
    {
        return new Delta(Project.adding(rows, ImmutableMap.of(WEIGHT, integer(-1))), false, true, false);
    }

    static Delta union(List<Delta> parts, List<Column> columns)
    {
        return new Delta(
                UnionAll.of(parts.stream().map(Delta::rows).collect(toImmutableList()), withWeight(columns)),
                parts.stream().anyMatch(Delta::adds),
                parts.stream().anyMatch(Delta::removes),
                parts.stream().anyMatch(Delta::hasGhosts));
    }

    static List<Column> withWeight(Collection<Column> columns)
    {
        return Relation.concat(columns, ImmutableList.of(WEIGHT));
    }

    List<Column> columns()
    {
        return rows.columns().stream().filter(column -> !column.equals(WEIGHT)).collect(toImmutableList());
    }

    Delta through(UnaryOperator<Relation> operator)
    {
        return new Delta(operator.apply(rows), adds, removes, hasGhosts);
    }

    Delta negate()
    {
        List<Scalar> values = Relation.concat(columns(), ImmutableList.of(sql(BIGINT, "(0 - ?)", WEIGHT)));
        return new Delta(Project.of(rows, withWeight(columns()), values), removes, adds, hasGhosts);
    }

    /**
     * For rows of different moments that were combined. Those can be ghosts only if the change goes both ways.
     */
    Delta mixingMoments()
    {
        return new Delta(rows, adds, removes, adds && removes);
    }

    /**
     * The same change, fit to have these expressions evaluated on it.
     */
    Delta guarding(Collection<? extends Scalar> expressions)
    {
        return expressions.stream().anyMatch(Scalar::canFail) ? withoutGhosts() : this;
    }

    Delta withoutGhosts()
    {
        return hasGhosts ? net() : this;
    }

    boolean canCancel()
    {
        return adds && removes && columns().stream().map(Column::type).allMatch(Equality::isMatchable);
    }

    /**
     * The same change without the rows that cancel out.
     */
    Delta net()
    {
        if (!canCancel()) {
            return this;
        }
        Column total = new Column(BIGINT);
        Column copy = new Column(BIGINT);
        Relation copies = Unnest.repeating(totals(total), sql(BIGINT, "abs(?)", total), copy);
        // Each value depends on the copy, or Trino would push later filters down to the rows that cancel
        Scalar exists = sql(BOOLEAN, "(? > 0)", copy);
        List<Scalar> values = Relation.concat(columns().stream().map(column -> onlyIf(exists, column)).toList(), ImmutableList.of(sql(BIGINT, "sign(?)", total)));
        return new Delta(Project.of(copies, withWeight(columns()), values), true, true, false);
    }

    /**
     * Each row that does not cancel out, once, with the sum of its weights.
     */
    Relation totals(Column total)
    {
        Relation groups = Aggregate.byIdentity(rows, columns(), ImmutableMap.of(total, Call.of("sum", WEIGHT)));
        return Filter.of(groups, sql(BOOLEAN, "(? <> 0)", total));
    }
}
