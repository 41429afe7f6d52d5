package io.trino.plugin.icebergmv.incremental.rule;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Read;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scan;
import io.trino.plugin.icebergmv.algebra.Stored;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.incremental.Inputs;
import io.trino.plugin.icebergmv.incremental.Inputs.Change;
import io.trino.spi.connector.CatalogSchemaTableName;

import java.util.Collection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;

/**
 * Derives, for one refresh, what each operator of a query gave before, what it gives now, and how that changed.
 * It asks the passes first, and then the operator's rule.
 */
public final class Derivation
{
    private final Inputs inputs;
    private final StoredNodes storedNodes;
    private final List<Pass> passes;
    private final Map<CatalogSchemaTableName, Optional<Change>> changes = new HashMap<>();
    private final IdentityHashMap<Relation, Boolean> changed = new IdentityHashMap<>();
    private final IdentityHashMap<Relation, Relation> previous = new IdentityHashMap<>();
    private final IdentityHashMap<Relation, Relation> current = new IdentityHashMap<>();
    private final IdentityHashMap<Relation, Delta> deltas = new IdentityHashMap<>();
    private final Set<Relation> readWhole = Sets.newIdentityHashSet();
    private final Set<Relation> searched = Sets.newIdentityHashSet();

    public Derivation(Inputs inputs, StoredNodes storedNodes, List<Pass> passes)
    {
        this.inputs = inputs;
        this.storedNodes = storedNodes;
        this.passes = ImmutableList.copyOf(passes);
    }

    /**
     * The tables that the relation reads, other than through a store.
     */
    public static List<Scan> scans(Relation relation)
    {
        return Scan.among(relation.descendants());
    }

    /**
     * Those, and the stores.
     */
    public static List<Relation> leaves(Relation relation)
    {
        return relation.descendants().stream().filter(node -> node instanceof Scan || node instanceof Stored).collect(toImmutableList());
    }

    /**
     * About how many rows these tables and stores have together. An empty one counts as a row.
     */
    public long rowsOf(Collection<? extends Relation> leaves)
    {
        return leaves.stream()
                .mapToLong(leaf -> Math.max(1, leaf instanceof Scan scan ? inputs.rows(scan.table()) : storedNodes.rows(this, (Stored) leaf)))
                .sum();
    }

    StoredNodes storedNodes()
    {
        return storedNodes;
    }

    public Inputs inputs()
    {
        return inputs;
    }

    /**
     * Whether the passes that spend stages to read fewer rows are left out. The stores then leave out theirs too.
     */
    public boolean savesStages()
    {
        return passes.stream().noneMatch(Pass::addsStages);
    }

    /**
     * The tables and stores under the operators that had no key to find their touched rows by, and are evaluated whole.
     */
    public Set<Relation> readWhole()
    {
        return readWhole;
    }

    /**
     * Those that are read once, for a few rows that no key leads to.
     */
    public Set<Relation> searched()
    {
        return searched;
    }

    public Relation search(Relation relation, Moment moment)
    {
        searched.addAll(leaves(relation));
        return at(relation, moment);
    }

    public Optional<Change> change(CatalogSchemaTableName table)
    {
        return changes.computeIfAbsent(table, _ -> inputs.change(table).filter(change -> change.addedRows() > 0 || change.removedRows() > 0));
    }

    public boolean hasChanged(Relation relation)
    {
        Boolean result = changed.get(relation);
        if (result == null) {
            result = (relation instanceof Scan scan && change(scan.table()).isPresent())
                    || (relation instanceof Stored stored && hasChanged(stored.definition()))
                    || relation.scalars().stream().anyMatch(Scalar::readsClock)
                    || relation.inputs().stream().anyMatch(this::hasChanged);
            changed.put(relation, result);
        }
        return result;
    }

    public Relation at(Relation relation, Moment moment)
    {
        Moment effective = moment == Moment.PREVIOUS && hasChanged(relation) ? Moment.PREVIOUS : Moment.CURRENT;
        IdentityHashMap<Relation, Relation> known = effective == Moment.PREVIOUS ? previous : current;
        Relation result = known.get(relation);
        if (result == null) {
            result = switch (relation) {
                case Scan scan when effective == Moment.PREVIOUS -> new Read(change(scan.table()).orElseThrow().previous(), scan.names());
                case Scan scan -> new Read(inputs.current(scan.table()), scan.names());
                case Stored stored -> storedNodes.at(this, stored, hasChanged(stored) ? effective : Moment.PREVIOUS);
                case Filter filter -> new Filter(
                        at(filter.input(), effective),
                        filter.conjuncts().stream().map(conjunct -> at(conjunct, effective)).collect(toImmutableList()));
                default -> relation.withInputs(relation.inputs().stream().map(input -> at(input, effective)).collect(toImmutableList()));
            };
            known.put(relation, result);
        }
        return result;
    }

