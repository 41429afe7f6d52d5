package io.trino.server.mv.workload;

import com.google.inject.Inject;
import io.trino.security.AccessControl;
import io.trino.server.mv.report.ReportTable;
import io.trino.server.mv.report.Viewer;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.ArrayType;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

import static io.trino.metadata.MetadataUtil.TableMetadataBuilder.tableMetadataBuilder;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DateTimeEncoding.packDateTimeWithZone;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static io.trino.spi.type.TimestampWithTimeZoneType.TIMESTAMP_TZ_MILLIS;
import static io.trino.spi.type.Timestamps.MICROSECONDS_PER_MILLISECOND;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static io.trino.type.IntervalDayTimeType.INTERVAL_DAY_TIME;

/**
 * A row for each shape of recent queries.
 */
public final class WorkloadTable
        extends ReportTable
{
    private static final ConnectorTableMetadata TABLE = tableMetadataBuilder(new SchemaTableName("runtime", "mv_workload"))
            .column("shape_id", VARCHAR)
            .column("catalog_name", VARCHAR)
            .column("tables", new ArrayType(VARCHAR))
            .column("shape", VARCHAR)
            .column("origin", VARCHAR)
            .column("query_count", BIGINT)
            .column("rewritten_count", BIGINT)
            .column("cpu_time", INTERVAL_DAY_TIME)
            .column("rows_read", BIGINT)
            .column("bytes_read", BIGINT)
            .column("first_seen", TIMESTAMP_TZ_MILLIS)
            .column("last_seen", TIMESTAMP_TZ_MILLIS)
            .build();

    private final VisibleWorkload workload;

    @Inject
    public WorkloadTable(VisibleWorkload workload, AccessControl accessControl)
    {
        super(TABLE, accessControl);
        this.workload = workload;
    }

    @Override
    protected List<List<?>> rows(Viewer viewer, TupleDomain<Integer> constraint)
    {
        List<List<?>> rows = new ArrayList<>();
        workload.watched(viewer.session()).forEach(runs -> rows.add(row(runs, "WATCHED", Optional.of(runs.total()))));
        workload.imported(viewer.session()).forEach(runs -> rows.add(row(runs, "IMPORTED", Optional.empty())));
        return rows;
    }

    private static List<?> row(Runs runs, String origin, Optional<Runs.Cost> measured)
    {
        Shape shape = runs.shape();
        return Arrays.asList(
                shape.id(),
                shape.catalog(),
                textArray(shape.tables().stream().map(Term::quote).toList()),
                shape.describe(),
                origin,
                runs.total().count(),
                runs.onViews().count(),
                measured.map(cost -> Math.ceilDiv(cost.cpuMicros(), MICROSECONDS_PER_MILLISECOND)).orElse(null),
                measured.map(Runs.Cost::rows).orElse(null),
                measured.map(Runs.Cost::bytes).orElse(null),
                packDateTimeWithZone(runs.firstSeen().toEpochMilli(), UTC_KEY),
                packDateTimeWithZone(runs.lastSeen().toEpochMilli(), UTC_KEY));
    }
}
