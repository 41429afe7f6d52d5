package io.trino.plugin.icebergmv.incremental.pass;

import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.Limit;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Pushdown;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Window;
import io.trino.plugin.icebergmv.incremental.rule.Failures;
import io.trino.plugin.icebergmv.incremental.rule.Stability;
import io.trino.plugin.icebergmv.incremental.state.Top;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;
import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * Repeats below an aggregate the conditions above it that read only its keys. A group that fails one can never be visible,
 * so its rows need not be read. The conditions stay above too, and keep hiding any such group that is already stored.
 * <p>
 * Trino can also rule groups out early by a condition that is not repeated: by a part of an OR, by what equalities imply,
 * or by an expression of the keys. The query then never computes groups that would be stored as hidden ones.
 */
public final class KeyFilters
{
    private final Aggregate aggregate;
    private final Stability stability;
    private final Set<Column> keys;
    private final Map<Column, Column> originals;
    private final List<Scalar> repeated = new ArrayList<>();
    // A condition that stays above may be what keeps a later one from failing
    private boolean anyStays;
    private boolean hiddenGroupsCanFail;

    private KeyFilters(Top top, Aggregate aggregate)
    {
        this.aggregate = aggregate;
        this.stability = Stability.EXACT.with(aggregate.keys(), Stability.EXACT::representative);
        this.originals = top.originals();
        this.keys = new HashSet<>(aggregate.keys());
    }

    /**
     * Empty if a hidden group could raise an error that the query is spared.
     *
     * @param aggregate the top's core
     */
    public static Optional<Aggregate> repeatedBelow(Top top, Aggregate aggregate)
    {
        KeyFilters filters = new KeyFilters(top, aggregate);
        top.steps().forEach(filters::visit);
        if (filters.hiddenGroupsCanFail) {
            return Optional.empty();
        }
        return Optional.of(new Aggregate(Pushdown.filter(aggregate.input(), filters.repeated), aggregate.keys(), aggregate.calls()));
    }

    private void visit(Relation step)
    {
        switch (step) {
            case Project _ -> {}
            case Filter filter -> filter.conjuncts().forEach(conjunct -> visit(filter, conjunct));
            case Window window -> keys.retainAll(window.partition().stream().map(column -> column.replace(originals)).toList());
            default -> {
                keys.clear();
                hiddenGroupsCanFail |= step instanceof Limit limit && limit.count().equals(OptionalLong.of(0)) && Failures.canFail(limit);
            }
        }
    }

    private void visit(Filter filter, Scalar conjunct)
    {
        Scalar below = conjunct.replace(originals);
        // A total has its row even if no row is read. A condition that tells equal keys apart would split a group
        if (!aggregate.keys().isEmpty() && keys.containsAll(below.columns()) && stability.isStable(below) && !(anyStays && below.canFail())) {
            repeated.add(below);
            return;
        }
        anyStays = true;
        if (conjunct.columns().isEmpty() || canBePushed(conjunct.columns(), filter.input())) {
            hiddenGroupsCanFail |= Failures.canFail(Filter.of(filter.input(), filter.conjuncts().stream().filter(other -> !other.equals(conjunct)).toList()));
        }
    }

    /**
     * Whether anything that follows from a condition on these columns can pass below a window or the aggregate.
     */
    private boolean canBePushed(Set<Column> columns, Relation rows)
    {
        return switch (rows) {
            case Project project -> canBePushed(columnsOf(columns.stream().map(column -> column.replace(project.assignments())).toList()), project.input());
            case Filter filter -> canBePushed(columns, filter.input());
            case Window window -> window.partition().stream().anyMatch(columns::contains);
            case Aggregate _ -> !Collections.disjoint(columns, aggregate.keys()) || selectsRows(aggregate);
            default -> false;
        };
    }

    /**
     * Trino turns a condition on an only count with a FILTER, or on an only bool_or, into one on the rows.
     */
    public static boolean selectsRows(Aggregate aggregate)
    {
        return !aggregate.keys().isEmpty() && aggregate.calls().size() == 1 && aggregate.calls().values().stream().anyMatch(call ->
                (call.arguments().isEmpty() && !call.filter().equals(TRUE)) || call.arguments().stream().map(Scalar::type).anyMatch(BOOLEAN::equals));
    }
}
