package io.trino.plugin.icebergmv.incremental;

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
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.incremental.pass.ImpliedFilters;
import io.trino.plugin.icebergmv.incremental.pass.Passes;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.Rule;
import io.trino.plugin.icebergmv.incremental.rule.Rule.Origin;
import io.trino.plugin.icebergmv.incremental.state.GroupMerge;
import io.trino.plugin.icebergmv.incremental.state.Strategies;
import io.trino.plugin.icebergmv.incremental.state.Strategy;
import io.trino.plugin.icebergmv.incremental.state.Strategy.Plan;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.TOO_COMPLEX;

final class CompiledMaintenance
        implements Maintenance
{
    private static final String NO_KEY = "A part of the query has no key that ties a changed row to the rows it affects, so all of that part is read. "
            + "Join, correlate, group or partition it by a key, and prefer NOT EXISTS to NOT IN";

    private final Strategy strategy;
    private final Supplier<Reason> whyRecomputed;
    private final int declaredColumns;

    CompiledMaintenance(Relation query)
    {
        Relation guarded = ImpliedFilters.addTo(query);
        Strategies.Choice choice = Strategies.choose(guarded instanceof Project project ? project : Project.computing(guarded, guarded.columns()));
        this.strategy = choice.strategy();
        this.whyRecomputed = choice.whyRecomputed();
        this.declaredColumns = query.columns().size();
        Restrictions.check(strategy.query());
    }

    @Override
    public Technique technique()
    {
        return strategy.technique();
    }

    @Override
    public Optional<Reason> whyGroupsAreRecomputed()
    {
        return technique() == Technique.GENERIC_AGGREGATE ? Optional.of(whyRecomputed.get()) : Optional.empty();
    }

    @Override
    public boolean mergesGroups()
    {
        return strategy instanceof GroupMerge groups && groups.merges();
    }

    @Override
    public List<Type> stateTypes()
    {
        List<Type> types = strategy.writeColumns().types();
        return types.subList(declaredColumns, types.size());
    }

    @Override
    public WriteColumns writeColumns()
    {
        return strategy.writeColumns();
    }

    @Override
    public Map<String, String> signatures()
    {
        String signature = strategy.signature().text(stateTypes(), strategy.query());
        return writeColumns().stores().stream().collect(toImmutableMap(Store::name, _ -> signature));
    }

    @Override
    public boolean hidesRows()
    {
        return strategy.hidesRows();
    }

    @Override
    public boolean followsClock()
    {
        return strategy.query().descendants().stream().flatMap(node -> node.scalars().stream()).anyMatch(Scalar::readsClock);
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
    public Program describe(Function<CatalogSchemaTableName, String> tables)
    {
        return new Program(strategy.writeColumns(), reading(strategy.describe(), tables));
    }

    private static Relation reading(Relation relation, Function<CatalogSchemaTableName, String> tables)
    {
        if (relation instanceof Scan scan) {
            return new Read(tables.apply(scan.table()), scan.names());
        }
        return relation.withInputs(relation.inputs().stream().map(input -> reading(input, tables)).toList());
    }

    @Override
    public Outcome<Update> update(Inputs inputs)
    {
        return NotMaintainableException.catching(() -> {
            Plan plan = plan(Passes.derivation(inputs));
            if (StageEstimate.of(plan.writes()) > inputs.maxStages()) {
                plan = plan(Passes.derivationInFewStages(inputs));
            }
            if (StageEstimate.of(plan.writes()) > inputs.maxStages()) {
                throw new NotMaintainableException(
                        TOO_COMPLEX,
                        "So many sources changed that an incremental refresh would need more than %s stages".formatted(inputs.maxStages()),
                        "Refresh more often, or move a part of the query into a materialized view of its own");
            }
            Map<String, Integer> scans = plan.writes().descendants().stream()
                    .flatMap(node -> node instanceof Read read ? Stream.of(read.sql()) : Stream.empty())
                    .collect(toImmutableMap(sql -> sql, _ -> 1, Integer::sum));
            Program program = new Program(strategy.writeColumns(), plan.writes());
            return new Update(program, plan.restates(), plan.technique(), plan.recomputed(), scans, plan.advice());
        });
    }

    @Override
    public Map<CatalogSchemaTableName, String> sourcesPartitionedBy(int outputColumn)
    {
        Multiset<Origin> origins = ImmutableMultiset.copyOf(Rule.of(strategy.query()).origins(strategy.query().columns().get(outputColumn)));
        return origins.elementSet().stream()
                .filter(origin -> origins.count(origin) == scans().filter(scan -> scan.table().equals(origin.table())).count())
                .collect(toImmutableMap(Origin::table, Origin::column));
    }

    private Plan plan(Derivation derivation)
    {
        WriteColumns writeColumns = strategy.writeColumns();
        if (!derivation.hasChanged(strategy.query())) {
            return new Plan(writeColumns.nothing(), technique());
        }
        Plan plan = strategy.update(derivation);
        if (derivation.scansReadWhole() == 0) {
            return plan;
        }
        // Reading most of the query at both moments costs more than reading all of it once
        if (2 * derivation.scansReadWhole() >= scans().count()) {
            Relation writes = writeColumns.replace(derivation.inputs().stored(), recompute(derivation.inputs()::current).writes());
            return new Plan(writes, false, technique(), plan.recomputed(), Optional.of(NO_KEY));
        }
        return new Plan(plan.writes(), plan.restates(), technique(), plan.recomputed(), Optional.of(NO_KEY));
    }

    private Stream<Scan> scans()
    {
        return strategy.query().descendants().stream().filter(Scan.class::isInstance).map(Scan.class::cast);
    }
}
