package io.trino.plugin.icebergmv.foreign;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Sets;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.catalog.glue.ForeignEntries;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.Freshness.Status;
import io.trino.plugin.icebergmv.view.FreshnessCheck;
import io.trino.plugin.icebergmv.view.SourceLookup;
import io.trino.spi.connector.ConnectorMaterializedViewDefinition;
import io.trino.spi.connector.ConnectorMaterializedViewDefinition.Column;
import io.trino.spi.connector.ConnectorMaterializedViewDefinition.WhenStaleBehavior;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.MaterializedViewNotFoundException;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import software.amazon.awssdk.services.glue.model.Table;
import software.amazon.awssdk.services.glue.model.ViewDefinition;

import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.iceberg.IcebergUtil.getTopLevelColumns;
import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

/**
 * A view that AWS's Spark or Redshift made: an Iceberg table, and a record in its Glue entry of what it was computed from.
 */
public record AwsView(ConnectorSession session, ViewCatalog catalog, ForeignEntries foreignEntries, SourceLookup lookup, SchemaTableName name, Table entry)
        implements ForeignView
{
    private static final Pattern TABLE_ARN = Pattern.compile(
            "arn:(?<partition>[^:]+):glue:(?<region>[^:]*):(?<account>[^:]*):table/(?<schema>[^/]+)/(?<table>[^/]+)");
    private static final long NO_SNAPSHOT = -1;

    static boolean isAwsColumn(String column)
    {
        return column.toLowerCase(ENGLISH).startsWith("__ivm");
    }

    @Override
    public Freshness freshness()
    {
        return freshness(Set.of(name));
    }

    @Override
    public Optional<String> owner()
    {
        return Optional.ofNullable(recorded().definer()).or(() -> Optional.ofNullable(entry.owner()));
    }

    @Override
    public Optional<Snapshot> snapshot()
    {
        return Optional.ofNullable(table().currentSnapshot());
    }

    @Override
    public Optional<Instant> lastRefreshTime()
    {
        return Optional.ofNullable(recorded().viewVersionId())
                .map(table()::snapshot)
                .or(this::snapshot)
                .map(snapshot -> Instant.ofEpochMilli(snapshot.timestampMillis()));
    }

    public Optional<Instant> nextRefreshTime()
    {
        return Optional.ofNullable(recorded().refreshSeconds())
                .filter(seconds -> seconds > 0)
                .flatMap(seconds -> lastRefreshTime().map(time -> time.plusSeconds(seconds)));
    }

    public Optional<String> lastRefreshTechnique()
    {
        return AwsRefreshTasks.technique(recorded().lastRefreshTypeAsString());
    }

    // The catalog's name in the SQL is only an alias in Spark, so the sources come from the ARNs
    @Override
    public List<Source> sources()
    {
        List<String> arns = recorded().subObjects();
        List<Long> snapshotIds = recorded().subObjectVersionIds();
        ImmutableList.Builder<Source> sources = ImmutableList.builder();
        for (int index = 0; index < arns.size(); index++) {
            Matcher arn = TABLE_ARN.matcher(arns.get(index));
            if (arn.matches() && isOfThisCatalog(arn)) {
                boolean isRecorded = snapshotIds.size() == arns.size();
                OptionalLong snapshotId = isRecorded && snapshotIds.get(index) != NO_SNAPSHOT ? OptionalLong.of(snapshotIds.get(index)) : OptionalLong.empty();
                sources.add(new Source(new SchemaTableName(arn.group("schema"), arn.group("table")), snapshotId, isRecorded));
            }
        }
        return sources.build();
    }

    /**
     * With no limit to its grace period, so that the engine never runs its SQL: the same text can mean something else in Trino.
     * SHOW CREATE must be able to parse it, so it appears as a string.
     */
    ConnectorMaterializedViewDefinition definition(TypeManager typeManager)
    {
        String sql = recorded().representations().stream()
                .map(text -> "\nIn dialect %s: %s".formatted(
                        text.dialectAsString(),
                        Optional.ofNullable(text.viewOriginalText()).orElse(text.viewExpandedText())))
                .collect(joining("", "AWS maintains this view, and Trino does not run its query.", ""));
        return new ConnectorMaterializedViewDefinition(
                "SELECT fail(%s) AS definition".formatted(Sql.literal(sql)),
                Optional.of(catalog.qualified(name)),
                Optional.empty(),
                Optional.empty(),
                getTopLevelColumns(table().schema(), typeManager).stream()
                        .filter(column -> !isAwsColumn(column.getName()))
                        .map(column -> new Column(column.getName().toLowerCase(ENGLISH), column.getType().getTypeId(), column.getComment()))
                        .collect(toImmutableList()),
                Optional.empty(),
                Optional.of(WhenStaleBehavior.FAIL),
                Optional.ofNullable(table().properties().get("comment")).or(() -> Optional.ofNullable(entry.description())),
                owner().or(() -> Optional.of("aws")),
                List.of());
    }

    private Freshness freshness(Set<SchemaTableName> readers)
    {
        if (snapshot().isEmpty()) {
            return Freshness.unreadable("The view has never been refreshed");
        }
        Instant refreshed = lastRefreshTime().orElseThrow();
        Long refreshedId = recorded().viewVersionId();
        if (refreshedId == null || !SnapshotLineage.haveSameRows(table(), OptionalLong.of(refreshedId), SnapshotLineage.currentSnapshotId(table()))) {
            return Freshness.unknown("Glue's record is not of the rows that the view holds", refreshed);
        }
        List<Source> sources = sources();
        Freshness freshness = Freshness.FRESH;
        if (sources.isEmpty() || sources.size() < recorded().subObjects().size()) {
            freshness = Freshness.unknown("Glue does not name all of the view's sources as tables of this catalog", refreshed);
        }
        if (recorded().representations().stream().anyMatch(text -> Boolean.TRUE.equals(text.isStale()))) {
            freshness = Freshness.unknown("Glue reports that the view's query is no longer valid", refreshed);
        }
        if (!isDeterministic()) {
            freshness = Freshness.unknown(
                    "The view's query may use the current time, the session or a function that is not known to be deterministic",
                    refreshed);
        }
        for (Source source : sources) {
            freshness = freshness.and(ofSource(source, refreshed, readers));
        }
        return freshness;
    }

    private Freshness ofSource(Source source, Instant refreshed, Set<SchemaTableName> readers)
    {
        if (!source.isRecorded()) {
            return Freshness.unknown("Glue does not record which snapshots the last refresh read", refreshed);
        }
        Optional<TableMetadata> found = lookup.table(source.name());
        if (found.isEmpty()) {
            return source.snapshotId().isPresent()
                    ? Freshness.stale("Source %s no longer exists".formatted(source.name()), refreshed)
                    : Freshness.unknown("Source %s is not an Iceberg table".formatted(source.name()), refreshed);
        }
        OptionalLong current = SnapshotLineage.currentSnapshotId(found.get());
        if (!SnapshotLineage.haveSameRows(found.get(), source.snapshotId(), current)) {
            return Freshness.stale(
                    "Source %s has changed".formatted(source.name()),
                    SnapshotLineage.firstChangeTime(found.get(), source.snapshotId(), current).orElse(refreshed));
        }
        Optional<Snapshot> read = source.snapshotId().stream().mapToObj(found.get()::snapshot).filter(Objects::nonNull).findFirst();
        // Glue records no schema, and a column can be dropped and added again with no new snapshot
        if (read.filter(snapshot -> !Objects.equals(snapshot.schemaId(), found.get().currentSchemaId())).isPresent()) {
            return Freshness.unknown("The columns of source %s have changed since the snapshot that was read".formatted(source.name()), refreshed);
        }
        Status inherited = foreignEntries.awsView(source.name())
                .filter(_ -> !readers.contains(source.name()))
                .map(other -> new AwsView(session, catalog, foreignEntries, lookup, source.name(), other).freshness(Sets.union(readers, Set.of(source.name()))))
                .or(() -> catalog.read(source.name(), found.get()).map(view -> new FreshnessCheck(lookup).of(view)))
                .map(Freshness::status)
                .orElse(Status.FRESH);
        return inherited == Status.FRESH
                ? Freshness.FRESH
                : new Freshness(inherited, Optional.of("Source %s is a view that is not known to be fresh".formatted(source.name())), Optional.of(refreshed));
    }

    private boolean isOfThisCatalog(Matcher arn)
    {
        return arn.group("account").equals(entry.catalogId()) && foreignEntries.isOwnRegion(arn.group("partition"), arn.group("region"));
    }

    private boolean isDeterministic()
    {
        List<String> texts = recorded().representations().stream()
                .flatMap(text -> Stream.of(text.viewOriginalText(), text.viewExpandedText()))
                .filter(text -> text != null && !text.isBlank())
                .toList();
        return !texts.isEmpty() && texts.stream().allMatch(AwsQueryText::isDeterministic);
    }

    private TableMetadata table()
    {
        return lookup.table(name).orElseThrow(() -> new MaterializedViewNotFoundException(name));
    }

    private ViewDefinition recorded()
    {
        return requireNonNullElse(entry.viewDefinition(), ViewDefinition.builder().build());
    }
}
