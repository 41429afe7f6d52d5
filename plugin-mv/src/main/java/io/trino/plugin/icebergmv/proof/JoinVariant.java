package io.trino.plugin.icebergmv.proof;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.LeftJoin;
import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Pushdown;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scan;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.common.protocol.JoinUse;
import io.trino.plugin.icebergmv.incremental.Maintenance;
import io.trino.plugin.icebergmv.incremental.StateChoice;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.maintain.InspectedQuery;
import io.trino.plugin.icebergmv.maintain.InspectedView;
import io.trino.plugin.icebergmv.view.JoinProof;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceState;
import org.apache.iceberg.TableMetadata;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;
import static java.util.Objects.requireNonNull;

/**
 * A stale view's query with its joins as another query uses them. By the proof, the stored rows were this variant's too, so it can be brought up to date
 * from them, and nothing need be proved of the change. A table that the other query omits stays as the refresh read it, with its unique keys,
 * and is joined by a left join: so each new row counts once.
 */
public final class JoinVariant
{
    private final Relation query;
    private final TableJoins joins;
    private final Map<Scan, Use> uses = new HashMap<>();
    private final Set<Scan> converted = new HashSet<>();

    private record Use(JoinUse.Kind kind, Edge edge) {}

    private JoinVariant(Relation query)
    {
        this.query = query;
        this.joins = new TableJoins(query);
    }

    /**
     * Empty if the query has no such variant that the stored state suits.
     *
     * @param wanted all proved, and each one that omits a table for unique keys
     */
    public static Optional<InspectedView> of(InspectedView inspected, List<JoinUse> wanted)
    {
        if (wanted.isEmpty()) {
            return Optional.of(inspected);
        }
        InspectedQuery query = inspected.query();
        if (!(query.analyzed().plan() instanceof Outcome.Possible(Relation plan)) || !(query.maintenance() instanceof Outcome.Possible(Maintenance rules))) {
            return Optional.empty();
        }
        JoinVariant variant = new JoinVariant(plan);
        if (!wanted.stream().allMatch(variant::add)) {
            return Optional.empty();
        }
        RefreshState state = inspected.view().state().orElseThrow();
        Relation changed = variant.convert(plan);
        // Which side of a join has partial groups follows from the join's form
        if (!variant.isComplete() || (!variant.converted.isEmpty() && rules.hasPartialGroups())) {
            return Optional.empty();
        }
        Outcome<Maintenance> variantRules = rules.withJoins(changed, StateChoice.asRecorded(state.contents().keptState()));
        return variant.sources(inspected, state).map(sources -> new InspectedView(
                inspected.session(),
                inspected.catalog(),
                inspected.view(),
                new InspectedQuery(query.analyzed(), sources, query.uncertainty(), variantRules),
                inspected.declaredTypes(),
                inspected.phases()));
    }

    private boolean add(JoinUse use)
    {
        List<Edge> edges = joins.edges().stream().filter(edge -> edge.key().equals(JoinProof.Key.of(use))).toList();
        return edges.size() == 1 && uses.put(edges.getFirst().to().scan(), new Use(use.kind(), edges.getFirst())) == null;
    }

    private boolean isComplete()
    {
        return converted.containsAll(Maps.filterValues(uses, use -> use.kind() != JoinUse.Kind.OMITS_OUTER).keySet());
    }

    private Optional<List<SourceState>> sources(InspectedView inspected, RefreshState state)
    {
        Set<Scan> omitted = Maps.filterValues(uses, use -> use.kind().omits()).keySet();
        List<SourceState> sources = new ArrayList<>();
        for (SourceState source : inspected.query().sources()) {
            Set<Scan> scans = joins.tables().stream().filter(scan -> scan.table().equals(source.qualifiedName())).collect(toImmutableSet());
            Optional<SourceState> before = state.sources().stream().filter(earlier -> earlier.qualifiedName().equals(source.qualifiedName())).findFirst();
            if (scans.stream().noneMatch(omitted::contains) || before.isEmpty()) {
                sources.add(source);
                continue;
            }
            TableMetadata table = inspected.table(source.tableName()).operations().current();
            boolean isSame = SnapshotLineage.haveSameRows(table, before.get().snapshotId(), source.snapshotId());
            if (!isSame && (!omitted.containsAll(scans) || SnapshotLineage.hasExpired(table, before.get().snapshotId()))) {
                return Optional.empty();
            }
            sources.add(isSame ? source : source.withSnapshotId(before.get().snapshotId()));
        }
        return Optional.of(sources);
    }

    private Relation convert(Relation relation)
    {
        Relation node = relation.withInputs(relation.inputs().stream().map(this::convert).toList());
        return switch (node) {
            case InnerJoin join -> toOuter(join);
            case LeftJoin join -> toInner(join);
            default -> node;
        };
    }

    private Relation toInner(LeftJoin join)
    {
        List<Scan> optional = Derivation.scans(join.right());
        if (optional.isEmpty() || !optional.stream().allMatch(scan -> isUsedAs(scan, Set.of(JoinUse.Kind.OUTER_AS_INNER)))) {
            return join;
        }
        converted.addAll(optional);
        return Pushdown.innerJoin(join.left(), join.right(), join.conjuncts());
    }

