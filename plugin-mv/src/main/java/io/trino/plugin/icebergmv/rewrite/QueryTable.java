package io.trino.plugin.icebergmv.rewrite;

import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.TableMetadata;

import java.time.Instant;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * A table as one scan of a query reads it.
 *
 * @param metadata empty for a scan through an alias, since this catalog has not loaded the table
 */
record QueryTable(SchemaTableName name, OptionalLong snapshotId, Optional<TableMetadata> metadata)
{
    Optional<String> uuid()
    {
        return metadata.map(SourceState::uuidOf);
    }

    /**
     * A resource link gives a table a second name.
     */
    boolean is(SourceState source)
    {
        return metadata.map(source::hasUuidOf).orElseGet(() -> hasNameOf(source));
    }

    boolean hasNameOf(SourceState source)
    {
        return name.getTableName().equals(source.name().table()) && name.getSchemaName().equals(source.name().schema());
    }

    /**
     * Whether the scan reads rows that differed from those of a snapshot before this time.
     */
    boolean hadChangedSince(OptionalLong earlierSnapshotId, Instant time)
    {
        if (earlierSnapshotId.equals(snapshotId)) {
            return false;
        }
        return metadata.filter(table -> SnapshotLineage.haveSameRows(table, earlierSnapshotId, snapshotId) ||
                        SnapshotLineage.firstChangeTime(table, earlierSnapshotId, snapshotId).filter(time::isBefore).isPresent())
                .isEmpty();
    }
}
