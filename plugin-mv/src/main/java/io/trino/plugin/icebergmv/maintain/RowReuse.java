package io.trino.plugin.icebergmv.maintain;

import com.google.common.collect.Streams;
import com.google.inject.Inject;
import io.airlift.log.Logger;
import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.catalog.DamageCheck;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.trino.AnalyzedQuery;
import io.trino.plugin.icebergmv.trino.Caller;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.plugin.icebergmv.view.ViewDefinition;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.security.AccessDeniedException;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

import static io.trino.plugin.icebergmv.common.reason.ReasonCode.CLOCK_FUNCTION;
import static io.trino.plugin.icebergmv.trino.AnalyzedQuery.TIME_ZONE;

/**
 * Decides whether a view's stored rows are also those of its next definition. Changes to the rows of its sources play no part:
 * they are as pending for the one as for the other.
 */
public final class RowReuse
{
    private static final Logger log = Logger.get(RowReuse.class);

    private final ViewCatalog catalog;
    private final QueryInspector inspector;
    private final DamageCheck damage;
    private final Engine engine;

    @Inject
    public RowReuse(ViewCatalog catalog, QueryInspector inspector, DamageCheck damage, Engine engine)
    {
        this.catalog = catalog;
        this.inspector = inspector;
        this.damage = damage;
        this.engine = engine;
    }

    /**
     * @return a test for the view as it is at the commit, when a refresh or another statement may have come between
     */
    public Predicate<MaterializedView> byReplacement(ConnectorSession session, ViewEntry entry, ViewDefinition next)
    {
        if (!(entry instanceof MaterializedView view) || !view.definition().hasColumnsOf(next)) {
            return _ -> false;
        }
        InspectedQuery query;
        try {
            query = inspect(session, next.query());
            if (!meansTheSame(session, view.definition(), next, query)) {
                return _ -> false;
            }
            // A replace is how users mend a view. The commit carries the mark that this may leave
            damage.checkEveryFile(session, view);
        }
        catch (RuntimeException e) {
            log.debug(e, "Cannot tell whether %s can keep its rows", view.name());
            return _ -> false;
        }
        return latest -> suits(latest, view, next, query) && hasSessionOf(latest, next, query);
    }

    /**
     * The same for a view that only changes hands. Its refreshes keep their time zone and language.
     *
     * @throws AccessDeniedException if the session's user could gain by the new owner's rights
     */
    public Predicate<MaterializedView> byOwner(ConnectorSession session, MaterializedView view, String owner)
    {
        ViewDefinition next = view.definition().withOwner(owner);
        if (!owner.equals(session.getUser())) {
            checkNothingToGain(session, view, owner);
        }
        InspectedQuery query = inspect(session, next.query());
        boolean meansTheSame = meansTheSame(session, view.definition(), next, query);
        return latest -> meansTheSame && suits(latest, view, next, query);
    }

    private void checkNothingToGain(ConnectorSession session, MaterializedView view, String owner)
    {
        for (String user : List.of(session.getUser(), owner)) {
            StoredQuery query = view.definition().withOwner(user).query();
            Optional<String> cause = whyOthersMayDiffer(inspect(session, query));
            if (cause.isPresent()) {
                throw new AccessDeniedException("Cannot hand materialized view %s to %s, who may get other rows than you. %s. Have %s run the statement"
                        .formatted(view.name(), owner, cause.get(), owner));
            }
        }
        Caller.runAsPolicyCheck(() -> engine.checkMayShare(session, view.definition().query()));
    }

    private InspectedQuery inspect(ConnectorSession session, StoredQuery query)
    {
        return Caller.asPolicyCheck(() -> inspector.inspect(session, catalog, query));
    }

    private boolean meansTheSame(ConnectorSession session, ViewDefinition present, ViewDefinition next, InspectedQuery query)
    {
        // Nothing records which filter, or which text of another catalog's view, the rows were computed under
        boolean readsForeignView = Streams.zip(query.analyzed().sources().stream(), query.sources().stream(), RowReuse::isUntrackedView)
                .anyMatch(Boolean::booleanValue);
        if (query.isRestricted() || readsForeignView) {
            return false;
        }
        StoredQuery before = present.query();
        StoredQuery after = next.query();
        if (!before.withSql(after.sql()).equals(after) && whyOthersMayDiffer(query).isPresent() && !differsHarmlessly(before, after, query)) {
            return false;
        }
        return before.equals(after) ||
                Caller.asPolicyCheck(() -> engine.normalForm(session, before).equals(engine.normalForm(session, after)));
    }

    // The tables of another catalog know nothing of the default schema
    private static boolean differsHarmlessly(StoredQuery before, StoredQuery after, InspectedQuery query)
    {
        return before.owner().equals(after.owner()) && volatilityBeyondClock(query.analyzed()).isEmpty();
    }

    private static boolean isUntrackedView(AnalyzedQuery.Source source, SourceState state)
    {
        return source.kind() != AnalyzedQuery.Kind.TABLE && state.kind() == SourceState.Kind.UNTRACKED;
    }

    /**
     * Empty if the query gives the same rows to all who may run it with no row filter or mask, and none applies to its owner.
     */
    private static Optional<String> whyOthersMayDiffer(InspectedQuery query)
    {
        return query.analyzed().sources().stream().flatMap(source -> source.restriction().stream()).findFirst()
                .or(() -> volatilityBeyondClock(query.analyzed()))
                .map(Reason::message)
                .or(() -> query.sources().stream()
                        .filter(source -> source.kind() == SourceState.Kind.UNTRACKED)
                        .map(source -> "Source %s is not read as an Iceberg table of this catalog".formatted(source.qualifiedName()))
                        .findFirst());
    }

    private static Optional<Reason> volatilityBeyondClock(AnalyzedQuery query)
    {
        // Any volatility but the plain clock is also what blocks the plan
        return query.volatility()
                .filter(reason -> reason.code() != CLOCK_FUNCTION || (query.plan() instanceof Outcome.Blocked(Reason cause) && cause.equals(reason)));
    }

    private static boolean suits(MaterializedView latest, MaterializedView compared, ViewDefinition next, InspectedQuery query)
    {
        if (!latest.hasDefinitionOf(compared) || !latest.definition().settings().expectations().equals(next.settings().expectations())) {
            return false;
        }
        if (latest.state().isEmpty()) {
            return latest.stateError().isEmpty() && latest.damage().isEmpty();
        }
        return latest.intactState()
                .filter(state -> state.hasExpectationsOf(next) && !state.context().restricted())
                .filter(state -> state.context().routines().entrySet().containsAll(query.analyzed().routines().entrySet()))
                .filter(state -> query.sources().stream().allMatch(source -> state.sources().stream().anyMatch(read -> isStill(read, source))))
                .isPresent();
    }

    // A view that the refresh inlined may have read further columns
    private static boolean isStill(SourceState read, SourceState now)
    {
        return read.qualifiedName().equals(now.qualifiedName()) &&
                read.uuid().equals(now.uuid()) &&
                read.versionId().equals(now.versionId()) &&
                now.columns().changed(read.fields()).isEmpty();
    }

    private static boolean hasSessionOf(MaterializedView latest, ViewDefinition next, InspectedQuery query)
    {
        Map<String, String> values = query.analyzed().sessionValues();
        return latest.state()
                .map(state -> state.context().sessionValues().entrySet().containsAll(values.entrySet()))
                .orElseGet(() -> !values.containsKey(TIME_ZONE) || latest.definition().creation().timeZone().equals(next.creation().timeZone()));
    }
}
