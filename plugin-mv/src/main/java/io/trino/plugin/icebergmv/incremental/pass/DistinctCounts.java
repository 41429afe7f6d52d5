package io.trino.plugin.icebergmv.incremental.pass;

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
import io.trino.plugin.icebergmv.incremental.rule.Delta;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.KeyJoin;
import io.trino.plugin.icebergmv.incremental.rule.Moment;
import io.trino.plugin.icebergmv.incremental.rule.Pass;

import java.util.List;
import java.util.Optional;

import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * Finds the keys that appear in a DISTINCT, or vanish from it, by reading one moment: a key's count in the input now,
 * less its count in the change, is what it was.
 */
final class DistinctCounts
        implements Pass
{
    @Override
    public Optional<Delta> delta(Derivation derivation, Relation node)
    {
        if (!(node instanceof Aggregate distinct) || !distinct.calls().isEmpty() || distinct.keys().isEmpty()) {
            return Optional.empty();
        }
        // A spurious row must not stand for the real ones that equal it
        boolean hasExactKeys = distinct.keys().stream().map(Column::type).allMatch(TypeTraits::equalMeansIdentical);
        // Those that remain still count as spurious, since Trino can push a later filter down to them
        return derivation.delta(distinct.input())
                .map(change -> change.hasSpuriousRows() && !hasExactKeys ? change.net() : change)
                .map(change -> change.through(rows -> flippedKeys(derivation, distinct, rows)));
    }

    private static Relation flippedKeys(Derivation derivation, Aggregate distinct, Relation change)
    {
        List<Column> keys = distinct.keys();
        Column gained = new Column(BIGINT);
        Relation totals = Filter.of(new Aggregate(change, keys, ImmutableMap.of(gained, Call.of("sum", Delta.WEIGHT))), sql(BOOLEAN, "(? <> 0)", gained));

        Project current = Project.computing(derivation.at(distinct.input(), Moment.CURRENT), Relation.<Scalar>concat(keys, ImmutableList.of(TRUE)));
        Column present = current.columns().getLast();
        Relation matches = KeyJoin.left(totals, keys, current, current.columns().subList(0, keys.size()), present, TRUE);

        Column count = new Column(BIGINT);
        Relation counts = new Aggregate(matches, Relation.concat(keys, ImmutableList.of(gained)), ImmutableMap.of(count, Call.of("count", present)));
        Relation flipped = Filter.of(counts, sql(BOOLEAN, "(? = 0 OR ? = ?)", count, count, gained));
        return Project.of(flipped, Delta.withWeight(keys), Relation.<Scalar>concat(keys, ImmutableList.of(sql(BIGINT, "sign(?)", gained))));
    }
}
