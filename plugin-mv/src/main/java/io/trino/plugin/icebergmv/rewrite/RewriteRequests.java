package io.trino.plugin.icebergmv.rewrite;

import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.catalog.ViewDirectory.KnownView;
import io.trino.plugin.icebergmv.engine.StoredQuery;
import io.trino.plugin.icebergmv.refresh.CurrentRows;
import io.trino.plugin.icebergmv.refresh.InspectedQuery;
import io.trino.plugin.icebergmv.refresh.InspectedView;
import io.trino.plugin.icebergmv.refresh.OutputColumns;
import io.trino.plugin.icebergmv.refresh.StateRows;
import io.trino.plugin.icebergmv.rewrite.RewriteSessionProperties.WhenStale;
import io.trino.plugin.icebergmv.scan.Handles;
import io.trino.plugin.icebergmv.scan.PinnedScans;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTableVersion;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.rewrite.Refusal.Code.NOT_REFRESHED;
import static io.trino.plugin.icebergmv.rewrite.RewriteSessionProperties.whenStale;
import static java.util.Objects.requireNonNull;

/**
 * The connector's side of its conversation with the coordinator extension. The two have different class loaders, so a
 * request is a map of JDK and SPI values. It arrives as the start version of {@code getTableHandle}, which SQL cannot supply.
 */
public final class RewriteRequests
{
    private static final String PROTOCOL = "iceberg_mv.rewrite.4";

    private final Candidates candidates;
    private final ViewCatalog catalog;
    private final PinnedScans scans;

    public RewriteRequests(Candidates candidates, ViewCatalog catalog, PinnedScans scans)
    {
        this.candidates = candidates;
        this.catalog = catalog;
        this.scans = scans;
    }

    public static boolean isRequest(ConnectorTableVersion version)
    {
        return version.getVersion() instanceof Map<?, ?> values && values.containsKey(PROTOCOL);
    }

    /**
     * Gives the request its reply, and returns a handle if that is a view's stored rows.
     */
    public Optional<ConnectorTableHandle> answer(ConnectorSession session, SchemaTableName name, ConnectorTableVersion version)
    {
        Request request = new Request((Map<?, ?>) version.getVersion());
        try {
            switch (request.<String>get(PROTOCOL)) {
                case "views" -> request.reply(Map.of("views", catalog.services().directory().views().values().stream()
                        .collect(toImmutableMap(KnownView::uuid, KnownView::name, (first, _) -> first))));
                case "candidates" -> request.reply(Map.of("views", candidates.list(session, request.tables("scans"), request.tables("allScans"))));
                case "rows" -> request.reply(Map.of("rows", request.scans("scans").stream()
                        .mapToLong(scan -> ScanSizes.rows(session, catalog, scan, request.get("predicate"), request.<Long>get("limit")))
                        .findFirst()));
                case "definitions" -> definitions(request, offer(session, name, request));
                case "open" -> {
                    return open(request, offer(session, name, request));
                }
                default -> throw new IllegalArgumentException("Unknown request: " + request.get(PROTOCOL));
            }
        }
        catch (Refusal refusal) {
            request.reply(refusal.toReply());
        }
        return Optional.empty();
    }

    // The directory only suggested the view, so all that it said is checked again
    private ViewOffer offer(ConnectorSession session, SchemaTableName name, Request request)
    {
        MaterializedView view = catalog.find(session, name).orElseThrow(() -> NOT_REFRESHED.because("The view was dropped or renamed")).usable();
        RefreshState state = candidates.usableState(session, name, view.definition(), view.intactState());
        if (!QueryMeaning.version(state).equals(request.get("version"))) {
            throw ViewOffer.sourcesRedefined();
        }
        return new ViewOffer(session, catalog, view, state);
    }

    private void definitions(Request request, ViewOffer offer)
    {
        StoredQuery own = offer.view().definition().query();
        InspectedQuery query = offer.inspect();
        List<Integer> positions = OutputColumns.positions(new InspectedView(offer.session(), catalog, offer.view(), query));
        Optional<Map<String, Object>> withState = StateRows.of(offer.view(), query).map(rows -> describe(
                own.withSql(rows.definition()),
                rows.rules().stateTypes(),
                IntStream.range(0, positions.size() + rows.rules().stateTypes().size()).boxed().toList()));
        request.reply(Map.of("definitions", Stream.concat(Stream.of(describe(own, List.of(), positions)), withState.stream()).toList()));
    }

    private Optional<ConnectorTableHandle> open(Request request, ViewOffer offer)
    {
        // They came with the definition, and the version vouches that the stored state still has them
        List<Type> stateTypes = request.get("stateTypes");
        if (offer.isComputedFrom(request.scans("scans"))) {
            request.reply(Map.of("cost", offer.state().rowCount()));
            return Optional.of(stateTypes.isEmpty() ? scans.viewRows(offer.session(), offer.view()) : scans.viewRowsWithState(offer.session(), offer.view(), stateTypes));
        }
        CurrentRows rows = offer.catchUp(scans, request.get("columns"));
        request.reply(describe(rows.query(), stateTypes, request.get("columns")));
        request.reply(Map.of("cost", whenStale(offer.session()) == WhenStale.ALWAYS ? offer.state().rowCount() : rows.work()));
        return Optional.empty();
    }

    private static Map<String, Object> describe(StoredQuery query, List<Type> stateTypes, List<Integer> positions)
    {
        return Map.of("positions", positions, "sql", query.sql(), "catalog", query.catalog(), "schema", query.schema(), "path", query.path(), "stateTypes", stateTypes);
    }

    private record Request(Map<?, ?> values)
    {
        @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
        <T> T get(String key)
        {
            return (T) requireNonNull(values.get(key), key);
        }

        void reply(Map<String, Object> reply)
        {
            this.<Consumer<Map<String, Object>>>get("reply").accept(reply);
        }

        /**
         * Those that read a snapshot of a table as a query named it. A token's scan has the table's name but other rows.
         */
        List<IcebergTableHandle> scans(String key)
        {
            return this.<List<ConnectorTableHandle>>get(key).stream()
                    .filter(handle -> handle instanceof IcebergTableHandle && !Handles.isPinned(handle))
                    .map(IcebergTableHandle.class::cast)
                    .toList();
        }

        Set<SchemaTableName> tables(String key)
        {
            return scans(key).stream().map(IcebergTableHandle::getSchemaTableName).collect(toImmutableSet());
        }
    }
}
