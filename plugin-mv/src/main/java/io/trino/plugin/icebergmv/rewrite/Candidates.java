package io.trino.plugin.icebergmv.rewrite;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.inject.Inject;
import io.trino.plugin.icebergmv.catalog.ViewDirectory;
import io.trino.plugin.icebergmv.catalog.ViewDirectory.KnownView;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.plugin.icebergmv.rewrite.ViewIndex.IndexedView;
import io.trino.plugin.icebergmv.trino.AnalyzedQuery;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceColumns;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.plugin.icebergmv.view.ViewDefinition;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;

import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.ACCESS_POLICY;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.DAMAGED;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.DISABLED;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.DROPS_ROWS;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.NOT_FOUND;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.NOT_REFRESHED;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.SCHEMA_EXCLUDED;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.SESSION_DEPENDENT;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.UNTRACKED;
import static io.trino.plugin.icebergmv.rewrite.RewriteSessionProperties.maxStaleness;
import static java.util.Objects.requireNonNullElse;

/**
 * Tells, with no call to the catalog, which views could answer a query on some tables.
 */
public final class Candidates
{
    private static final Pattern LITERAL = Pattern.compile("'([^']*)'|\\b(\\d+)\\b");

    private final ViewDirectory directory;
    private final ViewIndex index;
    private final Set<String> schemas;

    @Inject
    Candidates(ViewDirectory directory, ViewIndex index, RewriteConfig config)
    {
        this.directory = directory;
        this.index = index;
        this.schemas = config.getSchemas();
    }

    /**
     * @param queryTables all that the query reads, these tables included
     */
    List<Reply.Candidate> list(ConnectorSession session, List<QueryTable> tables, List<QueryTable> queryTables)
    {
        Instant acceptedFrom = maxStaleness(session).isZero() ? Instant.MAX : session.getStart().minus(maxStaleness(session).toJavaTime());
        // Views that were refreshed together share the answer, which takes a walk through the table's history
        Map<List<Object>, Boolean> changed = new HashMap<>();
        Predicate<SourceState> hasChanged = source -> changed.computeIfAbsent(
                List.of(source.name(), source.snapshotId()),
                _ -> queryTables.stream().anyMatch(table -> table.is(source) && table.hadChangedSince(source.snapshotId(), acceptedFrom)));
        return index.readersOf(tables).stream().map(view -> describe(session, view, queryTables, hasChanged)).toList();
    }

    /**
     * The views of each table that has more than so many, less those that no session can use.
     */
    List<Reply.Candidate> crowds(int views)
    {
        List<Reply.Candidate> usable = new ArrayList<>();
        for (IndexedView view : index.crowds(views)) {
            try {
                usable.add(usable(view, usableState(view.view()), false));
            }
            catch (Rejection _) {
                // Each query is told why
            }
        }
        return usable;
    }

    Reply.Outline outline(SchemaTableName name)
    {
        KnownView view = directory.find(name).orElseThrow(Candidates::notFound);
        RefreshState state = usableState(view);
        Map<String, Set<String>> columns = new HashMap<>();
        for (SourceState source : state.sources()) {
            source.uuid().ifPresent(uuid -> columns.computeIfAbsent(uuid, _ -> new HashSet<>()).addAll(directory.find(source.tableName())
                    .map(inner -> inner.definition().columnNames())
                    .orElseGet(() -> Lists.transform(source.fields(), SourceColumns.Field::name))));
        }
        Set<String> literals = LITERAL.matcher(view.definition().text().sql()).results()
                .map(literal -> requireNonNullElse(literal.group(1), literal.group()))
                .collect(toImmutableSet());
        Map<String, String> settings = state.context().sessionValues();
        return new Reply.Outline(
                columns,
                literals,
                Optional.ofNullable(settings.get(AnalyzedQuery.TIME_ZONE)),
                Optional.ofNullable(settings.get(AnalyzedQuery.LANGUAGE)));
    }

    static Rejection notFound()
    {
        return NOT_FOUND.because("The view was dropped or renamed");
    }

    /**
     * The state of a view whose rows are all that its query gave at the last refresh, in any session like this one.
     *
     * @throws Rejection otherwise
     */
    RefreshState usableState(ConnectorSession session, KnownView view)
    {
        RefreshState state = usableState(view);
        state.context().sessionValues().forEach((setting, value) -> {
            Map<String, String> settings = Map.of(
                    AnalyzedQuery.TIME_ZONE, session.getTimeZoneKey().getId(),
                    AnalyzedQuery.LANGUAGE, session.getLocale().toLanguageTag());
            // Only the extension can tell whether more than the bounds of a rolling window depend on the zone
            boolean followsClock = setting.equals(AnalyzedQuery.TIME_ZONE) && RollingWindows.clockOf(state).isPresent();
            if (!followsClock && !value.equals(settings.get(setting))) {
                throw SESSION_DEPENDENT.because("The view's rows depend on the session's %s, and it was refreshed in %s".formatted(setting, value));
            }
        });
        return state;
    }

    private RefreshState usableState(KnownView view)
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
        if (state.context().uncertainty().isPresent() && RollingWindows.clockOf(state).isEmpty()) {
            throw UNTRACKED.because("The view's rows can be out of date while no tracked source changes. mv_freshness has the cause");
        }
        if (state.sources().stream().anyMatch(SourceState::pinned)) {
            throw UNTRACKED.because("The view's query names a snapshot of a table");
        }
        if (definition.settings().dropsRows() || !state.hasExpectationsOf(definition)) {
            throw DROPS_ROWS.because("The view's expectations drop rows, or have changed since its last refresh");
        }
        return state;
    }

    private Reply.Candidate describe(ConnectorSession session, IndexedView view, List<QueryTable> tables, Predicate<SourceState> hasChanged)
    {
        try {
            RefreshState state = usableState(session, view.view());
            boolean seemsBehind = false;
            List<SchemaTableName> extra = new ArrayList<>();
            for (SourceState source : view.sources()) {
                if (!isRead(source, tables)) {
                    extra.add(source.tableName());
                }
                seemsBehind |= hasChanged.test(source);
            }
            JoinChecks.checkExtraTables(state.contents().joinProof(), extra);
            return usable(view, state, seemsBehind);
        }
        catch (Rejection rejection) {
            return new Reply.Candidate(view.name(), view.view().uuid(), "", 0, false, false, Optional.of(Reply.Rejected.of(rejection)));
        }
    }

    private static boolean isRead(SourceState source, List<QueryTable> tables)
    {
        if (Iterables.any(tables, table -> table.is(source))) {
            return true;
        }
        if (Iterables.any(tables, table -> table.hasNameOf(source))) {
            throw ViewOffer.sourcesRedefined();
        }
        return false;
    }

    private static Reply.Candidate usable(IndexedView indexed, RefreshState state, boolean seemsBehind)
    {
        KnownView view = indexed.view();
        return new Reply.Candidate(view.name(), view.uuid(), indexed.version(), state.rowCount(), view.isPrunable(), seemsBehind, Optional.empty());
    }
}
