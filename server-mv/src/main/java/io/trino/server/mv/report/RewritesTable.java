package io.trino.server.mv.report;

import com.google.inject.Inject;
import io.trino.security.AccessControl;
import io.trino.server.mv.choice.Verdicts.Verdict;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;

import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.metadata.MetadataUtil.TableMetadataBuilder.tableMetadataBuilder;
import static io.trino.spi.type.DateTimeEncoding.packDateTimeWithZone;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static io.trino.spi.type.TimestampWithTimeZoneType.TIMESTAMP_TZ_MILLIS;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static io.trino.type.IntervalDayTimeType.INTERVAL_DAY_TIME;

/**
 * A row for each recent query and view that reads one of its tables.
 */
public final class RewritesTable
        extends ReportTable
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
            .column("staleness", INTERVAL_DAY_TIME)
            .build();

    private final RewriteLog log;

    @Inject
    public RewritesTable(RewriteLog log, AccessControl accessControl)
    {
        super(TABLE, accessControl);
        this.log = log;
    }

    @Override
    protected List<List<?>> rows(Viewer viewer, TupleDomain<Integer> constraint)
    {
        Domain queryIds = constraint.getDomain(QUERY_ID_COLUMN, VARCHAR);
        List<RewriteLog.Entry> entries = log.entries(queryId -> queryIds.includesNullableValue(utf8Slice(queryId.toString())));
        Set<CatalogSchemaTableName> visible = viewer.visible(entries.stream().map(entry -> entry.verdict().view()).toList());
        List<List<?>> rows = new ArrayList<>();
        for (RewriteLog.Entry entry : entries) {
            Verdict verdict = entry.verdict();
            if (visible.contains(verdict.view()) && viewer.seesQuery(entry.identity(), verdict.view())) {
                rows.add(Arrays.asList(
                        entry.queryId().toString(),
                        verdict.view().getCatalogName(),
                        verdict.view().getSchemaTableName().getSchemaName(),
                        verdict.view().getSchemaTableName().getTableName(),
                        verdict.used() ? "USED" : "REJECTED",
                        verdict.code(),
                        verdict.reason(),
                        entry.identity().getUser(),
                        packDateTimeWithZone(entry.time().toEpochMilli(), UTC_KEY),
                        verdict.staleness().map(Duration::toMillis).orElse(null)));
            }
        }
        return rows;
    }
}
