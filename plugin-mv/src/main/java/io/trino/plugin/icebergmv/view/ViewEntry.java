package io.trino.plugin.icebergmv.view;

import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.TableMetadata;

import java.util.Optional;

/**
 * What a catalog holds under a view's name.
 */
public sealed interface ViewEntry
        permits DamagedView, MaterializedView
{
    SchemaTableName name();

    /**
     * @throws TrinoException if the view is damaged
     */
    MaterializedView usable();

    /**
     * Empty for a plain table.
     */
    static Optional<ViewEntry> read(SchemaTableName name, TableMetadata table)
    {
        String json = table.properties().get(StoredFormat.DEFINITION_PROPERTY);
        if (json == null) {
            return Optional.empty();
        }
        try {
            return Optional.of(MaterializedView.read(name, table, ViewDefinition.fromJson(json)));
        }
        catch (IllegalArgumentException e) {
            return Optional.of(new DamagedView(name, Optional.of(table), "its definition " + e.getMessage(), false));
        }
    }
}
