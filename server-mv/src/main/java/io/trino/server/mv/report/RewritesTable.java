package io.trino.server.mv.report;

import com.google.inject.Inject;
import io.trino.security.AccessControl;
import io.trino.server.mv.choice.Verdicts.Verdict;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.InMemoryRecordSet;
import io.trino.spi.connector.RecordCursor;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.connector.SystemTable;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;

import java.util.List;
import java.util.Set;

import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.metadata.MetadataUtil.TableMetadataBuilder.tableMetadataBuilder;
import static io.trino.spi.type.DateTimeEncoding.packDateTimeWithZone;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static io.trino.spi.type.TimestampWithTimeZoneType.TIMESTAMP_TZ_MILLIS;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * A row for each recent query and view that reads one of its tables.
 */
public final class RewritesTable
        implements SystemTable
{
    private static final int QUERY_ID_COLUMN = 0;
    private static final ConnectorTableMetadata TABLE = tableMetadataBuilder(new SchemaTableName("runtime", "mv_rewrites"))
            .column("query_id", VARCHAR)
            .column("catalog_name", VARCHAR)
            .column("schema_name", VARCHAR)
            .column("view_name", VARCHAR)
            .column("outcome", VARCHAR)
            .column("reason_code", VARCHAR)
            .column("reason", VARCHAR)
            .column("user", VARCHAR)
            .column("created", TIMESTAMP_TZ_MILLIS)
            .build();

    private final RewriteLog log;
    private final AccessControl accessControl;

    @Inject
    public RewritesTable(RewriteLog log, AccessControl accessControl)
    {
        this.log = log;
        this.accessControl = accessControl;
    }

    @Override
    public Distribution getDistribution()
    {
        return Distribution.SINGLE_COORDINATOR;
    }

    @Override
    public ConnectorTableMetadata getTableMetadata()
    {
        return TABLE;
    }

    @Override
    public RecordCursor cursor(ConnectorTransactionHandle transaction, ConnectorSession session, TupleDomain<Integer> constraint)
    {
        Viewer viewer = new Viewer(accessControl, session);
        Domain queryIds = constraint.getDomain(QUERY_ID_COLUMN, VARCHAR);
        List<RewriteLog.Entry> entries = log.entries(queryId -> queryIds.includesNullableValue(utf8Slice(queryId.toString())));
        Set<CatalogSchemaTableName> visible = viewer.visible(entries.stream().map(entry -> entry.verdict().view()).toList());
        InMemoryRecordSet.Builder rows = InMemoryRecordSet.builder(TABLE);
        for (RewriteLog.Entry entry : entries) {
            Verdict verdict = entry.verdict();
            if (visible.contains(verdict.view()) && viewer.seesQuery(entry.identity(), verdict.view())) {
                rows.addRow(
                        entry.queryId().toString(),
                        verdict.view().getCatalogName(),
                        verdict.view().getSchemaTableName().getSchemaName(),
                        verdict.view().getSchemaTableName().getTableName(),
                        verdict.used() ? "USED" : "REJECTED",
                        verdict.code(),
                        verdict.reason(),
                        entry.identity().getUser(),
                        packDateTimeWithZone(entry.time().toEpochMilli(), UTC_KEY));
            }
        }
        return rows.build().cursor();
    }
}
