package io.trino.plugin.icebergmv.view;

import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.PropertyUtil;

import java.util.Optional;
import java.util.OptionalLong;

/**
 * A view as one version of its table's metadata has it.
 *
 * @param state of the last refresh of this definition, if there was one and its record is whole
 * @param stateError what is wrong with that record
 */
public record MaterializedView(SchemaTableName name, TableMetadata table, ViewDefinition definition, Optional<RefreshState> state, Optional<String> stateError)
        implements ViewEntry
{
    static MaterializedView read(SchemaTableName name, TableMetadata table, ViewDefinition definition)
    {
        SnapshotRef tag = table.ref(StoredFormat.REFRESH_TAG);
        if (tag == null) {
            return new MaterializedView(name, table, definition, Optional.empty(), Optional.empty());
        }
        try {
            RefreshState state = RefreshState.of(table.snapshot(tag.snapshotId()));
            boolean isOfDefinition = state.viewVersionId().equals(definition.versionId());
            return new MaterializedView(name, table, definition, isOfDefinition ? Optional.of(state) : Optional.empty(), Optional.empty());
        }
        catch (IllegalArgumentException e) {
            String error = "Its refresh state %s. The next refresh recomputes the view".formatted(e.getMessage());
            return new MaterializedView(name, table, definition, Optional.empty(), Optional.of(error));
        }
    }

    @Override
    public MaterializedView usable()
    {
        return this;
    }

    /**
     * The snapshot that the last refresh committed.
     */
    public OptionalLong refreshedSnapshotId()
    {
        SnapshotRef tag = table.ref(StoredFormat.REFRESH_TAG);
        return tag == null ? OptionalLong.empty() : OptionalLong.of(tag.snapshotId());
    }

    /**
     * The state, if the table still holds what that refresh stored: nothing but compaction has touched it since.
     */
    public Optional<RefreshState> intactState()
    {
        return state.filter(refresh -> SnapshotLineage.haveSameRows(table, refreshedSnapshotId(), SnapshotLineage.currentSnapshotId(table)) &&
                damage().isEmpty() &&
                hasColumnsOfRefresh() &&
                refresh.contents().snapshotIds().values().stream().allMatch(snapshotId -> table.snapshot(snapshotId) != null));
    }

    /**
     * Why the view is set aside until a refresh rebuilds it.
     */
    public Optional<String> damage()
    {
        return Damage.causeIn(table).map("The view is set aside until a refresh rebuilds it, because %s"::formatted);
    }

    public boolean isOwnedBy(ConnectorSession session)
    {
        return definition.owner().equals(session.getUser());
    }

    /**
     * Whether the two have one owner, and queries that mean the same.
     */
    public boolean hasDefinitionOf(MaterializedView other)
    {
        return definition.isSameVersionAndOwner(other.definition());
    }

    public Optional<Long> sizeBytes()
    {
        return Optional.ofNullable(table.currentSnapshot()).map(snapshot -> snapshot.summary().get(SnapshotSummary.TOTAL_FILE_SIZE_PROP)).map(Long::parseLong);
    }

    public Optional<Long> stateBytes()
    {
        return intactState().map(RefreshState::contents).map(contents -> contents.rowStateBytes() + contents.snapshotIds().values().stream()
                .map(table::snapshot)
                .mapToLong(snapshot -> PropertyUtil.propertyAsLong(snapshot.summary(), SnapshotSummary.TOTAL_FILE_SIZE_PROP, 0))
                .sum());
    }

    public RefreshHistory history()
    {
        return RefreshHistory.of(table);
    }

    /**
     * The last refresh that left the rows which another view read from this one. Empty if the view no longer has them.
     */
    public Optional<RefreshState> refreshOfRowsReadBy(SourceState source)
    {
        if (intactState().isEmpty() || !source.hasDefinitionOf(this)) {
            return Optional.empty();
        }
        if (SnapshotLineage.haveSameRows(table, source.snapshotId(), refreshedSnapshotId())) {
            return state;
        }
        return table.snapshots().reversed().stream()
                .filter(RefreshState::isIn)
                .filter(snapshot -> SnapshotLineage.haveSameRows(table, source.snapshotId(), OptionalLong.of(snapshot.snapshotId())))
                .findFirst()
                .map(RefreshState::of);
    }

    private boolean hasColumnsOfRefresh()
    {
        Schema refreshed = table.schemasById().get(table.snapshot(refreshedSnapshotId().orElseThrow()).schemaId());
        return refreshed != null && TableLayout.haveSameFields(refreshed, table.schema());
    }
}
