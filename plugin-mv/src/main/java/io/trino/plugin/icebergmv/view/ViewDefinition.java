package io.trino.plugin.icebergmv.view;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import io.airlift.json.JsonCodec;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.spi.connector.CatalogSchemaName;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorMaterializedViewDefinition;
import io.trino.spi.connector.ConnectorMaterializedViewDefinition.WhenStaleBehavior;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.type.Type;
import io.trino.spi.type.TypeId;
import io.trino.spi.type.TypeManager;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.airlift.json.JsonCodec.jsonCodec;
import static io.trino.plugin.iceberg.IcebergTableProperties.PARTITIONING_PROPERTY;
import static io.trino.plugin.iceberg.IcebergTableProperties.SORTED_BY_PROPERTY;
import static io.trino.plugin.iceberg.IcebergTableProperties.getPartitioning;
import static io.trino.plugin.iceberg.IcebergTableProperties.getSortOrder;
import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNull;

/**
 * What CREATE MATERIALIZED VIEW said, with later ALTERs.
 *
 * @param pendingClustering how the next refresh lays the table out, while it still has the columns of a replaced definition
 */
public record ViewDefinition(
        @JsonUnwrapped Creation creation,
        @JsonUnwrapped Text text,
        @JsonProperty("owner") String owner,
        @JsonProperty("columns") List<Column> columns,
        @JsonUnwrapped Clauses clauses,
        @JsonProperty("settings") ViewSettings settings,
        @JsonProperty("pending-layout") Optional<Clustering> pendingClustering)
{
    private static final JsonCodec<ViewDefinition> CODEC = jsonCodec(ViewDefinition.class);

    public ViewDefinition
    {
        requireNonNull(owner, "owner is null");
        requireNonNull(settings, "settings is null");
        columns = ImmutableList.copyOf(columns);
        checkArgument(!columns.isEmpty(), "columns is empty");
    }

    public static ViewDefinition of(ConnectorSession session, ConnectorMaterializedViewDefinition definition, ViewSettings settings)
    {
        List<PathElement> path = Lists.transform(definition.getPath(), element -> new PathElement(element.getCatalogName(), element.getSchemaName()));
        OptionalLong gracePeriodMillis = definition.getGracePeriod().stream().mapToLong(Duration::toMillis).findFirst();
        return new ViewDefinition(
                Creation.ofNewVersion(session.getStart(), session.getTimeZoneKey().getId()),
                new Text(definition.getOriginalSql(), definition.getCatalog(), definition.getSchema(), path),
                definition.getOwner().orElse(session.getUser()),
                Lists.transform(definition.getColumns(), column -> new Column(column.getName(), column.getType().getId(), column.getComment())),
                new Clauses(gracePeriodMillis, definition.getWhenStaleBehavior(), definition.getComment()),
                settings,
                Optional.empty());
    }

    static ViewDefinition fromJson(String json)
    {
        return StoredFormat.read(CODEC, json);
    }

    public String toJson()
    {
        return StoredFormat.write(CODEC, this);
    }

    public StoredQuery query()
    {
        List<CatalogSchemaName> path = text.path().stream().map(element -> new CatalogSchemaName(element.catalog(), element.schema())).toList();
        return new StoredQuery(text.sql(), text.catalog(), text.schema(), path, Optional.of(owner));
    }

    public String versionId()
    {
        return creation.versionId();
    }

    /**
     * In lower case, as Trino resolves them.
     */
    public List<String> columnNames()
    {
        return columns.stream().map(column -> column.name().toLowerCase(ENGLISH)).collect(toImmutableList());
    }

    public List<Type> columnTypes(TypeManager typeManager)
    {
        return columns.stream().map(column -> typeManager.getType(TypeId.of(column.type()))).collect(toImmutableList());
    }

    public Instant createTime()
    {
        return Instant.ofEpochMilli(creation.millis());
    }

    public Optional<Duration> gracePeriod()
    {
        return clauses.gracePeriodMillis().stream().mapToObj(Duration::ofMillis).findFirst();
    }

    /**
     * The definition for the engine, with the query that it should analyze.
     */
    public ConnectorMaterializedViewDefinition toConnectorDefinition(CatalogSchemaTableName storage, StoredQuery query)
    {
        return new ConnectorMaterializedViewDefinition(
                query.sql(),
                Optional.of(storage),
                query.catalog(),
                query.schema(),
                columns.stream()
                        .map(column -> new ConnectorMaterializedViewDefinition.Column(column.name(), TypeId.of(column.type()), column.comment()))
                        .collect(toImmutableList()),
                gracePeriod(),
                clauses.whenStale(),
                clauses.comment(),
                Optional.of(owner),
                query.path());
    }

    public ViewDefinition withSettings(ViewSettings newSettings)
    {
        return with(columns, newSettings, pendingClustering);
    }

    public ViewDefinition withPendingClustering(Optional<Clustering> clustering)
    {
        return with(columns, settings, clustering);
    }

    public ViewDefinition withColumnComment(String name, Optional<String> newComment)
    {
        List<Column> newColumns = columns.stream()
                .map(column -> column.name().equalsIgnoreCase(name) ? new Column(column.name(), column.type(), newComment) : column)
                .collect(toImmutableList());
        return with(newColumns, settings, pendingClustering);
    }

    public ViewDefinition withComment(Optional<String> comment)
    {
        Clauses newClauses = new Clauses(clauses.gracePeriodMillis(), clauses.whenStale(), comment);
        return new ViewDefinition(creation, text, owner, columns, newClauses, settings, pendingClustering);
    }

    public ViewDefinition withOwner(String newOwner)
    {
        return new ViewDefinition(creation, text, newOwner, columns, clauses, settings, pendingClustering);
    }

    /**
     * The same, as a definition that no refresh has stored rows for.
     */
    public ViewDefinition asNewVersion(Instant time, String timeZone)
    {
        return new ViewDefinition(Creation.ofNewVersion(time, timeZone), text, owner, columns, clauses, settings, pendingClustering);
    }

    /**
     * This definition as the same version as one with the same columns, whose rows and column comments it takes over.
     * The columns keep their letter case too, because a view above can have it in its rows, as the keys of a JSON object.
     */
    public ViewDefinition continuing(ViewDefinition earlier)
    {
        return new ViewDefinition(earlier.creation(), text, owner, earlier.columns(), clauses, settings, earlier.pendingClustering());
    }

    public boolean isSameVersionAndOwner(ViewDefinition other)
    {
        return versionId().equals(other.versionId()) && owner.equals(other.owner());
    }

    public boolean hasColumnsOf(ViewDefinition other)
    {
        return columnNames().equals(other.columnNames()) && Lists.transform(columns, Column::type).equals(Lists.transform(other.columns(), Column::type));
    }

    private ViewDefinition with(List<Column> newColumns, ViewSettings newSettings, Optional<Clustering> newClustering)
    {
        return new ViewDefinition(creation, text, owner, newColumns, clauses, newSettings, newClustering);
    }

    /**
     * @param versionId new whenever the stored rows cannot be carried over to the definition
     * @param timeZone the creating session's
     */
    public record Creation(
            @JsonProperty("format-version") int formatVersion,
            @JsonProperty("version-id") String versionId,
            @JsonProperty("create-timestamp-ms") long millis,
            @JsonProperty("time-zone") String timeZone)
    {
        public Creation
        {
            requireNonNull(versionId, "versionId is null");
            requireNonNull(timeZone, "timeZone is null");
        }

        static Creation ofNewVersion(Instant time, String timeZone)
        {
            return new Creation(StoredFormat.VERSION, UUID.randomUUID().toString(), time.toEpochMilli(), timeZone);
        }
    }

    /**
     * The query, and what its names resolve against.
     */
    public record Text(
            @JsonProperty("sql") String sql,
            @JsonProperty("default-catalog") Optional<String> catalog,
            @JsonProperty("default-schema") Optional<String> schema,
            @JsonProperty("path") List<PathElement> path)
    {
        public Text
        {
            requireNonNull(sql, "sql is null");
            path = ImmutableList.copyOf(path);
        }
    }

    public record Clauses(
            @JsonProperty("grace-period-ms") OptionalLong gracePeriodMillis,
            @JsonProperty("when-stale") Optional<WhenStaleBehavior> whenStale,
            @JsonProperty("comment") Optional<String> comment) {}

    public record Column(@JsonProperty("name") String name, @JsonProperty("type") String type, @JsonProperty("comment") Optional<String> comment)
    {
        public Column
        {
            requireNonNull(name, "name is null");
            requireNonNull(type, "type is null");
        }
    }

    public record PathElement(@JsonProperty("catalog") String catalog, @JsonProperty("schema") String schema) {}

    public record Clustering(@JsonProperty("partitioning") List<String> partitioning, @JsonProperty("sorted-by") List<String> sortedBy)
    {
        public static final Clustering NONE = new Clustering(List.of(), List.of());

        public static Clustering of(Map<String, Object> tableProperties)
        {
            return new Clustering(getPartitioning(tableProperties), getSortOrder(tableProperties));
        }

        public Map<String, Object> toTableProperties()
        {
            return Map.of(PARTITIONING_PROPERTY, partitioning, SORTED_BY_PROPERTY, sortedBy);
        }
    }
}
