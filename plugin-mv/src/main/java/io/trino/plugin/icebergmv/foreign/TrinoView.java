package io.trino.plugin.icebergmv.foreign;

import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.spi.connector.ConnectorMaterializedViewDefinition;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.MaterializedViewFreshness;
import io.trino.spi.connector.MaterializedViewNotFoundException;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.Snapshot;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * A view that Trino's own Iceberg connector made, and whose code still judges and refreshes it.
 */
public record TrinoView(ConnectorSession session, ViewCatalog catalog, IcebergMetadata tables, SchemaTableName name)
        implements ForeignView
{
    private static final String SOURCES_KEY = "dependsOnTables";
    private static final String START_TIME_KEY = "trino-query-start-time";
    private static final Pattern SOURCE = Pattern.compile("(?:[^.]+\\.)?(?<schema>[^.]+)\\.(?<table>[^.]+)=(?<snapshot>-?\\d*)");

    @Override
    public Freshness freshness()
    {
        MaterializedViewFreshness freshness = tables.getMaterializedViewFreshness(session, name, false);
        Optional<Instant> since = freshness.getLastKnownFreshTime();
        return switch (freshness.getFreshness()) {
            case FRESH, FRESH_WITHIN_GRACE_PERIOD -> Freshness.FRESH;
            case STALE ->
                    since.map(time -> Freshness.stale("A source has changed", time))
                            .orElseGet(() -> Freshness.unreadable("The view has no record of a refresh"));
            case UNKNOWN -> new Freshness(Freshness.Status.UNKNOWN, Optional.of("The view reads something whose changes cannot be tracked"), since);
        };
    }

    @Override
    public Optional<String> owner()
    {
        return definition().getOwner();
    }

    @Override
    public Optional<Snapshot> snapshot()
    {
        SchemaTableName storage = definition().getStorageTable().orElseThrow().getSchemaTableName();
        return Optional.ofNullable(catalog.trinoCatalog().loadTable(session, storage).currentSnapshot());
    }

    @Override
    public Optional<Instant> lastRefreshTime()
    {
        return summary(START_TIME_KEY).map(Instant::parse);
    }

    @Override
    public List<Source> sources()
    {
        return Splitter.on(',').splitToStream(summary(SOURCES_KEY).orElse(""))
                .map(SOURCE::matcher)
                .filter(Matcher::matches)
                .map(source -> new Source(
                        new SchemaTableName(source.group("schema"), source.group("table")),
                        Stream.ofNullable(Longs.tryParse(source.group("snapshot"))).mapToLong(Long::longValue).findFirst(),
                        true))
                .distinct()
                .collect(toImmutableList());
    }

    private Optional<String> summary(String key)
    {
        return snapshot().map(Snapshot::summary).map(summary -> summary.get(key));
    }

    private ConnectorMaterializedViewDefinition definition()
    {
        return tables.getMaterializedView(session, name).orElseThrow(() -> new MaterializedViewNotFoundException(name));
    }
}
