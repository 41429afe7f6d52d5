package io.trino.plugin.icebergmv.foreign;

import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.Snapshot;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * A materialized view that something other than this connector made. Nothing is loaded until it is asked for.
 */
public sealed interface ForeignView
        permits AwsView, TrinoView
{
    SchemaTableName name();

    Freshness freshness();

    Optional<String> owner();

    /**
     * The snapshot that holds its rows.
     */
    Optional<Snapshot> snapshot();

    Optional<Instant> lastRefreshTime();

    /**
     * The tables of this catalog that its last refresh is recorded to have read.
     */
    List<Source> sources();

    /**
     * @param snapshotId empty if the table had none
     * @param isRecorded false if nothing is known but the name
     */
    record Source(SchemaTableName name, OptionalLong snapshotId, boolean isRecorded) {}
}
