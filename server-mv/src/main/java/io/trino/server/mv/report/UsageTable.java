package io.trino.server.mv.report;

import com.google.common.collect.Maps;
import com.google.inject.Inject;
import io.airlift.log.Logger;
import io.trino.metadata.CatalogManager;
import io.trino.metadata.Metadata;
import io.trino.plugin.icebergmv.common.protocol.StoredView;
import io.trino.security.AccessControl;
import io.trino.server.mv.catalog.ViewCatalogs;
import io.trino.spi.catalog.CatalogName;
import io.trino.spi.connector.CatalogSchemaName;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.metadata.MetadataUtil.TableMetadataBuilder.tableMetadataBuilder;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.DateTimeEncoding.packDateTimeWithZone;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static io.trino.spi.type.TimestampWithTimeZoneType.TIMESTAMP_TZ_MILLIS;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static io.trino.type.IntervalDayTimeType.INTERVAL_DAY_TIME;

/**
 * For each view, how many queries used it, what that saved, and what its refreshes cost.
 */
public final class UsageTable
        extends ReportTable
{
    private static final Logger log = Logger.get(UsageTable.class);
    private static final int SCHEMA_COLUMN = 1;
    private static final ConnectorTableMetadata TABLE = tableMetadataBuilder(new SchemaTableName("runtime", "mv_usage"))
            .column("catalog_name", VARCHAR)
            .column("schema_name", VARCHAR)
            .column("view_name", VARCHAR)
            .column("considered_count", BIGINT)
            .column("used_count", BIGINT)
            .column("last_used_time", TIMESTAMP_TZ_MILLIS)
            .column("cpu_saved", INTERVAL_DAY_TIME)
            .column("time_saved", INTERVAL_DAY_TIME)
            .column("measured_count", BIGINT)
            .column("last_read_time", TIMESTAMP_TZ_MILLIS)
            .column("dependent_count", BIGINT)
            .column("refresh_cpu", INTERVAL_DAY_TIME)
            .column("counted_since", TIMESTAMP_TZ_MILLIS)
            .column("costs_more_than_it_saves", BOOLEAN)
            .build();

    private final UsageLog usageLog;
    private final CatalogManager catalogManager;
    private final Metadata metadata;

    @Inject
    public UsageTable(UsageLog usageLog, AccessControl accessControl, CatalogManager catalogManager, Metadata metadata)
    {
        super(TABLE, accessControl);
        this.usageLog = usageLog;
        this.catalogManager = catalogManager;
        this.metadata = metadata;
    }

    @Override
    protected List<List<?>> rows(Viewer viewer, TupleDomain<Integer> constraint)
    {
        ViewCatalogs catalogs = new ViewCatalogs(metadata, viewer.session());
        Domain schemas = constraint.getDomain(SCHEMA_COLUMN, VARCHAR);
        Map<CatalogSchemaTableName, String> ids = new HashMap<>();
        for (CatalogName catalog : catalogManager.getCatalogNames()) {
            if (ViewCatalogs.holdsViews(catalogManager, catalog)) {
                Maps.filterValues(catalogs.views(catalog.toString()), name -> schemas.includesNullableValue(utf8Slice(name.getSchemaName())))
                        .forEach((id, name) -> ids.put(new CatalogSchemaTableName(catalog.toString(), name), id));
            }
        }
        Map<CatalogSchemaName, Map<String, StoredView>> inventories = new HashMap<>();
        List<List<?>> rows = new ArrayList<>();
        Maps.filterKeys(ids, viewer.visible(ids.keySet())::contains).forEach((view, id) -> {
            CatalogSchemaName schema = new CatalogSchemaName(view.getCatalogName(), view.getSchemaTableName().getSchemaName());
            Optional<Balance> balance = Optional.ofNullable(inventories.computeIfAbsent(schema, _ -> inventory(catalogs, schema)).get(id))
                    .map(stored -> usageLog.balance(view.getCatalogName(), stored, Instant.now()));
            rows.add(row(view, balance.map(Balance::usage).orElseGet(() -> usageLog.usage(view.getCatalogName(), id)), balance));
        });
        return rows;
    }

    // The counts are known without the catalog
    private static Map<String, StoredView> inventory(ViewCatalogs catalogs, CatalogSchemaName schema)
    {
        try {
            return catalogs.inventory(schema.getCatalogName(), schema.getSchemaName()).views().stream()
                    .collect(toImmutableMap(StoredView::id, view -> view, (first, _) -> first));
        }
        catch (RuntimeException e) {
            log.warn(e, "Cannot list %s, so mv_usage lacks the costs of its views", schema);
            return Map.of();
        }
    }

    private static List<?> row(CatalogSchemaTableName view, Usage usage, Optional<Balance> balance)
    {
        Optional<Effort> saved = balance.flatMap(Balance::saved);
        return Arrays.asList(
                view.getCatalogName(),
                view.getSchemaTableName().getSchemaName(),
                view.getSchemaTableName().getTableName(),
                usage.considered(),
                usage.used(),
                usage.lastUsed().map(UsageTable::pack).orElse(null),
                saved.map(effort -> Math.round(effort.cpuMillis())).orElse(null),
                saved.map(effort -> Math.round(effort.elapsedMillis())).orElse(null),
                usage.measured(),
                balance.flatMap(Balance::lastRead).map(UsageTable::pack).orElse(null),
                balance.map(known -> (long) known.view().dependents()).orElse(null),
                balance.map(known -> known.refreshCpu().toMillis()).orElse(null),
                balance.map(known -> pack(known.countedSince())).orElse(null),
                balance.flatMap(Balance::costsMoreThanItSaves).orElse(null));
    }

    private static long pack(Instant time)
    {
        return packDateTimeWithZone(time.toEpochMilli(), UTC_KEY);
    }
}
