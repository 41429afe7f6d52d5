package io.trino.plugin.icebergmv.proof;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Correlated;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.LeftJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalars;
import io.trino.plugin.icebergmv.algebra.Scan;
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.state.Top;
import io.trino.spi.connector.SchemaTableName;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.groupsAsItCompares;

/**
 * The tables under a query's top aggregate, or under its top, with their filters and the equalities between them.
 * Query rewrite knows a join only by its tables and columns, so no join leads to a table of which any use is not understood.
 */
final class TableJoins
{
    private final Relation query;
    private final Top top;
    private final List<Scan> tables = new ArrayList<>();
    private final Map<Column, Scan> owners = new HashMap<>();
    private final Map<Column, Scalar> definitions = new HashMap<>();
    private final ListMultimap<Scan, Scalar> filters = ArrayListMultimap.create();
    private final ListMultimap<Pair, Scalar.Equal> keys = LinkedListMultimap.create();
    private final Set<Scan> padded = new HashSet<>();
    private final Set<Column> inUnknownFilters = new HashSet<>();
    private final Set<SchemaTableName> unprovable = new HashSet<>();
    private final List<Edge> edges = new ArrayList<>();
    private boolean hasOtherOperators;

    private record Pair(Scan first, Scan second) {}

    TableJoins(Relation query)
    {
        this.query = query;
        this.top = Top.of(query);
        if (top.steps().stream().allMatch(step -> step instanceof Project || step instanceof Filter)) {
            visit(top.core() instanceof Aggregate aggregate ? aggregate.input() : query);
        }
        if (top.core() instanceof Aggregate aggregate) {
            top.steps().forEach(step -> visitAboveGroups(step, aggregate));
        }
        giveUpOnFilteredKeys();
        keys.keySet().forEach(this::addEdges);
        edges.removeIf(edge -> unprovable.contains(edge.to().scan().table().getSchemaTableName()));
    }

    /**
     * Each join in both directions, as far as a proof is possible.
     */
    List<Edge> edges()
    {
        return edges;
    }

    List<Scan> tables()
    {
        return tables;
    }

    List<Scalar> filtersOf(Scan table)
    {
        return filters.get(table);
    }

    /**
     * Whether it is on the optional side of an outer join.
     */
    boolean isPadded(Scan table)
    {
        return padded.contains(table);
    }

    /**
     * Whether nothing but the edges and the filters decides the rows, and the joins are as few as can connect the tables.
     */
    boolean areAllEdges()
    {
        return !hasOtherOperators && unprovable.isEmpty() && keys.keySet().size() == tables.size() - 1;
    }

    boolean isGrouped()
    {
        return top.core() instanceof Aggregate;
    }

    /**
     * The position of the query's own {@code count(*)}.
     */
    OptionalInt countColumn()
    {
        Map<Column, Call> calls = top.core() instanceof Aggregate aggregate ? aggregate.calls() : Map.of();
        Map<Column, Column> originals = top.originals();
        return IntStream.range(0, query.columns().size())
                .filter(position -> Call.of("count").equals(calls.get((Column) query.columns().get(position).replace(originals))))
                .findFirst();
    }

    /**
     * The value in terms of the tables' columns.
     */
    Scalar resolve(Scalar value)
    {
        return value.replace(definitions);
    }

    /**
     * Whether it is a column or a cast of one, and so NULL where its table is padded.
     */
    static boolean isPlain(Scalar value)
    {
        return value instanceof Column || (value instanceof Scalar.Fragment(List<String> text, List<Scalar> arguments, _, _)
                && arguments.size() == 1
                && text.getFirst().equals("CAST(")
                && text.getLast().matches(" AS [\\w ]+(\\([\\d, ]+\\))?\\)")
                && isPlain(arguments.getFirst()));
    }

    private List<Scan> visit(Relation relation)
    {
        List<Scan> found = new ArrayList<>();
        switch (relation) {
            case Scan scan -> {
                if (!Collections.disjoint(owners.keySet(), scan.columns())) {
                    giveUpOn(List.of(scan));
                }
                scan.columns().forEach(column -> owners.put(column, scan));
                tables.add(scan);
                found.add(scan);
            }
            case Project project -> {
                found.addAll(visit(project.input()));
                define(project);
            }
            case Filter _, InnerJoin _ -> {
                relation.inputs().forEach(input -> found.addAll(visit(input)));
                relation.scalars().forEach(conjunct -> addConjunct(resolve(conjunct), found));
            }
            case LeftJoin join -> {
                found.addAll(visit(join.left()));
                List<Scan> optional = visit(join.right());
                join.conjuncts().forEach(conjunct -> addOuterConjunct(resolve(conjunct), optional));
                hasOtherOperators |= linksSeveralPairs(join);
                padded.addAll(optional);
                join.right().columns().forEach(this::hideIfConstant);
                found.addAll(optional);
            }
            case Correlated _, Unnest _ -> {
                found.addAll(visit(relation.inputs().getFirst()));
                relation.inputs().stream().skip(1).map(Derivation::scans).forEach(this::giveUpOn);
                hasOtherOperators = true;
            }
            default -> {
                giveUpOn(Derivation.scans(relation));
                hasOtherOperators = true;
            }
        }
        return found;
    }

