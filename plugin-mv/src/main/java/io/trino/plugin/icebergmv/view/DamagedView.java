package io.trino.plugin.icebergmv.view;

import io.trino.spi.TrinoException;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.TableMetadata;

import java.util.Optional;

import static io.trino.plugin.icebergmv.view.ViewErrorCode.MATERIALIZED_VIEW_DAMAGED;

/**
 * A view that can be listed, dropped and replaced, and nothing else.
 *
 * @param table empty if the metadata file itself cannot be read
 */
public record DamagedView(SchemaTableName name, Optional<TableMetadata> table, String cause)
        implements ViewEntry
{
    public String message()
    {
        return "Materialized view '%s' cannot be used, because %s. DROP MATERIALIZED VIEW and CREATE OR REPLACE MATERIALIZED VIEW still work on it".formatted(name, cause);
    }

    @Override
    public MaterializedView usable()
    {
        throw new TrinoException(MATERIALIZED_VIEW_DAMAGED, message());
    }
}