    public Scalar at(Scalar value, Moment moment)
    {
        if (moment == Moment.CURRENT) {
            return value;
        }
        return value.replace(leaf -> leaf instanceof Scalar.Clock clock ? Clocks.valueAt(clock, inputs.previousClock()) : leaf);
    }

    public Optional<Delta> delta(Relation relation)
    {
        Delta result = deltas.get(relation);
        if (result == null && hasChanged(relation)) {
            result = firstPass(pass -> pass.delta(this, relation)).orElseGet(() -> Rule.of(relation).delta(this));
            deltas.put(relation, result);
        }
        return Optional.ofNullable(result);
    }

    /**
     * {@link Rule#touched}, for those of the columns that the relation has.
     */
    public Optional<Relation> touched(Relation relation, Collection<Column> columns)
    {
        if (!hasChanged(relation)) {
            return Optional.empty();
        }
        Set<Column> own = relation.columns().stream().filter(ImmutableSet.copyOf(columns)::contains).collect(toImmutableSet());
        Relation rows = firstPass(pass -> pass.touched(this, relation, own)).orElseGet(() -> Rule.of(relation).touched(this, own));
        return Optional.of(Project.keeping(rows, own));
    }

    /**
     * The values that these keys have in the relation's changed rows.
     */
    Optional<Slice.Source> touchedValues(Relation relation, List<? extends Scalar> keys)
    {
        return touched(relation, columnsOf(keys)).map(rows -> new Slice.Source(rows, keys));
    }

    /**
     * The slice of a node that holds all its changes, when a row of the source can change only the node's rows with the same keys.
     */
    public Slice touchedSlice(Relation node, Relation source, List<? extends Scalar> keys)
    {
        return keys.isEmpty() ? whole(node) : Slice.fromSources(this, keys, ImmutableList.of(touchedValues(source, keys).orElseThrow()));
    }

    public Slice whole(Relation node)
    {
        readWhole.addAll(leaves(node));
        return Slice.everything(this);
    }

    public Relation superset(Relation relation, Moment moment)
    {
        return Stability.of(relation).rowsRepeat() ? at(relation, moment) : Rule.of(relation).superset(this, moment);
    }

    /**
     * The change of any relation, given a slice that holds it. Rows of different moments never meet.
     */
    Delta difference(Relation relation, Slice slice)
    {
        Slice smallest = shrink(slice, relation);
        Delta added = Delta.adding(smallest.of(at(relation, Moment.CURRENT)));
        Delta removed = Delta.removing(smallest.of(at(relation, Moment.PREVIOUS)));
        return Delta.union(ImmutableList.of(added, removed), relation.columns());
    }

    /**
     * The touched rows of any relation, given a slice that holds them.
     */
    Relation bothMoments(Relation relation, Slice slice, Set<Column> columns)
    {
        Slice smallest = shrink(slice, relation);
        return UnionAll.of(Stream.of(Moment.values()).map(moment -> smallest.of(superset(relation, moment))).collect(toImmutableList()), columns);
    }

    /**
     * Each row that a relation has now with each of a few rows, of which there are most often none.
     */
    public Relation crossJoinIfAny(Relation relation, Relation fewRows)
    {
        return GatedJoin.join(inputs, at(relation, Moment.CURRENT), fewRows, ImmutableList.of());
    }

    /**
     * A left join, subquery or lateral join, with a few rows for its left input.
     *
     * @param slice holds those rows
     */
    public Relation lookUp(Relation lookup, Relation fewRows, Slice slice)
    {
        return firstPass(pass -> pass.lookUp(lookup, fewRows, slice))
                .orElseGet(() -> lookup.withInputs(ImmutableList.of(fewRows, lookup.inputs().getLast())));
    }

    Relation rowsIn(Slice slice, Relation relation)
    {
        return firstPass(pass -> pass.slice(slice, relation)).orElseGet(() -> slice.above(relation));
    }

    private Slice shrink(Slice slice, Relation relation)
    {
        return firstPass(pass -> pass.shrink(slice, relation)).orElse(slice);
    }

    private <T> Optional<T> firstPass(Function<Pass, Optional<T>> question)
    {
        for (Pass pass : passes) {
            Optional<T> answer = question.apply(pass);
            if (answer.isPresent()) {
                return answer;
            }
        }
        return Optional.empty();
    }
}
