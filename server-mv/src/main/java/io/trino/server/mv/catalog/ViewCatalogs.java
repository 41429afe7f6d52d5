package io.trino.server.mv.catalog;

import com.google.common.collect.Maps;
import io.trino.Session;
import io.trino.metadata.CatalogManager;
import io.trino.metadata.CatalogStatus;
import io.trino.metadata.Metadata;
import io.trino.metadata.QualifiedObjectName;
import io.trino.metadata.TableHandle;
import io.trino.metadata.TableVersion;
import io.trino.plugin.icebergmv.common.protocol.JoinUse;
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
import io.trino.spi.type.Type;
import io.trino.sql.planner.plan.TableScanNode;

import java.time.Instant;
import java.util.HashMap;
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

    public Reply.Inventory inventory(String catalog, String schema)
    {
        return ask(anyTable(catalog), new Request.TakeInventory(schema)).reply();
    }

    Reply.Catalog describe(String catalog)
    {
        return ask(anyTable(catalog), new Request.DescribeCatalog()).reply();
    }

    /**
     * The catalog's views that read a table of these scans.
     *
     * @param all of the query's scans in that catalog and its aliases, these included
     */
    public List<Candidate> candidates(String catalog, List<TableScanNode> scans, List<TableScanNode> all)
    {
        return candidates(catalog, new Request.FindCandidates(scans.stream().map(this::named).toList(), all.stream().map(this::named).toList()));
    }

    /**
     * The views that could be used, of each table that has more than so many.
     */
    List<Candidate> crowds(String catalog, int views)
    {
        return candidates(catalog, new Request.FindCrowds(views));
    }

    /**
     * It costs no call to the catalog.
     */
    public Reply.Outline outline(Candidate view)
    {
        return ask(view.name(), new Request.DescribeView()).reply();
    }

    public static String tableId(String catalog, String uuid)
    {
        return catalog + "." + uuid;
    }

    /**
     * Empty unless the scan reads a snapshot of one of the catalog's tables: it could be a table's change, or another table of the same name.
     */
    public Optional<BaseScan> resolve(String catalog, TableScanNode node)
    {
        Request.Scan scan = named(node);
        CatalogSchemaTableName name = new CatalogSchemaTableName(catalog, scan.table().getSchemaTableName());
        Answer<Reply.Table> answer = ask(name, new Request.Resolve(scan));
        return answer.reply().uuid().map(uuid -> new BaseScan(
                node,
                name,
                tableId(catalog, uuid),
                answer.reply().rows(),
                answer.reply().isCurrent(),
                answer.table().map(table -> withTable(node, table)).orElse(node)));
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
     * The same for a view of this query, which does not exist.
     *
     * @throws Rejection if it would not refresh incrementally
     */
    public List<Reply.Definition> propose(String catalog, String sql)
    {
        return ask(anyTable(catalog), new Request.Propose(sql)).reply().definitions();
    }

    /**
     * @throws Rejection if the table is gone
     */
    public Reply.TableSize measure(CatalogSchemaTableName table, Instant since)
    {
        return ask(table, new Request.MeasureTable(since)).reply();
    }

    /**
     * @param columns the positions of those that a view that is behind must bring up to date
     * @throws Rejection unless the rows can be had for the data that the scans read
     */
    public ViewRows open(Candidate view, List<Type> stateTypes, List<BaseScan> scans, List<JoinUse> joins, List<Integer> columns, Request.Tolerance tolerance)
    {
        List<ConnectorTableHandle> handles = scans.stream().map(ViewCatalogs::handleOf).toList();
        return toRows(ask(view.name(), new Request.Open(view.version(), stateTypes, handles, joins, columns, tolerance)));
    }

    ViewRows openValues(Candidate view, Reply.ValueStore store, boolean withChanges, List<JoinUse> joins)
    {
        return toRows(ask(view.name(), new Request.OpenValues(view.version(), store, withChanges, joins)));
    }

    private ViewRows toRows(Answer<Reply.Rows> answer)
    {
        return answer.reply().catchUp()
                .<ViewRows>map(query -> new ViewRows.CaughtUp(query, answer.reply().work()))
                .orElseGet(() -> stored(answer.table().orElseThrow(), answer.reply()));
    }

    /**
     * @throws Rejection if nothing is known of them
     */
    Reply.LateTimes lateTimes(Candidate view, BaseScan scan, String column, boolean withChanges)
    {
        return ask(view.name(), new Request.FindLateTimes(view.version(), handleOf(scan), column, withChanges)).reply();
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

    private List<Candidate> candidates(String catalog, Request<Reply.Candidates> request)
    {
        return ask(anyTable(catalog), request).reply().views().stream()
                .map(view -> new Candidate(
                        new CatalogSchemaTableName(catalog, view.name()),
                        view.id(),
                        view.version(),
                        view.rows(),
                        view.isPrunable(),
                        view.seemsBehind(),
                        view.rejection().map(Reply.Rejected::toRejection)))
                .toList();
    }

    private Request.Scan named(TableScanNode scan)
    {
        return new Request.Scan(metadata.getTableName(session, scan.getTable()), scan.getTable().connectorHandle());
    }

    private TableScanNode withTable(TableScanNode scan, TableHandle table)
    {
        Map<ColumnHandle, ColumnHandle> columns = new HashMap<>();
        Map<String, ColumnHandle> byName = metadata.getColumnHandles(session, table);
        metadata.getColumnHandles(session, scan.getTable()).forEach((name, column) -> columns.put(column, byName.get(name)));
        return new TableScanNode(
                scan.getId(),
                table,
                scan.getOutputSymbols(),
                Maps.transformValues(scan.getAssignments(), column -> requireNonNull(columns.get(column))),
                TupleDomain.all(),
                Optional.empty(),
                false,
                Optional.empty());
    }

    private ViewRows stored(TableHandle table, Reply.Rows rows)
    {
        Map<String, ColumnHandle> handles = metadata.getColumnHandles(session, table);
        List<ColumnSchema> columns = metadata.getTableSchema(session, table).columns().stream().filter(column -> !column.isHidden()).toList();
        return new ViewRows.Stored(
                table,
                columns.stream().map(column -> requireNonNull(handles.get(column.getName()))).toList(),
                columns.stream().map(ColumnSchema::getType).toList(),
                rows.work(),
                rows.staleness());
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

    private static ConnectorTableHandle handleOf(BaseScan scan)
    {
        return scan.inCatalog().getTable().connectorHandle();
    }

    private record Answer<R>(R reply, Optional<TableHandle> table) {}
}
