package io.trino.server.mv.match;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.expression.Columns;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.expression.LateTimes;
import io.trino.server.mv.expression.PeriodValue;
import io.trino.server.mv.expression.PeriodValue.Exceptions;
import io.trino.server.mv.shape.BaseScan;
import io.trino.server.mv.shape.Leaf;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.predicate.Domain;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.Reference;
import io.trino.sql.planner.DomainTranslator;
import io.trino.sql.planner.Symbol;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.BASE_TABLES_CHEAPER;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.ROUNDED_TIME;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.sql.ir.IrUtils.or;
import static java.util.Objects.requireNonNull;

/**
 * The periods of a view that a query splits: by a bound inside one, by rounding a time out of one, or by the past rules of a zone.
 * Their stored rows are left out, and their rows are read from the base tables.
 *
 * @param values what the query reads of times, which each stored row and each row from the tables is given as a column
 * @param stored for each stored column that the query reads, its symbol in the plan
 * @param borrowedKeys the symbols of those that are among {@link ViewShape#borrowedKeys}
 */
record PeriodEdges(BaseRows base, Optional<MissingRange> missingRange, Map<Symbol, PeriodValue> values, Map<Symbol, Symbol> stored, Set<Symbol> borrowedKeys)
{
    private record Period(Expression time, Expression sample) {}

    private record TableColumn(BaseScan scan, ColumnHandle handle, String name) {}

    /**
     * @param offered the values that a translator has given out so far
     * @param stored the plan's symbol for each of the view's columns
     */
    record Builder(
            BaseRows base,
            Optional<MissingRange> missingRange,
            Map<Symbol, PeriodValue> offered,
            Map<Symbol, Symbol> stored,
            Supplier<Set<Symbol>> borrowedKeys)
    {
        /**
         * Whether the rows of one of the view's groups can end up in several, and not just be kept or dropped.
         */
        boolean splitGroups(PlanBlock rows)
        {
            List<Expression> compound = rows.predicates().stream().filter(predicate -> !(predicate instanceof Reference)).toList();
            return !offered.isEmpty() && !Collections.disjoint(rows.withPredicates(compound).symbolsRead(), offered.keySet());
        }

        /**
         * Adds the values that are among the symbols read, if any.
         */
        ViewRead addTo(ViewRead view, Set<Symbol> read)
        {
            Map<Symbol, PeriodValue> values = ImmutableMap.copyOf(Maps.filterKeys(offered, read::contains));
            if (values.isEmpty()) {
                return view;
            }
            Set<Symbol> borrowed = ImmutableSet.copyOf(Maps.filterKeys(stored, borrowedKeys.get()::contains).values());
            PeriodEdges edges = new PeriodEdges(base, missingRange, values, ImmutableMap.copyOf(Maps.filterValues(stored, read::contains)), borrowed);
            return new ViewRead(
                    ViewRead.columnsAmong(stored.values(), Sets.union(read, symbols(edges.computed().values()))),
                    view.filters().stream().map(filter -> Expressions.substitute(filter, edges.computed())).toList(),
                    view.remainder(),
                    false,
                    new ViewRead.Unsettled(edges));
        }
    }

    /**
     * @throws Rejection if the periods cannot be told, or are all that the query wants
     */
    ViewRead settle(ViewRead view, TimeFacts facts)
    {
        Map<Period, Exceptions> split = new LinkedHashMap<>();
        Map<Expression, LateTimes> late = new HashMap<>();
        for (PeriodValue value : values.values()) {
            Exceptions exceptions = value.exceptions(
                    wanted(value.time()),
                    () -> checkCovers(late.computeIfAbsent(value.time(), time -> lateTimes(time, facts)), value));
            if (!exceptions.all().isNone()) {
                split.merge(new Period(value.time(), value.sample()), exceptions, Exceptions::union);
            }
        }

        List<Expression> kept = new ArrayList<>();
        List<Expression> selections = new ArrayList<>();
        split.forEach((period, exceptions) -> {
            kept.add(isIn(period.sample(), exceptions.all().complement()));
            Domain times = exceptions.wanted();
            if (times.isNone()) {
                return;
            }
            if (times.contains(wanted(period.time()))) {
                throw BASE_TABLES_CHEAPER.because("The query's range of time holds no whole period of the view. Group the view by a shorter period");
            }
            if (columnOf(period.time()).map(column -> facts.mayHave(column.scan(), column.handle(), times)).orElse(true)) {
                selections.add(isIn(period.time(), times));
            }
        });
        missingRange.ifPresent(range -> selections.add(range.outside()));

        Optional<Remainder> remainder = selections.isEmpty() ? Optional.empty() : Optional.of(base.remainder(
                missingRange.map(MissingRange::implied).orElse(base.view().rows().predicates()),
                or(selections),
                stored,
                Maps.transformValues(values, PeriodValue::meaning)));
        return new ViewRead(view.columns(), view.filters(), remainder, false, new ViewRead.Settled(ImmutableList.copyOf(kept), computed()));
    }

    private Map<Symbol, Expression> computed()
    {
        return Maps.transformValues(values, PeriodValue::value);
    }

    private Domain wanted(Expression time)
    {
        return base.subplan().facts().get().valuesOf(time);
    }

    private LateTimes lateTimes(Expression time, TimeFacts facts)
    {
        TableColumn column = columnOf(time).orElseThrow(() -> ROUNDED_TIME.because(
                "The query rounds a computed time, which can move it into the view's next period. Group the view by the query's own expression"));
        return facts.lateTimes(column.scan(), column.name());
    }

    // A refresh records late times only at the ends of the periods that the view groups by. The bounds of a column hold for any
    private LateTimes checkCovers(LateTimes late, PeriodValue value)
    {
        if (late.unproved().isEmpty() && !Collections.disjoint(symbols(value.sample()), borrowedKeys)) {
            throw ROUNDED_TIME.because("The query rounds a time, and needs a period of it that the view does not group by. Add that period to its GROUP BY");
        }
        return late;
    }

    private Optional<TableColumn> columnOf(Expression time)
    {
        for (Leaf leaf : base.covered()) {
            for (Map.Entry<Symbol, Symbol> column : leaf.columns().entrySet()) {
                if (leaf.content() instanceof Leaf.Table(BaseScan scan) && column.getValue().toSymbolReference().equals(time)) {
                    ColumnHandle handle = requireNonNull(scan.inCatalog().getAssignments().get(column.getKey()));
                    return Columns.tableColumnName(time).map(name -> new TableColumn(scan, handle, name));
                }
            }
        }
        return Optional.empty();
    }

    private Expression isIn(Expression time, Domain times)
    {
        Symbol placeholder = new Symbol(time.type(), "time");
        Expression predicate = new DomainTranslator(base.planning().metadata()).toPredicate(times, placeholder.toSymbolReference());
        return Expressions.substitute(predicate, Map.of(placeholder, time));
    }
}
