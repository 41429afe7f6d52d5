package io.trino.plugin.icebergmv.rewrite;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.catalog.ViewDirectory.KnownView;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.plugin.icebergmv.trino.AnalyzedQuery;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.plugin.icebergmv.view.ViewDefinition;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.ACCESS_POLICY;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.DAMAGED;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.DISABLED;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.DROPS_ROWS;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.EXTRA_TABLE;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.NOT_REFRESHED;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.SCHEMA_EXCLUDED;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.SESSION_DEPENDENT;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.UNTRACKED;
import static io.trino.plugin.icebergmv.rewrite.RewriteSessionProperties.isQueryRewrite;

/**
 * Tells, with no call to the catalog, which views could answer a query on some tables.
 */
public final class Candidates
{
    private final ViewIndex index;
    private final Set<String> schemas;

    @Inject
    Candidates(ViewIndex index, RewriteConfig config)
    {
        this.index = index;
        this.schemas = config.getSchemas();
    }

    /**
     * @param queryTables all that the query reads, these tables included
     */
    List<Reply.Candidate> list(ConnectorSession session, Set<SchemaTableName> tables, Set<SchemaTableName> queryTables)
    {
        return isQueryRewrite(session) ? index.readersOf(tables).stream().map(view -> describe(session, view, queryTables)).toList() : List.of();
    }

    /**
     * The state of a view whose rows are all that its query gave at the last refresh, in any session like this one.
     *
     * @throws Rejection otherwise
     */
    RefreshState usableState(ConnectorSession session, KnownView view)
    {
        ViewDefinition definition = view.definition();
        if (!definition.settings().queryRewrite()) {
            throw DISABLED.because("The view's query_rewrite property is false");
        }
        if (!schemas.isEmpty() && !schemas.contains(view.name().getSchemaName())) {
            throw SCHEMA_EXCLUDED.because("The view's schema is not in the catalog's mv.rewrite.schemas");
        }
        if (view.damage().isPresent()) {
            throw DAMAGED.because(view.damage().get());
        }
        RefreshState state = view.state().orElseThrow(() -> NOT_REFRESHED.because(
                "The view has not been refreshed since it was created, replaced or written to from outside. Refresh it"));
        if (state.context().restricted()) {
            throw ACCESS_POLICY.because("A row filter or a column mask shaped the view's rows. Give it an owner who sees all of its sources");
        }
        if (state.context().uncertainty().isPresent()) {
            throw UNTRACKED.because("The view's rows can be out of date while no tracked source changes. mv_freshness has the cause");
        }
        if (state.sources().stream().anyMatch(SourceState::pinned)) {
            throw UNTRACKED.because("The view's query names a snapshot of a table");
        }
        if (definition.settings().dropsRows() || !state.hasExpectationsOf(definition)) {
            throw DROPS_ROWS.because("The view's expectations drop rows, or have changed since its last refresh");
        }
        Map<String, String> settings = Map.of(
                AnalyzedQuery.TIME_ZONE, session.getTimeZoneKey().getId(),
                AnalyzedQuery.LANGUAGE, session.getLocale().toLanguageTag());
        state.context().sessionValues().forEach((setting, value) -> {
            if (!value.equals(settings.get(setting))) {
                throw SESSION_DEPENDENT.because("The view's rows depend on the session's %s, and it was refreshed in %s".formatted(setting, value));
            }
        });
        return state;
    }

    private Reply.Candidate describe(ConnectorSession session, KnownView view, Set<SchemaTableName> tables)
    {
        try {
            RefreshState state = usableState(session, view);
            if (!ViewIndex.scannedSources(state).map(SourceState::tableName).allMatch(tables::contains)) {
                throw EXTRA_TABLE.because(
                        "The view reads a table that the query does not. Iceberg enforces no keys, so joining it may have dropped or repeated rows");
            }
            return new Reply.Candidate(view.name(), view.uuid(), QueryMeaning.version(state), state.rowCount(), Optional.empty());
        }
        catch (Rejection rejection) {
            return new Reply.Candidate(view.name(), view.uuid(), "", 0, Optional.of(Reply.Rejected.of(rejection)));
        }
    }
}
