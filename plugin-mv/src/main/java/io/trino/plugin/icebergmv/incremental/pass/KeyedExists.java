package io.trino.plugin.icebergmv.incremental.pass;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.KeyLookup;
import io.trino.plugin.icebergmv.algebra.LeftJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Subquery;
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.plugin.icebergmv.incremental.rule.Delta;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.Moment;
import io.trino.plugin.icebergmv.incremental.rule.Pass;
import io.trino.plugin.icebergmv.incremental.rule.Stability;

import java.util.Optional;

import static io.trino.plugin.icebergmv.algebra.Scalars.and;
import static io.trino.plugin.icebergmv.algebra.Scalars.isNotNull;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * An EXISTS on nothing but equal keys turns over for the left rows whose key appears or vanishes. Those keys are found by reading one moment of the right.
 */
final class KeyedExists
        implements Pass
{
    @Override
    public Optional<Delta> delta(Derivation derivation, Relation node)
    {
        if (!(node instanceof Subquery subquery) || !subquery.operator().equals(Subquery.EXISTS) || !derivation.hasChanged(subquery.query())) {
            return Optional.empty();
        }
        // The keys have no change if that to the right is only to what the subquery selects
        return KeyLookup.of(subquery)
                .filter(lookup -> !and(lookup.matches()).canFail() && Stability.of(lookup.distinctKeys()).rowsRepeat())
                .flatMap(lookup -> derivation.delta(lookup.distinctKeys()).map(keys -> delta(derivation, subquery, lookup, keys)));
    }

    private static Delta delta(Derivation derivation, Subquery subquery, KeyLookup lookup, Delta keys)
    {
        Relation left = Unnest.fence(derivation.at(subquery.input(), Moment.CURRENT));
        Relation matched = new InnerJoin(ImmutableList.of(left, keys.rows()), lookup.matches());
        Column exists = new Column(BOOLEAN);
        Scalar weight = sql(BIGINT, "IF(?, ?, 0 - ?)", exists, Delta.WEIGHT, Delta.WEIGHT);
        Relation turned = withResult(subquery, Unnest.of(matched, exists, "ARRAY[true, false]"), exists, weight);
        Delta fromRight = new Delta(turned, Delta.Signs.BOTH, keys.hasSpuriousRows());

        Optional<Delta> fromLeft = derivation.delta(subquery.input())
                .map(change -> change.through(rows -> lookUpInPreviousKeys(derivation, subquery, lookup, rows)));
        return fromRight.withLeft(fromLeft, subquery.columns());
    }

    private static Relation lookUpInPreviousKeys(Derivation derivation, Subquery subquery, KeyLookup lookup, Relation rows)
    {
        Relation joined = new LeftJoin(rows, derivation.at(lookup.distinctKeys(), Moment.PREVIOUS), lookup.matches(), LeftJoin.BuildSide.LEFT);
        return withResult(subquery, joined, isNotNull(lookup.distinctKeys().keys().getFirst()), Delta.WEIGHT);
    }

    private static Relation withResult(Subquery subquery, Relation rows, Scalar result, Scalar weight)
    {
        return Project.of(rows, Delta.withWeight(subquery.columns()), Relation.concat(subquery.input().columns(), ImmutableList.of(result, weight)));
    }
}
