package io.trino.plugin.icebergmv.incremental;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableMultiset;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Multiset;
import com.google.common.collect.Sets;
import io.trino.plugin.icebergmv.algebra.NotMaintainableException;
import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Read;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scan;
import io.trino.plugin.icebergmv.algebra.Stored;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.common.reason.ReasonCode;
import io.trino.plugin.icebergmv.incremental.pass.ImpliedFilters;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.Rule;
import io.trino.plugin.icebergmv.incremental.rule.Rule.Origin;
import io.trino.plugin.icebergmv.incremental.state.LateTimes;
import io.trino.plugin.icebergmv.incremental.state.OperatorStore;
import io.trino.plugin.icebergmv.incremental.state.StoredGroups;
import io.trino.plugin.icebergmv.incremental.state.Strategies;
import io.trino.plugin.icebergmv.incremental.state.Strategy;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static java.util.Objects.requireNonNull;

final class CompiledMaintenance
        implements Maintenance
{
    private final Relation query;
    private final Strategies.Choice choice;
    private final Strategy strategy;
    private final Map<String, OperatorStore> storedBy;

    CompiledMaintenance(Relation query, StateChoice state)
    {
        this(query, state, Map.of());
    }

    private CompiledMaintenance(Relation query, StateChoice state, Map<String, OperatorStore> storedBy)
    {
        this.storedBy = storedBy;
        Relation guarded = ImpliedFilters.addTo(query);
        this.query = query;
        this.choice = Strategies.choose(guarded instanceof Project project ? project : Project.computing(guarded, guarded.columns()), state);
        this.strategy = choice.strategy();
        Restrictions.check(choice);
    }

    @Override
    public Outcome<Maintenance> with(StateChoice state)
    {
        return Maintenance.of(query, state);
    }

    @Override
    public Outcome<Maintenance> withJoins(Relation variant, StateChoice state)
    {
        return NotMaintainableException.catching(() -> new CompiledMaintenance(variant, state, choice.stores()));
    }

    @Override
    public Set<String> keptState()
    {
        return choice.kept();
    }

    @Override
    public boolean hasOperatorStores()
    {
        return !choice.stores().isEmpty();
    }

    @Override
    public Technique technique()
    {
        return strategy.technique();
    }

    @Override
    public Optional<Reason> whyTouchedRowsAreRecomputed()
    {
        if (Derivation.scans(strategy.query()).isEmpty()) {
            return Optional.empty();
        }
        if (technique() == Technique.WINDOW_FUNCTION && !choice.mergesGroups() && choice.rankedRows().isEmpty()) {
            return Optional.of(new Reason(
                    ReasonCode.RECOMPUTES_PARTITIONS,
                    "A refresh recomputes each window partition that a change touches",
                    "Keep window partitions small, and sort or partition the source by their key"));
        }
        return technique() == Technique.GENERIC_AGGREGATE ? Optional.of(choice.whyRecomputed().get()) : Optional.empty();
    }

    @Override
    public OptionalInt groupRowsColumn()
    {
        return choice.groupRowsColumn();
    }

    @Override
    public boolean hasPartialGroups()
    {
        return choice.combinesPartialGroups();
    }

    @Override
    public List<Type> stateTypes()
    {
        List<Type> types = strategy.writeColumns().types();
        return types.subList(query.columns().size(), types.size());
    }

    @Override
    public OptionalInt lateTimesPosition(SchemaTableName table, String column)
    {
        return LateTimes.position(strategy, table, column);
    }

    @Override
    public WriteColumns writeColumns()
    {
        return strategy.writeColumns();
    }

    @Override
    public Map<String, String> signatures()
    {
        String signature = strategy.signature().text(stateTypes(), strategy.query()) + (choice.combinesPartialGroups() ? ", over partial groups" : "");
        ImmutableMap.Builder<String, String> signatures = ImmutableMap.builder();
        writeColumns().stores().forEach(store -> signatures.put(store.name(), signature));
        choice.stores().forEach((name, store) -> {
            OperatorStore stored = storedBy.getOrDefault(name, store);
            signatures.put(name, (stored.meaning().equals(store.meaning()) ? stored : store).signature());
        });
        return signatures.buildOrThrow();
    }

    @Override
    public boolean hidesRows()
    {
        return strategy.hidesRows();
    }

    @Override
    public boolean followsClock()
    {
        return Stored.withDefinitions(strategy.query()).stream().flatMap(node -> node.scalars().stream()).anyMatch(Scalar::readsClock);
    }

    @Override
    public Map<CatalogSchemaTableName, Set<String>> scannedColumns()
    {
        return scans().collect(toImmutableMap(
                Scan::table,
                scan -> ImmutableSet.copyOf(scan.names().values()),
                (first, second) -> Sets.union(first, second).immutableCopy()));
    }

    @Override
    public Program recompute(Function<CatalogSchemaTableName, String> tables)
    {
        return new Program(strategy.writeColumns(), reading(strategy.recompute(), tables));
    }

    @Override
    public Optional<StoredGroups> storedGroups()
    {
        return StoredGroups.of(choice);
    }

    @Override
    public List<Program> recomputeStores(Function<CatalogSchemaTableName, String> tables)
    {
        return choice.stores().values().stream()
                .map(OperatorStore::recompute)
                .map(program -> program.withWrites(reading(program.writes(), tables)))
                .toList();
    }

    private Relation reading(Relation relation, Function<CatalogSchemaTableName, String> tables)
    {
        return Stored.replaceLeaves(
                relation,
                scan -> new Read(tables.apply(scan.table()), scan.names()),
                stored -> reading(requireNonNull(choice.stores().get(stored.store())).compute(stored.columns()), tables));
    }

    @Override
    public Outcome<Update> update(Inputs inputs)
    {
        return NotMaintainableException.catching(new UpdatePlanner(strategy, choice.stores(), inputs)::plan);
    }

    @Override
    public Map<CatalogSchemaTableName, String> sourcesPartitionedBy(int outputColumn)
    {
        Multiset<Origin> origins = ImmutableMultiset.copyOf(Rule.of(strategy.query()).origins(strategy.query().columns().get(outputColumn)));
        return origins.elementSet().stream()
                .filter(origin -> origins.count(origin) == scans().filter(scan -> scan.table().equals(origin.table())).count())
                .collect(toImmutableMap(Origin::table, Origin::column));
    }

    private Stream<Scan> scans()
    {
        return Stored.scansWithDefinitions(strategy.query()).stream();
    }
}
