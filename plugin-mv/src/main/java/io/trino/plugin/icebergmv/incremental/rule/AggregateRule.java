package io.trino.plugin.icebergmv.incremental.rule;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;

import java.util.List;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static java.util.Objects.requireNonNull;

/**
 * An aggregate changes only in the groups that its input touched, which are evaluated at both moments.
 */
record AggregateRule(Aggregate node)
        implements Rule
{
    @Override
    public Stability stability()
    {
        Stability input = Stability.of(node.input()).selectedBy(node.keys());
        return new Stability(ImmutableMap.of(), input.rowsRepeat() || node.keys().isEmpty(), input.breaksTies())
                .with(node.keys(), input::representative)
                .with(node.calls().keySet(), column -> input.level(requireNonNull(node.calls().get(column))));
    }

    @Override
    public Delta delta(Derivation derivation)
    {
        if (node.calls().isEmpty() && !node.keys().isEmpty()) {
            return distinctDelta(derivation);
        }
        return derivation.difference(node, derivation.touchedSlice(node, node.input(), node.keys()));
    }

    /**
     * A key's count in the input now, less its count in the change, is what it was: so only one moment is read.
     */
    private Delta distinctDelta(Derivation derivation)
    {
        Delta input = derivation.delta(node.input()).orElseThrow();
        Column gained = new Column(BIGINT);
        Relation totals = Filter.of(new Aggregate(input.rows(), node.keys(), ImmutableMap.of(gained, Call.of("sum", Delta.WEIGHT))), sql(BOOLEAN, "(? <> 0)", gained));

        Project present = Project.computing(derivation.at(node.input(), Moment.CURRENT), Relation.<Scalar>concat(node.keys(), ImmutableList.of(TRUE)));
        Relation matches = KeyJoin.left(totals, node.keys(), present, present.columns().subList(0, node.keys().size()), present.columns().getLast(), TRUE);
        Column count = new Column(BIGINT);
        Relation counts = new Aggregate(matches, Relation.concat(node.keys(), ImmutableList.of(gained)), ImmutableMap.of(count, Call.of("count", present.columns().getLast())));

        Relation flipped = Filter.of(counts, sql(BOOLEAN, "(? = 0 OR ? = ?)", count, count, gained));
        Relation rows = Project.of(flipped, Delta.withWeight(node.keys()), Relation.<Scalar>concat(node.keys(), ImmutableList.of(sql(BIGINT, "sign(?)", gained))));
        // Trino can push a later filter down to the input's spurious rows
        return new Delta(rows, input.adds(), input.removes(), input.hasSpuriousRows());
    }

    @Override
    public Relation touched(Derivation derivation, Set<Column> columns)
    {
        Stability input = Stability.of(node.input());
        if (!node.keys().isEmpty() && node.keys().containsAll(columns)) {
            return derivation.touched(node.input(), columns).orElseThrow();
        }
        return derivation.bothMoments(node, derivation.touchedSlice(node, node.input(), input.stableAmong(node.keys())), columns);
    }

    @Override
    public Relation slice(Slice slice)
    {
        return node.keys().isEmpty() ? slice.above(node) : slice.below(node, node.keys());
    }

    @Override
    public List<Scalar> sliceKeys()
    {
        return Stability.of(node.input()).stableAmong(node.keys()).stream().filter(Rule.splitsBy(node.input())).collect(toImmutableList());
    }

    @Override
    public List<Origin> origins(Column column)
    {
        return node.keys().contains(column) && TypeTraits.equalMeansIdentical(column.type()) ? Rule.of(node.input()).origins(column) : ImmutableList.of();
    }
}
