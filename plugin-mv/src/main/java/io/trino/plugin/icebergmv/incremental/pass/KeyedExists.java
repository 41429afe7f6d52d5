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
import io.trino.plugin.icebergmv.incremental.rule.KeyJoin;
import io.trino.plugin.icebergmv.incremental.rule.Moment;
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
public record KeyedExists(Subquery node, KeyLookup lookup)
{
    public static Optional<KeyedExists> of(Relation relation)
    {
        if (!(relation instanceof Subquery subquery) || !subquery.operator().equals(Subquery.EXISTS)) {
            return Optional.empty();
        }
        return KeyLookup.of(subquery)
                .filter(lookup -> !and(lookup.matches()).canFail() && Stability.of(lookup.distinctKeys()).rowsRepeat())
                .map(lookup -> new KeyedExists(subquery, lookup));
    }

    /**
     * Empty if the change to the right is only to what the subquery selects.
     */
    public Optional<Delta> delta(Derivation derivation)
    {
        return derivation.delta(lookup.distinctKeys()).map(keys -> {
            Column exists = new Column(BOOLEAN);
            Relation matched = new InnerJoin(ImmutableList.of(KeyJoin.streamed(derivation.at(node.input(), Moment.CURRENT)), keys.rows()), lookup.matches());
            Relation turned = withResult(Unnest.of(matched, exists, "ARRAY[true, false]"), exists, sql(BIGINT, "IF(?, ?, 0 - ?)", exists, Delta.WEIGHT, Delta.WEIGHT));
            Delta fromRight = new Delta(turned, true, true, keys.hasSpuriousRows());
            return derivation.delta(node.input())
                    .map(left -> left.through(changes -> withResult(
                            new LeftJoin(changes, derivation.at(lookup.distinctKeys(), Moment.PREVIOUS), lookup.matches(), true),
                            isNotNull(lookup.distinctKeys().keys().getFirst()),
                            Delta.WEIGHT)))
                    .map(fromLeft -> Delta.union(ImmutableList.of(fromLeft, fromRight), node.columns()).mixingMoments())
                    .orElse(fromRight);
        });
    }

    private Relation withResult(Relation rows, Scalar result, Scalar weight)
    {
        return Project.of(rows, Delta.withWeight(node.columns()), Relation.concat(node.input().columns(), ImmutableList.of(result, weight)));
    }
}