    // Such a join pads a row where either key fails, and its preserved tables need not be joined to each other
    private boolean linksSeveralPairs(LeftJoin join)
    {
        return join.conjuncts().stream()
                .flatMap(conjunct -> pairOf(resolve(conjunct)).stream())
                .map(pair -> Set.of(pair.first(), pair.second()))
                .distinct()
                .count() > 1;
    }

    // It is NULL on a padded row, so it is taken for an unknown value
    private void hideIfConstant(Column column)
    {
        if (resolve(column).columns().isEmpty()) {
            definitions.put(column, Scalars.sql(column.type(), "(?)", new Column(column.type())));
        }
    }

    // A filter on one table's key is also one on each key that it is joined to
    private void visitAboveGroups(Relation step, Aggregate groups)
    {
        if (step instanceof Project project) {
            define(project);
        }
        else if (step.scalars().stream().anyMatch(conjunct -> !groups.calls().keySet().containsAll(resolve(conjunct).columns()))) {
            giveUpOn(tables);
        }
    }

    private void define(Project project)
    {
        project.assignments().forEach((column, value) -> definitions.put(column, resolve(value)));
    }

    private void addConjunct(Scalar conjunct, List<Scan> inScope)
    {
        Optional<Scan> owner = ownerOf(conjunct).filter(table -> !padded.contains(table));
        if (owner.isPresent()) {
            filters.put(owner.get(), conjunct);
            return;
        }
        hasOtherOperators |= !owners.keySet().containsAll(conjunct.columns());
        pairOf(conjunct).ifPresentOrElse(
                pair -> addKey(pair, (Scalar.Equal) conjunct),
                () -> addUnknownFilter(conjunct, conjunct.columns().isEmpty() ? inScope : List.of()));
    }

    private void addOuterConjunct(Scalar conjunct, List<Scan> optional)
    {
        pairOf(conjunct)
                .filter(pair -> optional.contains(pair.first()) != optional.contains(pair.second()))
                .ifPresentOrElse(pair -> addKey(pair, (Scalar.Equal) conjunct), () -> addUnknownFilter(conjunct, optional));
    }

    private void addUnknownFilter(Scalar conjunct, List<Scan> alsoFiltered)
    {
        inUnknownFilters.addAll(conjunct.columns());
        giveUpOn(Relation.concat(alsoFiltered, tablesOf(conjunct)));
    }

    // Query rewrite may see such a filter on any key that its column is joined to
    private void giveUpOnFilteredKeys()
    {
        boolean spread = true;
        while (spread) {
            List<Scalar.Equal> filtered = keys.values().stream().filter(key -> !Collections.disjoint(key.columns(), inUnknownFilters)).toList();
            filtered.forEach(key -> giveUpOn(tablesOf(key)));
            spread = inUnknownFilters.addAll(columnsOf(filtered));
        }
    }

    private void addKey(Pair pair, Scalar.Equal equal)
    {
        // Computed after padding, such a key may match rows that are not in its table
        if ((padded.contains(pair.first()) && !isPlain(equal.left())) || (padded.contains(pair.second()) && !isPlain(equal.right()))) {
            giveUpOn(List.of(pair.first(), pair.second()));
        }
        Pair reversed = new Pair(pair.second(), pair.first());
        if (keys.containsKey(reversed)) {
            keys.put(reversed, new Scalar.Equal(equal.right(), equal.left()));
        }
        else {
            keys.put(pair, equal);
        }
    }

    private void addEdges(Pair pair)
    {
        Edge forward = new Edge(
                new Edge.End(pair.first(), List.copyOf(Lists.transform(keys.get(pair), Scalar.Equal::left)), List.copyOf(filters.get(pair.first()))),
                new Edge.End(pair.second(), List.copyOf(Lists.transform(keys.get(pair), Scalar.Equal::right)), List.copyOf(filters.get(pair.second()))));
        for (Edge edge : List.of(forward, forward.reversed())) {
            edges.add(edge);
            // A padded row is not in its table, so its key must match nothing
            if (padded.contains(edge.from().scan()) && !edge.from().keys().stream().allMatch(TableJoins::isPlain)) {
                giveUpOn(List.of(edge.to().scan()));
            }
        }
    }

    // Keys are counted by grouping them, which must agree with their equality
    private Optional<Pair> pairOf(Scalar conjunct)
    {
        if (conjunct instanceof Scalar.Equal(Scalar left, Scalar right) && left.type().equals(right.type()) && groupsAsItCompares(left.type())) {
            return ownerOf(left).flatMap(first -> ownerOf(right).filter(second -> !second.equals(first)).map(second -> new Pair(first, second)));
        }
        return Optional.empty();
    }

    /**
     * Present if the value can be computed for any row of one table, with no error and at any time.
     */
    private Optional<Scan> ownerOf(Scalar value)
    {
        Set<Scan> read = tablesOf(value);
        boolean isKnown = read.size() == 1 && owners.keySet().containsAll(value.columns()) && !value.canFail() && !value.readsClock();
        return read.stream().findFirst().filter(_ -> isKnown);
    }

    private Set<Scan> tablesOf(Scalar value)
    {
        return value.columns().stream().flatMap(column -> Optional.ofNullable(owners.get(column)).stream()).collect(toImmutableSet());
    }

    private void giveUpOn(Collection<Scan> scans)
    {
        scans.forEach(scan -> unprovable.add(scan.table().getSchemaTableName()));
    }
}
