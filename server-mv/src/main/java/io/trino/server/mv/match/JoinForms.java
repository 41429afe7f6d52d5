package io.trino.server.mv.match;

import com.google.common.collect.Multiset;
import io.trino.plugin.icebergmv.common.protocol.JoinUse;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.shape.Leaf;
import io.trino.server.mv.shape.OuterJoins;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.sql.ir.Expression;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableMultiset.toImmutableMultiset;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.server.mv.shape.OuterJoins.leavesRead;
import static java.util.Comparator.comparing;

/**
 * Changes a view's joins until each of its leaves could be one of a query's. An outer join can lose its padded rows.
 * Where the view's refresh has proved that no row comes or goes by it, a join can also be left out, and an inner one can stand for a left one.
 */
final class JoinForms
{
    // There is a choice only among the joins of one table
    private static final int MAX_STEPS = 200;

    private final Planning planning;
    private final Multiset<String> queryLeaves;
    private final Multiset<String> queryTables;
    private final Set<String> optionalTables;
    private final Multiset<String> joinedTables;

    /**
     * @param wholeJoin the block that the query joins this one into. A table of it is better taken from the view than joined again
     */
    JoinForms(Planning planning, PlanBlock query, PlanBlock wholeJoin)
    {
        this.planning = planning;
        this.queryLeaves = LeafMappings.keys(query);
        this.queryTables = tablesOf(query.leaves());
        this.optionalTables = optionalTablesOf(query);
        this.joinedTables = tablesOf(wholeJoin.leaves());
    }

    static Set<String> optionalTablesOf(PlanBlock block)
    {
        return tablesOf(block.leaves().stream().filter(leaf -> leaf.content() instanceof Leaf.OuterJoin).toList()).elementSet();
    }

    List<ViewPattern> of(ViewPattern view)
    {
        Set<String> innerJoined = view.rows().leaves().stream().filter(leaf -> leaf.content() instanceof Leaf.Table).map(Leaf::id).collect(toImmutableSet());
        List<ViewPattern> forms = new ArrayList<>();
        List<ViewPattern> pending = new ArrayList<>(List.of(view));
        for (int step = 0; step < MAX_STEPS && !pending.isEmpty(); step++) {
            ViewPattern form = pending.removeLast();
            Multiset<String> leaves = LeafMappings.keys(form.rows());
            // The later leaves hang from the earlier, and a leaf that the query lacks altogether leaves no choice
            List<String> excess = form.rows().leaves().reversed().stream()
                    .map(Leaf::key)
                    .distinct()
                    .filter(key -> leaves.count(key) > queryLeaves.count(key))
                    .sorted(comparing(queryLeaves::contains))
                    .toList();
            if (excess.isEmpty()) {
                forms.add(form);
            }
            else if (form.rows().leaves().size() > 1 || form.rows().leaves().getFirst().content() instanceof Leaf.OuterJoin) {
                excess.stream().map(key -> withoutOneLeaf(form, key, innerJoined)).filter(next -> !next.isEmpty()).findFirst().ifPresent(pending::addAll);
            }
        }
        return forms;
    }

    /**
     * @param innerJoined the ids of the tables that the view's own query joins so. No join is turned back into what it was
     */
    private List<ViewPattern> withoutOneLeaf(ViewPattern view, String key, Set<String> innerJoined)
    {
        return view.rows().leaves().stream()
                .filter(leaf -> leaf.key().equals(key))
                .flatMap(leaf -> switch (leaf.content()) {
                    case Leaf.Table _ -> Stream.concat(
                            withoutTable(view, leaf).stream(),
                            innerJoined.contains(leaf.id()) ? withLeftJoin(view, leaf).stream() : Stream.empty());
                    case Leaf.OuterJoin join when JoinUses.tablesOf(leaf).map(Leaf::id).noneMatch(innerJoined::contains) -> Stream.concat(
                            join.halves().isEmpty() ? withoutLeftJoin(view, leaf).stream() : halvesOf(view, leaf, join),
                            withInnerJoin(view, leaf, join).stream());
                    default -> Stream.<ViewPattern>empty();
                })
                .toList();
    }

