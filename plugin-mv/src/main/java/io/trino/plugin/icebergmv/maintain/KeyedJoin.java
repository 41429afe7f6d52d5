package io.trino.plugin.icebergmv.maintain;

import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Equality;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.LeftJoin;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A join of a few rows to many, and the columns of the many that must match a value of the few.
 */
record KeyedJoin(Relation join, Relation few, Relation many, List<Key> keys)
{
    record Key(Column column, Column value, boolean matchesNull) {}

    /**
     * The rules put the few rows where Trino holds them in memory.
     */
    static Optional<KeyedJoin> of(Relation relation)
    {
        return switch (relation) {
            case InnerJoin join when join.inputs().size() == 2 -> of(join, join.inputs().getLast(), join.inputs().getFirst());
            case LeftJoin join when join.leftIsSmall() -> of(join, join.left(), join.right());
            default -> Optional.empty();
        };
    }

    private static Optional<KeyedJoin> of(Relation join, Relation few, Relation many)
    {
        List<Scalar.Equal> equalities = Scalar.Equal.between(join.scalars(), many.columns(), few.columns());
        List<Key> keys = new ArrayList<>();
        for (Scalar.Equal equality : equalities) {
            // The value is computed once more, so it must be a column
            if (equality instanceof Scalar.Equal(Column column, Column value)) {
                keys.add(new Key(column, value, false));
            }
        }
        for (Scalar conjunct : join.scalars()) {
            if (conjunct.arguments().size() == 2 &&
                    conjunct.arguments().getFirst() instanceof Column column && many.columns().contains(column) &&
                    conjunct.arguments().getLast() instanceof Column value && few.columns().contains(value) &&
                    conjunct.equals(Equality.notDistinct(column, value))) {
                keys.add(new Key(column, value, true));
            }
        }
        return equalities.isEmpty() || keys.isEmpty() ? Optional.empty() : Optional.of(new KeyedJoin(join, few, many, keys));
    }
}