    private Relation toOuter(InnerJoin join)
    {
        List<Relation> optional = new ArrayList<>(join.inputs().stream().filter(this::becomesOptional).toList());
        List<Relation> kept = join.inputs().stream().filter(input -> !becomesOptional(input)).toList();
        if (optional.isEmpty() || kept.isEmpty()) {
            return join;
        }
        List<Scalar> pending = new ArrayList<>(join.conjuncts());
        List<Scalar> amongKept = takeAmong(pending, kept);
        Relation rows = kept.size() == 1 ? Filter.of(kept.getFirst(), amongKept) : new InnerJoin(kept, amongKept);
        Map<Scan, Use> attached = new HashMap<>();
        while (!optional.isEmpty()) {
            List<Scan> present = Derivation.scans(rows);
            Optional<Relation> next = optional.stream().filter(input -> present.contains(useOf(input).edge().from().scan())).findFirst();
            if (next.isEmpty()) {
                return join;
            }
            optional.removeIf(input -> input == next.get());
            Use use = useOf(next.get());
            List<Scalar> keys = takeAmong(pending, List.of(rows, next.get()));
            if (keys.size() != use.edge().to().keys().size() || !suitsUnmatchedRows(use)) {
                return join;
            }
            rows = new LeftJoin(rows, next.get(), keys, LeftJoin.BuildSide.RIGHT);
            if (use.kind().omits()) {
                rows = withKeysOfLeft((LeftJoin) rows);
            }
            attached.put(use.edge().to().scan(), use);
        }
        converted.addAll(attached.keySet());
        return rows;
    }

    /**
     * The other query takes an omitted table's key for the value that it was joined to, which a new row has whether or not it finds a match.
     */
    private Relation withKeysOfLeft(LeftJoin join)
    {
        Map<Column, Scalar> equalValues = new HashMap<>();
        for (Scalar.Equal key : Scalar.Equal.between(join.conjuncts(), join.left().columns(), join.right().columns())) {
            if (joins.resolve(key.right()) instanceof Column column) {
                equalValues.putIfAbsent(column, key.left());
            }
        }
        Set<Column> optional = ImmutableSet.copyOf(join.right().columns());
        return new Project(join, Maps.toMap(ImmutableSet.copyOf(join.columns()), column -> {
            Scalar value = joins.resolve(column);
            return optional.contains(column) && equalValues.keySet().containsAll(value.columns()) ? value.replace(equalValues) : column;
        }));
    }

    private boolean suitsUnmatchedRows(Use use)
    {
        // The inner join also drops the padded rows of the table that it hangs from, which the other query may rely on
        if (joins.isPadded(use.edge().from().scan())) {
            return false;
        }
        Edge.End end = use.edge().to();
        return use.kind().omits() ? !hasDisguisedColumn(end) && Set.copyOf(end.keys()).size() == end.keys().size() : !combinesKeys(use.edge());
    }

    // The other query takes coalesce of the two keys for one of them, since that is how USING is planned
    private boolean combinesKeys(Edge edge)
    {
        Set<Column> from = columnsOf(edge.from().keys());
        Set<Column> to = columnsOf(edge.to().keys());
        return query.descendants().stream()
                .filter(node -> node instanceof Project || node instanceof Aggregate)
                .flatMap(node -> node.scalars().stream())
                .map(value -> joins.resolve(value).columns())
                .anyMatch(read -> !Collections.disjoint(read, from) && !Collections.disjoint(read, to));
    }

    // The other query may simplify such a key to its column, as it does a cast to the same type, and then needs it to have the other side's value
    private static boolean hasDisguisedColumn(Edge.End end)
    {
        return end.keys().stream().anyMatch(key -> !(key instanceof Column) && key.columns().stream().map(Column::type).anyMatch(key.type()::equals));
    }

    // All of its filters must go with it, and padding must make no other value than computing its columns from NULL would
    private boolean becomesOptional(Relation input)
    {
        List<Relation> nodes = input.descendants();
        return nodes.getLast() instanceof Scan scan
                && isUsedAs(scan, Set.of(JoinUse.Kind.OMITS_INNER, JoinUse.Kind.INNER_AS_OUTER))
                && nodes.stream().allMatch(node -> node instanceof Scan || node instanceof Filter || node instanceof Project)
                && nodes.stream().filter(Filter.class::isInstance).mapToInt(filter -> filter.scalars().size()).sum() == joins.filtersOf(scan).size()
                && input.columns().stream().map(joins::resolve).allMatch(TableJoins::isPlain);
    }

    private boolean isUsedAs(Scan scan, Set<JoinUse.Kind> kinds)
    {
        Use use = uses.get(scan);
        return use != null && kinds.contains(use.kind());
    }

    private Use useOf(Relation input)
    {
        return requireNonNull(uses.get(Derivation.scans(input).getFirst()));
    }

    private static List<Scalar> takeAmong(List<Scalar> pending, List<Relation> inputs)
    {
        Set<Column> available = inputs.stream().flatMap(input -> input.columns().stream()).collect(toImmutableSet());
        List<Scalar> ready = pending.stream().filter(conjunct -> available.containsAll(conjunct.columns())).toList();
        pending.removeAll(ready);
        return ready;
    }
}
