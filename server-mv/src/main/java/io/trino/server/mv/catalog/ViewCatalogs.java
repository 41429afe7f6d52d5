package io.trino.server.mv.catalog;

import io.trino.Session;
import io.trino.metadata.CatalogManager;
import io.trino.metadata.CatalogStatus;
import io.trino.metadata.Metadata;
import io.trino.metadata.QualifiedObjectName;
import io.trino.metadata.TableHandle;
import io.trino.metadata.TableVersion;
import io.trino.plugin.icebergmv.common.protocol.Protocol;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.plugin.icebergmv.common.protocol.Request;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.shape.BaseScan;
import io.trino.spi.catalog.CatalogName;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ColumnSchema;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.predicate.TupleDomain;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReference;

import static io.trino.spi.connector.PointerType.TARGET_ID;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static java.util.Objects.requireNonNull;

/**
 * Puts the extension's requests to the connector.
 */
public record ViewCatalogs(Metadata metadata, Session session)
{
    private static final String CONNECTOR_NAME = "iceberg_mv";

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
        return ask(anyTable(catalog), new Request.ListViews()).reply().namesById();
    }

    /**
     * The views that read a table of these scans.
     *
     * @param all of the query's scans in the same catalog, these included
     */
    public List<Candidate> candidates(List<BaseScan> scans, List<BaseScan> all)
    {
        CatalogSchemaTableName table = scans.getFirst().table();
        return ask(table, new Request.FindCandidates(handles(scans), handles(all))).reply().views().stream()
                .map(view -> new Candidate(
                        new CatalogSchemaTableName(table.getCatalogName(), view.name()),
                        view.id(),
                        view.version(),
                        view.rows(),
                        view.rejection().map(Reply.Rejected::toRejection)))
                .toList();
    }

    /**
     * The queries whose rows the view stores: its own, and maybe one that also gives its state columns.
     *
     * @throws Rejection if they no longer mean what they did when the rows were stored
     */
    List<Reply.Definition> definitions(Candidate view)
    {
        return ask(view.name(), new Request.Define(view.version())).reply().definitions();
    }

    /**
     * @param columns the positions of those that a view that is behind must bring up to date
     * @throws Rejection unless the rows can be had for the data that the scans read
     */
    public ViewRows open(Candidate view, PlannedView form, List<BaseScan> scans, List<Integer> columns)
    {
        Answer<Reply.Rows> answer = ask(view.name(), new Request.Open(view.version(), form.stateTypes(), handles(scans), columns));
        long work = answer.reply().work();
        return answer.reply().catchUp()
                .<ViewRows>map(query -> new ViewRows.CaughtUp(query, work))
                .orElseGet(() -> stored(answer.table().orElseThrow(), work));
    }

    /**
     * As {@link Reply.LateTimes} has them.
     *
     * @throws Rejection if they are not known
     */
    Map<Long, Long> lateTimes(Candidate view, BaseScan scan, String column, boolean withChanges)
    {
        return ask(view.name(), new Request.FindLateTimes(view.version(), handles(List.of(scan)).getFirst(), column, withChanges)).reply().spans();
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
        return ask(name, new Request.CountRows(table.connectorHandle(), predicate, limit)).reply().rows();
    }

    /**
     * What the running statement is estimated to take, in rows read. Empty unless it is a refresh that is not full, or reads a view.
     */
    public OptionalLong work(String catalog, List<TableHandle> scans)
    {
        return ask(anyTable(catalog), new Request.EstimateWork(scans.stream().map(TableHandle::connectorHandle).toList())).reply().work();
    }

    /**
     * Whether the scan is one that the connector put into a refresh or a catch-up, and no query named.
     */
    public boolean isPinned(TableHandle scan)
    {
        return rows(anyTable(scan.catalogHandle().getCatalogName().toString()), scan, TupleDomain.all(), 0).isEmpty();
    }

    public KeyedScan awaitKeys(TableHandle scan)
    {
        Answer<Reply.RowCount> answer = ask(anyTable(scan.catalogHandle().getCatalogName().toString()), new Request.AwaitKeys(scan.connectorHandle()));
        return new KeyedScan(answer.reply().rows().orElseThrow(), answer.table());
    }

    /**
     * @param waitingInTask empty if the scan has so many files that it should wait for its keys on the coordinator
     */
    public record KeyedScan(long rows, Optional<TableHandle> waitingInTask) {}

    private static CatalogSchemaTableName anyTable(String catalog)
    {
        return new CatalogSchemaTableName(catalog, "any", "any");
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

    private <R extends Reply> Answer<R> ask(CatalogSchemaTableName name, Request<R> request)
    {
        QualifiedObjectName subject = new QualifiedObjectName(
                name.getCatalogName(),
                name.getSchemaTableName().getSchemaName(),
                name.getSchemaTableName().getTableName());
        AtomicReference<TableHandle> table = new AtomicReference<>();
        R reply = Protocol.ask(request, message -> {
            TableVersion version = new TableVersion(TARGET_ID, BOOLEAN, message);
            metadata.getTableHandle(session, subject, Optional.of(version), Optional.empty()).ifPresent(table::set);
        });
        return new Answer<>(reply, Optional.ofNullable(table.get()));
    }

    private static List<ConnectorTableHandle> handles(List<BaseScan> scans)
    {
        return scans.stream().map(scan -> scan.node().getTable().connectorHandle()).toList();
    }

    private record Answer<R>(R reply, Optional<TableHandle> table) {}
}
