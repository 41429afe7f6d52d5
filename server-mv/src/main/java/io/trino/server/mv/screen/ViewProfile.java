package io.trino.server.mv.screen;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.collect.Multiset;
import com.google.common.collect.SetMultimap;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.expression.CanonicalPrinter;
import io.trino.server.mv.expression.Columns;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.expression.Facts;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.match.Reasons;
import io.trino.server.mv.shape.BaseScan;
import io.trino.server.mv.shape.Condition;
import io.trino.server.mv.shape.Leaf;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.spi.predicate.Domain;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.Lambda;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.PlanNode;

import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static com.google.common.collect.Iterables.concat;
import static io.trino.server.mv.expression.Expressions.references;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * The most that a view could give a query. It errs towards too much.
 */
public final class ViewProfile
{
    private final Map<String, Supply> tables;
    private final Optional<Set<String>> operators;

    /**
     * What the view has of one table.
     *
     * @param uses of each column, other than by a filter on it alone
     * @param filteredColumns those that have such a filter
     */
    record Supply(ListMultimap<String, Use> uses, Set<String> filteredColumns, List<Restriction> restrictions, boolean isGrouped)
    {
        static Supply of(Set<String> columns)
        {
            return new Supply(ImmutableListMultimap.copyOf(Maps.toMap(columns, _ -> Use.ANY).entrySet()), Set.of(), List.of(), false);
        }
    }

    /**
     * A key, an output or an aggregate.
     *
     * @param constants a query must have them all
     */
    record Use(Measure.Kind kind, Set<Object> constants)
    {
        static final Use ANY = new Use(Measure.Kind.OTHER, Set.of());
    }

    /**
     * The view has no row on which an expression over one table is outside these values.
     *
     * @param key the same for the same expression in any view
     */
    record Restriction(String key, Expression subject, Map<String, Symbol> columns, Domain values, Rejection rejection) {}

    private ViewProfile(Map<String, Supply> tables, Optional<Set<String>> operators)
    {
        this.tables = ImmutableMap.copyOf(tables);
        this.operators = operators;
    }

    /**
     * For a view that has not been planned.
     *
     * @param columns those that its query names, by the id of their table
     */
    public static ViewProfile of(Map<String, Set<String>> columns)
    {
        return new ViewProfile(Maps.transformValues(columns, Supply::of), Optional.empty());
    }

    /**
     * @param root with its columns pruned
     */
    public static ViewProfile of(Planning planning, PlanNode root, PlanBlock block, List<BaseScan> scans)
    {
        Set<Symbol> scanned = BaseScan.nodesIn(root).stream().flatMap(node -> node.getOutputSymbols().stream()).collect(toImmutableSet());
        Map<String, Set<String>> columns = new HashMap<>();
        for (BaseScan scan : scans) {
            columns.computeIfAbsent(scan.tableId(), _ -> new HashSet<>()).addAll(Maps.filterKeys(scan.columnNames(planning), scanned::contains).values());
        }
        Map<String, Supply> tables = new HashMap<>(Maps.transformValues(columns, Supply::of));

        Optional<Rows> grouped = block.leaves().size() == 1 && block.leaves().getFirst().content() instanceof Leaf.Groups groups
                ? Optional.of(Rows.under(block, groups))
                : Optional.empty();
        Rows rows = grouped.orElseGet(() -> Rows.of(block));
        Facts facts = new Facts(planning, rows.block().predicates());
        Multiset<String> occurrences = HashMultiset.create(Lists.transform(scans, BaseScan::tableId));
        for (Leaf leaf : rows.block().leaves()) {
            if (leaf.content() instanceof Leaf.Table(BaseScan scan) && occurrences.count(scan.tableId()) == 1) {
                tables.put(scan.tableId(), supplyOf(planning, leaf, rows, facts, grouped.isPresent()));
            }
        }
        return new ViewProfile(tables, Optional.of(operatorsIn(block).collect(toImmutableSet())));
    }

    public Set<String> tableIds()
    {
        return tables.keySet();
    }

    Map<String, Supply> tables()
    {
        return tables;
    }

    boolean mayHave(Leaf operator)
    {
        return operators.map(keys -> keys.contains(operator.key()))
                .orElseGet(() -> operator.scans().stream().anyMatch(scan -> tables.containsKey(scan.tableId())));
    }

    private static Supply supplyOf(Planning planning, Leaf leaf, Rows rows, Facts facts, boolean isGrouped)
    {
        SetMultimap<String, Use> uses = LinkedHashMultimap.create();
        BiConsumer<Set<Symbol>, Use> add = (columns, use) -> Rows.ofLeaf(leaf, columns).keySet().forEach(column -> uses.put(column, use));
        add.accept(symbols(rows.arguments()), Use.ANY);
        rows.values().forEach(value -> add.accept(symbols(value), new Use(Measure.Kind.OTHER, Measure.constantsIn(List.of(value)))));
        for (Measure measure : rows.measures()) {
            add.accept(measure.columns(), new Use(measure.kind(), measure.constants()));
            // The state behind it counts the rows that meet its conditions, whatever its value is
            List<Expression> conditions = measure.call().selection().lifted().rows().stream().map(Condition::tested).toList();
            add.accept(symbols(conditions), new Use(Measure.Kind.OTHER, Measure.constantsIn(conditions)));
        }
        // An equality lets one column stand for another
        List<Expression> predicates = rows.block().predicates();
        predicates.stream().map(Expressions::symbols).filter(columns -> columns.size() > 1).forEach(columns -> add.accept(columns, Use.ANY));
        return new Supply(
                ImmutableListMultimap.copyOf(uses),
                ImmutableSet.copyOf(Rows.ofLeaf(leaf, symbols(predicates)).keySet()),
                restrictions(planning, leaf, predicates, facts),
                isGrouped);
    }

    private static List<Restriction> restrictions(Planning planning, Leaf leaf, List<Expression> predicates, Facts facts)
    {
        CanonicalPrinter printer = new CanonicalPrinter(planning, Columns::meaningOf);
        Map<String, Restriction> restrictions = new LinkedHashMap<>();
        for (Expression predicate : predicates) {
            Set<Symbol> columns = symbols(predicate);
            if (columns.isEmpty() || Rows.ofLeaf(leaf, columns).size() < columns.size()) {
                continue;
            }
            for (Expression subject : concat(references(columns), predicate.children(), List.of(predicate))) {
                Domain values = subject instanceof Constant || subject instanceof Lambda ? Domain.all(BOOLEAN) : facts.valuesOf(subject);
                if (!values.isAll() && !values.isNone()) {
                    String key = printer.print(subject);
                    Rejection rejection = Reasons.filterNotImplied(List.of(predicate));
                    restrictions.putIfAbsent(key, new Restriction(key, subject, Rows.ofLeaf(leaf, symbols(subject)), values, rejection));
                }
            }
        }
        return List.copyOf(restrictions.values());
    }

    private static Stream<String> operatorsIn(PlanBlock block)
    {
        return block.leaves().stream().flatMap(leaf -> Stream.concat(Stream.of(leaf.key()), switch (leaf.content()) {
            case Leaf.Groups groups -> operatorsIn(groups.input());
            case Leaf.OuterJoin join -> operatorsIn(join.matched());
            case Leaf.Union union -> union.branches().stream().flatMap(ViewProfile::operatorsIn);
            default -> Stream.empty();
        }));
    }
}
