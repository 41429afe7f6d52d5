package io.trino.plugin.icebergmv.common.semantics;

import java.util.Set;

/**
 * The plugin's hidden global functions that make, merge and read the state of a view's groups. All are pure.
 */
public final class StateFunctions
{
    public static final String EXACT_SUM = "$mv_exact_sum";
    public static final String ADD_SUMS = "$mv_add_sums";
    public static final String ROUND_SUM = "$mv_round_sum";
    public static final String WHOLE_SUM = "$mv_whole_sum";
    public static final String COMOMENT = "$mv_comoment";

    public static final String RANKING = "$mv_ranking";
    public static final String RANKING_BY = "$mv_ranking_by";
    public static final String MERGE_RANKINGS = "$mv_merge_rankings";
    public static final String WINNERS = "$mv_winners";

    public static final String DISTINCT_SKETCH = "$mv_distinct_sketch";
    public static final String MERGE_DISTINCT_SKETCHES = "$mv_merge_distinct_sketches";
    public static final String DIGEST = "$mv_digest";
    public static final String MERGE_DIGESTS = "$mv_merge_digests";
    public static final String PERCENTILE = "$mv_percentile";
    public static final String WHOLE_PERCENTILE = "$mv_whole_percentile";
    /**
     * Says that the store of a group's distinct values has a row for each value of the argument, and that this column has it there.
     */
    public static final String EACH_VALUE = "$mv_each_value";
    /**
     * The same for a column that is true on those rows. Both are NULL on any other row.
     */
    public static final String HAS_VALUE = "$mv_has_value";

    // A sketch's bytes depend on the order of the rows
    static final Set<String> IGNORING_ORDER = Set.of(EXACT_SUM, RANKING, RANKING_BY);
    static final Set<String> SKIPPING_NULL_VALUES = Set.of(EXACT_SUM, DISTINCT_SKETCH, DIGEST, EACH_VALUE);

    private static final Set<String> ALL = Set.of(
            EXACT_SUM,
            ADD_SUMS,
            ROUND_SUM,
            WHOLE_SUM,
            COMOMENT,
            RANKING,
            RANKING_BY,
            MERGE_RANKINGS,
            WINNERS,
            DISTINCT_SKETCH,
            MERGE_DISTINCT_SKETCHES,
            DIGEST,
            MERGE_DIGESTS,
            PERCENTILE,
            WHOLE_PERCENTILE,
            EACH_VALUE,
            HAS_VALUE);

    private StateFunctions() {}

    public static Set<String> names()
    {
        return ALL;
    }
}
