package io.trino.server.mv.catalog;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.trino.Session;
import io.trino.metadata.CatalogManager;
import io.trino.metadata.CatalogStatus;
import io.trino.metadata.Metadata;
import io.trino.metadata.QualifiedObjectName;
import io.trino.metadata.TableHandle;
import io.trino.metadata.TableVersion;
import io.trino.server.mv.match.Rejection;
import io.trino.server.mv.shape.BaseScan;
import io.trino.spi.catalog.CatalogName;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ColumnSchema;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ProjectionApplicationResult;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.expression.ConnectorExpression;
import io.trino.spi.expression.Variable;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.statistics.ColumnStatistics;
import io.trino.spi.type.Type;
import io.trino.sql.planner.Symbol;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;

import static io.trino.spi.connector.PointerType.TARGET_ID;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static java.util.Objects.requireNonNull;

/**
 * The extension's side of its conversation with the connector. The two have different class loaders, so a request
 * is a map of JDK and SPI values, sent as the start version of {@code getTableHandle}, which SQL cannot supply.
 */
public record ViewCatalogs(Metadata metadata, Session session)
{
    private static final String PROTOCOL = "iceberg_mv.rewrite.4";
    private static final String CONNECTOR_NAME = "iceberg_mv";

    /**
     * @param stateTypes of the hidden columns that the query gives after the declared ones
     * @param positions for each stored column, the query's column that it holds
     */
    record Definition(ViewQuery query, List<Type> stateTypes, List<Integer> positions) {}

    public static boolean holdsViews(CatalogManager catalogs, CatalogName name)
    {
        return catalogs.getCatalog(name)
                .filter(catalog -> catalog.getConnectorName().toString().equals(CONNECTOR_NAME) && catalog.getCatalogStatus() == CatalogStatus.OPERATIONAL)
                .isPresent();
    }

    /**
     * The present name for the id of each view that the catalog knows of.
     */
    public Map<String, SchemaTableName> views(String catalog)
    {
        return ask(new CatalogSchemaTableName(catalog, "any", "any"), "views", Map.of()).get("views");
    }

    /**
     * The views that read a table of these scans.
     *
     * @param all of the query's scans in the same catalog, these included
     */
    public List<Candidate> candidates(List<BaseScan> scans, List<BaseScan> all)
    {
        CatalogSchemaTableName table = scans.getFirst().table();
        return ask(table, "candidates", Map.of("scans", handles(scans), "allScans", handles(all))).replies("views").stream()
                .map(view -> new Candidate(
                        new CatalogSchemaTableName(table.getCatalogName(), view.<SchemaTableName>get("name")),
                        view.get("id"),
                        view.get("version"),
                        view.<Long>get("rows"),
                        view.rejection()))
                .toList();
    }

    /**
     * The queries whose rows the view stores: its own, and maybe one that also gives its state columns.
     *
     * @throws Rejection if they no longer mean what they did when the rows were stored
     */
    List<Definition> definitions(Candidate view)
    {
        return ask(view.name(), "definitions", Map.of("version", view.version())).replies("definitions").stream()
                .map(reply -> new Definition(reply.query(), reply.get("stateTypes"), reply.get("positions")))
                .toList();
    }

    /**
     * @param columns the positions of those that a view that is behind must bring up to date
     * @throws Rejection unless the rows can be had for the data that the scans read
     */
    public ViewRows open(Candidate view, ViewForm form, List<BaseScan> scans, List<Integer> columns)
    {
        Reply reply = ask(view.name(), "open", Map.of("version", view.version(), "stateTypes", form.stateTypes(), "scans", handles(scans), "columns", columns));
        long cost = reply.<Long>get("cost");
        return reply.table()
                .<ViewRows>map(table -> stored(table, cost))
                .orElseGet(() -> new ViewRows.CaughtUp(reply.query(), cost));
    }

    /**
     * Empty unless the scan reads a snapshot of a table: it could be a table's change.
     */
    public OptionalLong totalRows(BaseScan scan)
    {
        return rows(scan.table(), scan.node().getTable(), TupleDomain.all(), Long.MAX_VALUE);
    }

