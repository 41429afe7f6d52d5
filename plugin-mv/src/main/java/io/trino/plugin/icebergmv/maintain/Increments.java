package io.trino.plugin.icebergmv.maintain;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.common.reason.ReasonCode;
import io.trino.plugin.icebergmv.incremental.Inputs;
import io.trino.plugin.icebergmv.incremental.Maintenance;
import io.trino.plugin.icebergmv.incremental.Store;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.spi.type.TypeManager;

import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

import static io.trino.plugin.icebergmv.common.reason.ReasonCode.COLUMNS_DIFFER;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.STATE_MISSING;
import static io.trino.plugin.icebergmv.trino.Phases.Phase.DERIVE;
import static java.util.stream.Collectors.toCollection;

/**
 * Has a view's rules derive the program for its backlog.
 */
public final class Increments
{
    private final PinnedScans scans;
    private final Engine engine;
    private final TypeManager typeManager;

    @Inject
    public Increments(PinnedScans scans, Engine engine, TypeManager typeManager)
    {
        this.scans = scans;
        this.engine = engine;
        this.typeManager = typeManager;
    }

    public Outcome<Increment> of(InspectedView inspected, Backlog.Rows backlog, Purpose purpose)
    {
        return inspected.trace(DERIVE, () -> derive(inspected, backlog, purpose));
    }

    private Outcome<Increment> derive(InspectedView inspected, Backlog.Rows backlog, Purpose purpose)
    {
        InspectedQuery query = inspected.query();
        if (!(query.maintenance() instanceof Outcome.Possible(Maintenance rules))) {
            return new Outcome.Blocked<>(query.whyNotIncremental().orElseThrow());
        }
        Optional<Reason> reason = whyNot(inspected, rules);
        if (reason.isPresent()) {
            return new Outcome.Blocked<>(reason.get());
        }

        Function<Store, StoredRows> files = store -> StoredRows.read(inspected, store, typeManager);
        List<StoredRows> stored = rules.writeColumns().stores().stream().map(files).toList();
        PinnedInputs inputs = new PinnedInputs(inspected, scans, backlog.changes(), stored, files, purpose, engine.maxStages(inspected.session()));
        return switch (rules.update(inputs)) {
            case Outcome.Blocked(Reason refusal) -> new Outcome.Blocked<>(refusal);
            case Outcome.Possible(Maintenance.Update update) ->
                    new Outcome.Possible<>(new Increment(rules, update, inputs, stored, CostModel.incrementalWork(update, inputs, backlog)));
        };
    }

    /**
     * What keeps this view from using rules that its query has.
     */
    public static Optional<Reason> whyNot(InspectedView inspected, Maintenance rules)
    {
        MaterializedView view = inspected.view();
        ViewCatalog catalog = inspected.catalog();
        if (!OutputColumns.areDeclared(inspected)) {
            return Optional.of(COLUMNS_DIFFER.because("The query's columns are no longer the ones that the view declares"));
        }
        if (view.state().filter(state -> !state.contents().signatures().equals(rules.signatures())).isPresent()) {
            return Optional.of(STATE_MISSING.because("The last refresh did not store the state that an incremental one needs"));
        }
        int width = view.definition().columns().size() + rules.stateTypes().size();
        Set<String> columns = IntStream.range(0, width).mapToObj(Inputs::column).collect(toCollection(HashSet::new));
        columns.addAll(view.definition().columnNames());
        if (!catalog.ownerMayRead(inspected.session(), view.definition().query(), catalog.qualified(view.name()), columns)) {
            return Optional.of(new Reason(
                    ReasonCode.ACCESS_POLICY,
                    "The owner cannot read all of the view's own rows",
                    "Let the owner select from the view, with no row filter or mask"));
        }
        return Optional.empty();
    }
}
