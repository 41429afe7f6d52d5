package io.trino.server.mv.report;

import com.google.inject.Inject;
import io.trino.security.AccessControl;
import io.trino.server.mv.report.RewriteLog.Usage;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.InMemoryRecordSet;
import io.trino.spi.connector.RecordCursor;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.connector.SystemTable;
import io.trino.spi.predicate.TupleDomain;

import java.util.Map;

import static com.google.common.collect.Maps.filterKeys;
import static io.trino.metadata.MetadataUtil.TableMetadataBuilder.tableMetadataBuilder;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DateTimeEncoding.packDateTimeWithZone;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static io.trino.spi.type.TimestampWithTimeZoneType.TIMESTAMP_TZ_MILLIS;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * For each view, how many queries considered it and how many used it.
 */
public final class UsageTable
        implements SystemTable
{
    private static final ConnectorTableMetadata TABLE = tableMetadataBuilder(new SchemaTableName("runtime", "mv_usage"))
            .column("catalog_name", VARCHAR)
            .column("schema_name", VARCHAR)
            .column("view_name", VARCHAR)
            .column("considered_count", BIGINT)
            .column("used_count", BIGINT)
            .column("last_used_time", TIMESTAMP_TZ_MILLIS)
            .build();

    private final RewriteLog log;
    private final AccessControl accessControl;

    @Inject
    public UsageTable(RewriteLog log, AccessControl accessControl)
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
        Map<CatalogSchemaTableName, Usage> all = log.usage();
        InMemoryRecordSet.Builder rows = InMemoryRecordSet.builder(TABLE);
        filterKeys(all, new Viewer(accessControl, session).visible(all.keySet())::contains).forEach((view, usage) -> rows.addRow(
                view.getCatalogName(),
                view.getSchemaTableName().getSchemaName(),
                view.getSchemaTableName().getTableName(),
                usage.considered(),
                usage.used(),
                usage.lastUsed().map(time -> packDateTimeWithZone(time.toEpochMilli(), UTC_KEY)).orElse(null)));
        return rows.build().cursor();
    }
}