    /**
     * The rows in the files that a scan with this predicate reads, counted up to a limit.
     */
    public OptionalLong rows(CatalogSchemaTableName name, TableHandle table, TupleDomain<ColumnHandle> predicate, long limit)
    {
        return ask(name, "rows", Map.of("scans", List.of(table.connectorHandle()), "predicate", predicate, "limit", limit)).get("rows");
    }

    /**
     * The greatest absolute value of each of these columns, if every file of the table records its bounds.
     */
    Map<Symbol, Double> magnitudes(BaseScan scan, Map<Symbol, String> columns)
    {
        if (columns.isEmpty()) {
            return Map.of();
        }
        TableHandle table = scan.node().getTable();
        Map<String, ColumnHandle> handles = Maps.filterKeys(metadata.getColumnHandles(session, table), columns::containsValue);
        // The connector gives statistics for projected columns only
        List<ConnectorExpression> projections = columns.entrySet().stream().<ConnectorExpression>map(column -> new Variable(column.getValue(), column.getKey().type())).toList();
        TableHandle projected = metadata.applyProjection(session, table, projections, handles).map(ProjectionApplicationResult::getHandle).orElse(table);
        Map<ColumnHandle, ColumnStatistics> statistics = metadata.getTableStatistics(session, projected).getColumnStatistics();

        Map<Symbol, Double> magnitudes = new HashMap<>();
        columns.forEach((symbol, name) -> statistics.getOrDefault(handles.get(name), ColumnStatistics.empty()).getRange()
                .ifPresent(range -> magnitudes.put(symbol, Math.max(-range.getMin(), range.getMax()))));
        return magnitudes;
    }

    private ViewRows stored(TableHandle table, long cost)
    {
        Map<String, ColumnHandle> handles = metadata.getColumnHandles(session, table);
        List<ColumnSchema> columns = metadata.getTableSchema(session, table).columns().stream().filter(column -> !column.isHidden()).toList();
        return new ViewRows.Stored(
                table,
                columns.stream().map(column -> requireNonNull(handles.get(column.getName()))).toList(),
                columns.stream().map(ColumnSchema::getType).toList(),
                cost);
    }

    private Reply ask(CatalogSchemaTableName name, String question, Map<String, Object> arguments)
    {
        Map<String, Object> values = new HashMap<>();
        Map<String, Object> request = ImmutableMap.<String, Object>builder()
                .putAll(arguments)
                .put(PROTOCOL, question)
                .put("reply", (Consumer<Map<String, Object>>) values::putAll)
                .buildOrThrow();
        Optional<TableHandle> table = metadata.getTableHandle(
                session,
                new QualifiedObjectName(name.getCatalogName(), name.getSchemaTableName().getSchemaName(), name.getSchemaTableName().getTableName()),
                Optional.of(new TableVersion(TARGET_ID, BOOLEAN, request)),
                Optional.empty());
        Reply reply = new Reply(values, table);
        reply.rejection().ifPresent(rejection -> {
            throw rejection;
        });
        return reply;
    }

    private static List<ConnectorTableHandle> handles(List<BaseScan> scans)
    {
        return scans.stream().map(scan -> scan.node().getTable().connectorHandle()).toList();
    }

    private record Reply(Map<String, Object> values, Optional<TableHandle> table)
    {
        @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
        <T> T get(String key)
        {
            return (T) requireNonNull(values.get(key), key);
        }

        List<Reply> replies(String key)
        {
            return this.<List<Map<String, Object>>>get(key).stream().map(item -> new Reply(item, Optional.empty())).toList();
        }

        Optional<Rejection> rejection()
        {
            return values.containsKey("code") ? Optional.of(Rejection.fromConnector(get("code"), get("reason"))) : Optional.empty();
        }

        ViewQuery query()
        {
            return new ViewQuery(get("sql"), get("catalog"), get("schema"), get("path"));
        }
    }
}
