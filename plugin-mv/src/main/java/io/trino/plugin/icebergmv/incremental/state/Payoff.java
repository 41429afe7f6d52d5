package io.trino.plugin.icebergmv.incremental.state;

import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scan;
import io.trino.plugin.icebergmv.algebra.Stored;
import io.trino.plugin.icebergmv.incremental.SourceFacts;
import io.trino.plugin.icebergmv.incremental.rule.Rule;
import io.trino.plugin.icebergmv.incremental.rule.Rule.Origin;
import io.trino.spi.connector.CatalogSchemaTableName;

import java.util.List;
import java.util.stream.Stream;

import static java.util.Comparator.comparingLong;

/**
 * Whether a store is worth writing. Without one, a refresh looks up the source rows of each touched key, which is as quick if a key has few.
 */
final class Payoff
{
    // A smaller table says little about the one that it will grow into, and its store costs next to nothing
    private static final long TELLING_ROWS = 100_000;
    private static final int MIN_ROWS_PER_KEY = 8;
    // Runners-up double the lookups in the view, which must spare this many source rows each
    private static final int MIN_ROWS_FOR_RUNNERS_UP = 64;

    private Payoff() {}

    /**
     * True unless the statistics show otherwise. A key that is computed counts as having few values: no lookup can prune by it.
     */
    static boolean hasManyRowsPerKey(SourceFacts facts, Relation rows, List<Column> keys)
    {
        return hasRowsPerKey(facts, rows, keys, MIN_ROWS_PER_KEY);
    }

    static boolean hasShortPartitions(SourceFacts facts, FirstRows ranking)
    {
        return tables(ranking.input()).findAny().isPresent() && !hasRowsPerKey(facts, ranking.input(), ranking.partition(), MIN_ROWS_FOR_RUNNERS_UP);
    }

    private static boolean hasRowsPerKey(SourceFacts facts, Relation rows, List<Column> keys, int least)
    {
        CatalogSchemaTableName largest = largestTable(facts, rows);
        double ofLargest = 1;
        double ofOthers = 1;
        for (Column key : keys) {
            List<Origin> origins = Rule.of(rows).origins(key);
            long values = origins.stream().flatMapToLong(origin -> facts.distinctValues(origin.table(), origin.column()).stream()).min().orElse(1);
            if (origins.stream().anyMatch(origin -> origin.table().equals(largest))) {
                ofLargest *= values;
            }
            else {
                // The columns of a dimension mostly follow from one another
                ofOthers = Math.max(ofOthers, values);
            }
        }
        return facts.rows(largest) < TELLING_ROWS || Math.max(ofLargest, ofOthers) * least <= facts.rows(largest);
    }

    static boolean isLarge(SourceFacts facts, Relation rows)
    {
        return tables(rows).anyMatch(table -> facts.rows(table) >= TELLING_ROWS);
    }

    static CatalogSchemaTableName largestTable(SourceFacts facts, Relation rows)
    {
        return tables(rows).max(comparingLong(facts::rows)).orElseThrow();
    }

    static Stream<CatalogSchemaTableName> tables(Relation rows)
    {
        return Stored.scansWithDefinitions(rows).stream().map(Scan::table);
    }
}
