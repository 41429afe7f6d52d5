package io.trino.plugin.icebergmv.incremental;

import com.google.common.collect.Sets;

import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Which optional state a view keeps. A full refresh chooses by the sources, and records the names of what it chose for the refreshes after it.
 *
 * @param kept the names that the last full refresh recorded
 * @param facts present where the choice is to be made anew
 */
public record StateChoice(Set<String> kept, Optional<SourceFacts> facts)
{
    /**
     * The name for {@link StateDepth#EXTENDED}, without which a view has no other.
     */
    public static final String EXTENDED = "extended";

    /**
     * The name for the timestamps in the last second of each period, which only query rewrite reads.
     */
    public static final String LATE_TIMES = "late_times";
    /**
     * The name for the counts behind other spellings of a conditional aggregate, which only query rewrite reads.
     */
    public static final String SPELLING_COUNTS = "spelling_counts";

    private static final Set<String> ONLY_FOR_REWRITE = Set.of(LATE_TIMES, SPELLING_COUNTS);
    // It is never recorded: the stores that it leads to are
    private static final String FOR_REWRITE = "for_rewrite";

    public static final StateChoice BASIC = asRecorded(Set.of());
    public static final StateChoice NO_FURTHER_STORES = asRecorded(Sets.union(Set.of(EXTENDED), ONLY_FOR_REWRITE));

    public static StateChoice asRecorded(Set<String> kept)
    {
        return new StateChoice(kept, Optional.empty());
    }

    public static StateChoice whatPays(SourceFacts facts, Set<String> kept)
    {
        return new StateChoice(kept, Optional.of(facts));
    }

    /**
     * Those of the names whose state a refresh can gain from.
     */
    public static Set<String> servingRefresh(Set<String> kept)
    {
        return Sets.difference(kept, ONLY_FOR_REWRITE);
    }

    /**
     * Also keeps the state that query rewrite can read, whether or not it pays for a refresh.
     */
    public StateChoice servingRewrite()
    {
        return new StateChoice(Sets.union(kept, Set.of(FOR_REWRITE)), facts);
    }

    public boolean servesRewrite()
    {
        return kept.contains(FOR_REWRITE);
    }

    public StateDepth depth()
    {
        return facts.isPresent() || kept.contains(EXTENDED) ? StateDepth.EXTENDED : StateDepth.BASIC;
    }

    public boolean keeps(String name, Predicate<SourceFacts> pays)
    {
        return facts.map(pays::test).orElseGet(() -> kept.contains(name));
    }

    /**
     * For state that only some kinds of change need. One such change is enough for a view to go on keeping it.
     */
    public boolean keepsOnceNeeded(String name, Predicate<SourceFacts> isNeeded)
    {
        return kept.contains(name) || keeps(name, isNeeded);
    }
}
