package io.trino.plugin.icebergmv.view;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.TableMetadata;

import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * The state of the tables beneath a view, at any depth, that its rows come from.
 *
 * @param readMillis when the snapshots of its own sources were the latest. For a refresh that is part of a graph's, this is before its start
 * @param dataMillis the same for every table beneath it
 * @param tables one version of each, or two that differ if paths to the table disagree
 */
public record Basis(@JsonProperty("read-ms") long readMillis, @JsonProperty("data-ms") long dataMillis, @JsonProperty("tables") List<TableVersion> tables)
{
    public Basis
    {
        tables = ImmutableList.copyOf(tables);
    }

    static boolean areConsistent(List<TableVersion> tables)
    {
        return tables.stream().map(TableVersion::name).distinct().count() == tables.size();
    }

    public record TableVersion(
            @JsonProperty("schema") String schema,
            @JsonProperty("table") String table,
            @JsonProperty("uuid") Optional<String> uuid,
            @JsonProperty("snapshot-id") OptionalLong snapshotId)
    {
        static TableVersion of(SourceState source)
        {
            return new TableVersion(source.name().schema(), source.name().table(), source.uuid(), source.snapshotId());
        }

        static TableVersion of(SchemaTableName name, TableMetadata table)
        {
            return new TableVersion(
                    name.getSchemaName(),
                    name.getTableName(),
                    Optional.of(SourceState.uuidOf(table)),
                    SnapshotLineage.currentSnapshotId(table));
        }

        SchemaTableName name()
        {
            return new SchemaTableName(schema, table);
        }
    }
}
