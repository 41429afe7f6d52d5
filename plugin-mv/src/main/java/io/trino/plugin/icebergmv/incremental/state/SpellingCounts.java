package io.trino.plugin.icebergmv.incremental.state;

import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.incremental.StateChoice;

import java.util.List;
import java.util.Optional;
import java.util.Set;

import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static io.trino.plugin.icebergmv.algebra.Scalars.cast;
import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * Has a group store the counts by which query rewrite tells a NULL from a zero in other spellings of a conditional aggregate.
 * {@code sum(CASE WHEN c THEN x ELSE 0 END)} is zero just where some row fails the condition, which {@code sum(x) FILTER (WHERE c)} does not show.
 */
final class SpellingCounts
{
    private SpellingCounts() {}

    static GroupMerge addTo(GroupMerge merge, StateChoice choice, Set<String> kept)
    {
        if (!merge.merges() || merge.hidesRows() || !(choice.servesRewrite() || choice.kept().contains(StateChoice.SPELLING_COUNTS))) {
            return merge;
        }
        List<Call> counts = merge.aggregate().calls().values().stream()
                .filter(call -> !call.distinct())
                .flatMap(call -> countFor(call).stream())
                .toList();
        if (counts.isEmpty()) {
            return merge;
        }
        kept.add(StateChoice.SPELLING_COUNTS);
        return merge.keeping(merge.aggregate().input(), choice.depth(), state -> counts.forEach(state::count));
    }

    private static Optional<Call> countFor(Call call)
    {
        return switch (call.traits().split()) {
            case COUNT_IF -> Optional.of(Call.of("count", cast(call.arguments().getFirst(), BOOLEAN)).where(call.filter()));
            case SUM -> Optional.of(Call.of("count").where(call.filter())).filter(_ -> !call.filter().equals(TRUE));
            default -> Optional.empty();
        };
    }
}
