package io.trino.plugin.icebergmv.incremental;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Equality;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Window;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

import static java.util.stream.Collectors.toCollection;

/**
 * Repeats below an aggregate the conditions above it that read only its keys. A group that fails one can never be visible,
 * so its rows need not be read. The conditions stay above too, and keep hiding any such group that is already stored.
 */
final class KeyFilters
{
    private final Set<Column> keys;
    private final Map<Column, Column> originals;
    private final List<Scalar> repeated = new ArrayList<>();
    // A condition that stays above may be what keeps a later one from failing
    private boolean anyStays;

    private KeyFilters(Top top, Aggregate aggregate)
    {
        this.originals = top.originals();
        this.keys = aggregate.keys().stream().filter(key -> Equality.isExact(key.type())).collect(toCollection(HashSet::new));
    }

    /**
     * @param aggregate the top's core
     */
    static Aggregate repeatedBelow(Top top, Aggregate aggregate)
    {
        KeyFilters filters = new KeyFilters(top, aggregate);
        top.steps().forEach(filters::visit);
        return new Aggregate(Filter.of(aggregate.input(), ImmutableList.copyOf(filters.repeated)), aggregate.keys(), aggregate.calls());
    }

    private void visit(Relation step)
    {
        switch (step) {
            case Project _ -> {}
            case Filter filter -> filter.conjuncts().forEach(conjunct -> repeat(conjunct.replace(originals)));
            case Window window -> keys.retainAll(window.partition().stream().map(column -> column.replace(originals)).toList());
            default -> keys.clear();
        }
    }

    private void repeat(Scalar conjunct)
    {
        if (!conjunct.columns().isEmpty() && keys.containsAll(conjunct.columns()) && !(anyStays && conjunct.canFail())) {
            repeated.add(conjunct);
        }
        else {
            anyStays = true;
        }
    }
}
