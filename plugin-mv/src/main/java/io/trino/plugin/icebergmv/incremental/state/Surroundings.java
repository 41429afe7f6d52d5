package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.Sets;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Correlated;
import io.trino.plugin.icebergmv.algebra.Correlation;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.LeftJoin;
import io.trino.plugin.icebergmv.algebra.Limit;
import io.trino.plugin.icebergmv.algebra.Literals;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalars;
import io.trino.plugin.icebergmv.algebra.Subquery;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.plugin.icebergmv.algebra.Window;
import io.trino.plugin.icebergmv.incremental.pass.KeyFilters;
import io.trino.plugin.icebergmv.incremental.rule.Failures;
import io.trino.plugin.icebergmv.incremental.rule.Stability;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;
import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * What the operators above a node mean for storing it. Trino pushes conditions down, so a query never computes the rows that they rule out.
 * A store that holds those rows could fail where the query does not.
 *
 * @param conditions only the node's rows that meet these matter, and they may be evaluated anywhere
 * @param doubted the columns that Trino may filter on in other ways too
 * @param isReadWhole whether a change to any row makes an operator above need all rows
 * @param isCombined whether an operator above combines rows, and so needs to know their exact change
 */
record Surroundings(List<Scalar> conditions, Set<Column> doubted, boolean isReadWhole, boolean isCombined)
{
    // Doubted if a constant may rule out every row
    private static final Column ANY_ROW = new Column(BOOLEAN);

    static final Surroundings NONE = new Surroundings(List.of(), Set.of(), false, false);
    static final Surroundings READ_WHOLE = new Surroundings(List.of(), Set.of(), true, true);

    /**
     * The surroundings of one of the node's inputs, given the node's own.
     */
    Surroundings below(Relation node, int position)
    {
        List<Column> columns = node.inputs().get(position).columns();
        return switch (node) {
            case Filter filter -> and(filter.conjuncts()).on(columns);
            case Project project -> through(project);
            case InnerJoin join -> and(filtersOf(join)).doubting(constantsOf(join)).across(join).on(columns);
            case UnionAll _, Unnest _ -> on(columns);
            // A total has its row even if no row is read
            case Aggregate aggregate when aggregate.keys().isEmpty() -> withoutConditions().on(List.of()).where(false, true);
            case Aggregate aggregate when KeyFilters.selectsRows(aggregate) && readsResultOf(aggregate) ->
                    doubting(Set.of(ANY_ROW)).on(aggregate.keys()).where(false, true);
            case Aggregate aggregate -> on(aggregate.keys()).where(false, true);
            case Window window -> on(window.partition()).where(isReadWhole || window.partition().isEmpty(), isCombined);
            case Limit limit when limit.count().equals(OptionalLong.of(0)) -> NONE.doubting(Set.of(ANY_ROW));
            case Limit _ -> withoutConditions().on(List.of()).where(isReadWhole, true);
            case Subquery subquery when subquery.isScalar() && new Correlation().isClosed(subquery.query()) ->
                    (position == 0 ? on(columns) : withoutConditions().on(List.of())).where(true, true);
            case LeftJoin _, Correlated _ when position == 0 -> on(columns);
            default -> and(filtersOf(node)).withoutConditions().on(columns);
        };
    }

    boolean ruleOutEveryRow()
    {
        return conditions.stream().anyMatch(Literals::isContradiction);
    }

    /**
     * Whether the query may be spared an error that computing all of these rows would raise.
     */
    boolean maySpare(Relation rows)
    {
        return !doubted.isEmpty() && Failures.canFail(rows);
    }

    Surroundings where(boolean readWhole, boolean combined)
    {
        return new Surroundings(conditions, doubted, readWhole, combined);
    }

