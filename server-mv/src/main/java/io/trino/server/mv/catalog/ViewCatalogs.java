package io.trino.server.mv.catalog;

import com.google.common.collect.ImmutableMap;
import io.trino.Session;
import io.trino.metadata.Metadata;
import io.trino.metadata.QualifiedObjectName;
import io.trino.metadata.TableHandle;
import io.trino.metadata.TableVersion;
import io.trino.server.mv.match.Rejection;
import io.trino.server.mv.shape.BaseScan;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ColumnSchema;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.predicate.TupleDomain;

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
    private static final String PROTOCOL = "iceberg_mv.rewrite.1";

    /**
     * @param scans of one catalog
     */
    public List<Candidate> candidates(List<BaseScan> scans)
    {
        CatalogSchemaTableName table = scans.getFirst().table();
        return ask(table, "candidates", Map.of("scans", handles(scans))).replies("views").stream()
                .map(view -> new Candidate(
                        new CatalogSchemaTableName(table.getCatalogName(), view.<SchemaTableName>get("name")),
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
    public List<ViewQuery> forms(Candidate view)
    {
        return ask(view.name(), "forms", Map.of("version", view.version())).replies("forms").stream().map(Reply::query).toList();
    }

    /**
     * @throws Rejection unless the rows can be had for the data that the scans read
     */
    public ViewRows open(Candidate view, int form, List<BaseScan> scans)
    {
        Reply reply = ask(view.name(), "open", Map.of("version", view.version(), "form", form, "scans", handles(scans)));
        long cost = reply.<Long>get("cost");
        return reply.table()
                .<ViewRows>map(table -> stored(table, cost))
                .orElseGet(() -> new ViewRows.Computed(reply.query(), reply.<Boolean>get("caughtUp"), cost));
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
