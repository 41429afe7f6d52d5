package io.trino.plugin.icebergmv.maintain;

import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.trino.Phases;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.type.Type;
import org.apache.iceberg.BaseTable;

import java.util.List;
import java.util.function.Supplier;

/**
 * A view with its query inspected, as one statement sees both.
 */
public record InspectedView(
        ConnectorSession session,
        ViewCatalog catalog,
        MaterializedView view,
        InspectedQuery query,
        List<Type> declaredTypes,
        Phases phases)
{
    /**
     * The view's own table, or a source's.
     */
    public BaseTable table(SchemaTableName name)
    {
        return catalog.table(session, name).orElseThrow();
    }

    public <T> T trace(Phases.Phase phase, Supplier<T> work)
    {
        return phases.trace(phase, view.name(), work);
    }
}