    private Surroundings and(List<Scalar> conjuncts)
    {
        List<Scalar> usable = new ArrayList<>(conditions);
        Set<Column> others = new HashSet<>(doubted);
        for (Scalar conjunct : conjuncts) {
            // A condition that tells equal values apart would split a group
            boolean isStable = Stability.EXACT.with(conjunct.columns(), Stability.EXACT::representative).isStable(conjunct);
            if (isStable && !conjunct.canFail() && !conjunct.readsClock()) {
                usable.add(conjunct);
            }
            else {
                others.addAll(conjunct.columns());
            }
        }
        return new Surroundings(usable, others, isReadWhole, isCombined);
    }

    /**
     * A join's conjuncts, other than the plain keys.
     */
    private static List<Scalar> filtersOf(Relation join)
    {
        return join.scalars().stream().filter(conjunct -> !(conjunct instanceof Scalar.Equal) || conjunct.canFail()).toList();
    }

    // Trino turns a list of values into a filter on the columns that it is joined to
    private static Set<Column> constantsOf(InnerJoin join)
    {
        return join.inputs().stream()
                .filter(input -> Payoff.tables(input).findAny().isEmpty())
                .flatMap(input -> input.columns().stream())
                .collect(toImmutableSet());
    }

    private boolean readsResultOf(Aggregate aggregate)
    {
        return !Collections.disjoint(withoutConditions().doubted(), aggregate.calls().keySet());
    }

    private Surroundings doubting(Set<Column> columns)
    {
        return new Surroundings(conditions, Sets.union(doubted, columns).immutableCopy(), isReadWhole, isCombined);
    }

    private Surroundings withoutConditions()
    {
        boolean hasConstant = conditions.stream().anyMatch(condition -> condition.columns().isEmpty() && !condition.equals(TRUE));
        return new Surroundings(List.of(), doubted, isReadWhole, isCombined).doubting(columnsOf(conditions)).doubting(hasConstant ? Set.of(ANY_ROW) : Set.of());
    }

    private Surroundings on(List<Column> columns)
    {
        List<Scalar> own = new ArrayList<>();
        Set<Column> others = new HashSet<>(doubted);
        for (Scalar condition : conditions) {
            if (columns.containsAll(condition.columns())) {
                own.add(condition);
            }
            else {
                others.addAll(condition.columns());
            }
        }
        others.removeIf(column -> column != ANY_ROW && !columns.contains(column));
        return new Surroundings(own, others, isReadWhole, isCombined);
    }

    private Surroundings through(Project project)
    {
        List<Scalar> moved = new ArrayList<>();
        Set<Column> others = new HashSet<>(doubted);
        for (Scalar condition : conditions) {
            // Putting expressions into expressions could double their size at each level
            boolean isPlain = condition.columns().stream()
                    .map(column -> column.replace(project.assignments()))
                    .allMatch(value -> value instanceof Column || value.columns().isEmpty() || isCast(value));
            if (isPlain) {
                moved.add(condition.replace(project.assignments()));
            }
            else {
                others.addAll(condition.columns());
            }
        }
        Set<Column> below = columnsOf(others.stream().map(column -> column.replace(project.assignments())).toList());
        return new Surroundings(List.of(), below, isReadWhole, isCombined).and(moved);
    }

    private static boolean isCast(Scalar value)
    {
        return value.arguments().size() == 1
                && value.arguments().getFirst() instanceof Column column
                && value.equals(Scalars.cast(column, value.type()));
    }

    private Surroundings across(InnerJoin join)
    {
        Set<Scalar> implied = new LinkedHashSet<>(conditions);
        for (Scalar condition : conditions) {
            if (condition.columns().size() == 1) {
                Column column = condition.columns().iterator().next();
                join.equalTo(column).forEach(equal -> implied.add(condition.replace(Map.of(column, equal))));
            }
        }
        Set<Column> others = doubted.stream().flatMap(column -> join.equalTo(column).stream()).collect(toImmutableSet());
        return new Surroundings(List.copyOf(implied), others, isReadWhole, isCombined);
    }
}
