package io.trino.server.mv.report;

import com.google.inject.Inject;
import io.trino.metadata.CatalogManager;
import io.trino.metadata.Metadata;
import io.trino.security.AccessControl;
import io.trino.server.mv.catalog.ViewCatalogs;
import io.trino.server.mv.report.RewriteLog.Usage;
import io.trino.spi.catalog.CatalogName;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.predicate.TupleDomain;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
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
        extends ReportTable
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
    private final CatalogManager catalogManager;
    private final Metadata metadata;

    @Inject
    public UsageTable(RewriteLog log, AccessControl accessControl, CatalogManager catalogManager, Metadata metadata)
    {
        super(TABLE, accessControl);
        this.log = log;
        this.catalogManager = catalogManager;
        this.metadata = metadata;
    }

    @Override
    protected List<List<?>> rows(Viewer viewer, TupleDomain<Integer> constraint)
    {
        Map<CatalogSchemaTableName, Usage> views = new HashMap<>();
        for (CatalogName catalog : catalogManager.getCatalogNames()) {
            if (ViewCatalogs.holdsViews(catalogManager, catalog)) {
                new ViewCatalogs(metadata, viewer.session()).views(catalog.toString())
                        .forEach((id, name) -> views.put(new CatalogSchemaTableName(catalog.toString(), name), log.usage(catalog.toString(), id)));
            }
        }
        List<List<?>> rows = new ArrayList<>();
        filterKeys(views, viewer.visible(views.keySet())::contains).forEach((view, usage) -> rows.add(Arrays.asList(
                view.getCatalogName(),
                view.getSchemaTableName().getSchemaName(),
                view.getSchemaTableName().getTableName(),
                usage.considered(),
                usage.used(),
                usage.lastUsed().map(time -> packDateTimeWithZone(time.toEpochMilli(), UTC_KEY)).orElse(null))));
        return rows;
    }
}