    private Optional<ViewPattern> withoutTable(ViewPattern view, Leaf table)
    {
        if (!isSpare(view, table) || isPassedOn(view.rows(), table)) {
            return Optional.empty();
        }
        JoinUses joins = new JoinUses(view.rows());
        List<Expression> condition = joins.conditionOf(table);
        List<JoinUse> merged = mergedKeys(view, joins, table);
        List<JoinUse> otherKey = merged.isEmpty() || joins.hasOnlyPlainKeys(table) ? List.of() : merged;
        return joins.ofInnerJoin(table, JoinUse.Kind.OMITS_INNER)
                .map(uses -> view.without(table, condition, joins.equalValues(table)).using(uses).using(otherKey));
    }

    private Optional<ViewPattern> withoutLeftJoin(ViewPattern view, Leaf leaf)
    {
        JoinUses joins = new JoinUses(view.rows());
        if (!isSpare(view, leaf) || isPassedOn(view.rows(), leaf) || !joins.conditionOf(leaf).isEmpty()) {
            return Optional.empty();
        }
        return joins.ofLeftJoin(leaf, JoinUse.Kind.OMITS_OUTER).map(uses -> view.without(leaf, List.of(), Map.of()).using(uses));
    }

    private Optional<ViewPattern> withLeftJoin(ViewPattern view, Leaf table)
    {
        if (!optionalTables.contains(table.key())) {
            return Optional.empty();
        }
        JoinUses joins = new JoinUses(view.rows());
        List<JoinUse> otherKey = mergedKeys(view, joins, table);
        return joins.ofInnerJoin(table, JoinUse.Kind.INNER_AS_OUTER)
                .map(uses -> view.converted(OuterJoins.asLeftJoin(planning, view.rows(), table, joins.conditionOf(table))).using(uses).using(otherKey))
                .filter(next -> hasMoreOfQuery(view, next));
    }

    // Stored keys that the join makes equal are taken for one, but would differ on a new row that finds no match
    private static List<JoinUse> mergedKeys(ViewPattern view, JoinUses joins, Leaf table)
    {
        return view.groups().filter(ViewPattern.Groups::mergesColumns).flatMap(_ -> joins.ofInnerJoin(table, JoinUse.Kind.OTHER_KEY)).orElse(List.of());
    }

    private Optional<ViewPattern> withInnerJoin(ViewPattern view, Leaf leaf, Leaf.OuterJoin join)
    {
        Multiset<String> tables = tablesOf(List.of(leaf));
        return tables.isEmpty() || tables.stream().anyMatch(queryTables::contains) ? Optional.of(view.withInnerJoin(leaf, join)) : Optional.empty();
    }

    private Stream<ViewPattern> halvesOf(ViewPattern view, Leaf leaf, Leaf.OuterJoin join)
    {
        return IntStream.range(0, join.halves().size())
                .filter(side -> queryLeaves.contains(join.halves().get(side).leaves().getLast().key()))
                .mapToObj(side -> view.preserving(leaf, join, side));
    }

    private boolean hasMoreOfQuery(ViewPattern view, ViewPattern next)
    {
        Multiset<String> before = LeafMappings.keys(view.rows());
        Multiset<String> after = LeafMappings.keys(next.rows());
        return after.elementSet().stream().anyMatch(key -> after.count(key) > before.count(key) && queryLeaves.contains(key));
    }

    private boolean isSpare(ViewPattern view, Leaf leaf)
    {
        Multiset<String> viewTables = tablesOf(view.rows().leaves());
        return view.keepsGroupsWithout(leaf) && JoinUses.tablesOf(leaf).map(Leaf::key).allMatch(table -> viewTables.count(table) > joinedTables.count(table));
    }

    private static boolean isPassedOn(PlanBlock block, Leaf leaf)
    {
        return block.leaves().stream().flatMap(other -> other.arguments().values().stream()).anyMatch(argument -> leavesRead(argument).contains(leaf.id()));
    }

    private static Multiset<String> tablesOf(List<Leaf> leaves)
    {
        return leaves.stream().flatMap(JoinUses::tablesOf).map(Leaf::key).collect(toImmutableMultiset());
    }
}
