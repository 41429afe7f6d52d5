package io.trino.plugin.icebergmv.incremental.pass;

import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Stored;
import io.trino.plugin.icebergmv.incremental.rule.Delta;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.Pass;

import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The keys of stored groups are distinct already, so they change as the groups do, with no further read.
 */
final class StoredKeys
        implements Pass
{
    @Override
    public Optional<Delta> delta(Derivation derivation, Relation node)
    {
        if (!(node instanceof Aggregate distinct)
                || !distinct.calls().isEmpty()
                || groupsBy(distinct.input(), distinct.keys()).filter(Stored.class::isInstance).isEmpty()) {
            return Optional.empty();
        }
        // A group that only changed its values comes with both weights, though its key neither appeared nor vanished
        return derivation.delta(Project.keeping(distinct.input(), distinct.keys())).map(Delta::mixingMoments);
    }

    /**
     * The aggregate, stored or not, whose keys these values are. The rows then have each combination of them once.
     */
    static Optional<Relation> groupsBy(Relation rows, List<? extends Scalar> values)
    {
        return switch (rows) {
            case Aggregate groups when !groups.keys().isEmpty() && Set.copyOf(values).equals(Set.copyOf(groups.keys())) -> Optional.of(groups);
            case Stored(_, Aggregate groups, _) -> groupsBy(groups, values).map(_ -> rows);
            case Project project when values.stream().allMatch(Column.class::isInstance) ->
                    groupsBy(project.input(), values.stream().map(value -> value.replace(project.assignments())).toList());
            default -> Optional.empty();
        };
    }
}
