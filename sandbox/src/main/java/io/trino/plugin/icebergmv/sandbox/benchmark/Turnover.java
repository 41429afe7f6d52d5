package io.trino.plugin.icebergmv.sandbox.benchmark;

import io.trino.plugin.icebergmv.sandbox.SqlClient;

import java.util.Collection;
import java.util.List;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.lang.Math.ceilDiv;

/**
 * Deletes the rows with the lowest keys, and adds as many above the highest. The new rows are copies of those next in age to the deleted ones.
 *
 * @param families each holds tables that share a key, such as orders and their lines
 */
record Turnover(List<List<Facts>> families)
        implements Mutation
{
    /**
     * @param copy the columns of a new row, in which {@code ${key}} is its key
     */
    record Facts(String table, String key, String copy) {}

    @Override
    public String description()
    {
        return "0.1% new facts, and the oldest 0.1% deleted";
    }

    @Override
    public Set<String> tablesLosingRows()
    {
        return families.stream().flatMap(Collection::stream).map(Facts::table).collect(toImmutableSet());
    }

    @Override
    public void apply(Sources sources, int round, Runnable refreshViews)
    {
        for (List<Facts> family : families) {
            List<Facts> loaded = family.stream().filter(facts -> sources.dataset().tableNames().contains(facts.table())).toList();
            if (!loaded.isEmpty()) {
                long keys = sources.client()
                        .run("SELECT max(%1$s) - min(%1$s) + 1 FROM %2$s".formatted(loaded.getFirst().key(), loaded.getFirst().table()))
                        .onlyNumber();
                replaceOldest(sources.client(), loaded, ceilDiv(keys, 1000), keys);
            }
        }
    }

    static void replaceOldest(SqlClient client, List<Facts> family, long replacedKeys, long allKeys)
    {
        long lastDeleted = client.run("SELECT min(%s) - 1 FROM %s".formatted(family.getFirst().key(), family.getFirst().table())).onlyNumber() + replacedKeys;
        for (Facts facts : family) {
            String copy = facts.copy().replace("${key}", "(%s + %s)".formatted(facts.key(), allKeys - replacedKeys));
            client.run(
                    "INSERT INTO %1$s SELECT %2$s FROM %1$s WHERE %3$s BETWEEN %4$s AND %5$s"
                            .formatted(facts.table(), copy, facts.key(), lastDeleted + 1, lastDeleted + replacedKeys));
        }
        for (Facts facts : family.reversed()) {
            client.run("DELETE FROM %s WHERE %s <= %s".formatted(facts.table(), facts.key(), lastDeleted));
        }
    }
}
