package io.trino.plugin.icebergmv.maintain;

import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.type.Type;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.BaseTable;

import java.util.List;

/**
 * A view with its query inspected, as one statement sees both.
 */
public record InspectedView(ConnectorSession session, ViewCatalog catalog, MaterializedView view, InspectedQuery query)
{
    public static InspectedView of(ConnectorSession session, ViewCatalog catalog, MaterializedView view)
    {
        return new InspectedView(session, catalog, view, InspectedQuery.of(session, catalog, view.definition().query()));
    }

    public TypeManager typeManager()
    {
        return catalog.services().typeManager();
    }

    public List<Type> declaredTypes()
    {
        return view.definition().columnTypes(typeManager());
    }

    /**
     * The view's own table, or a source's.
     */
    public BaseTable table(SchemaTableName name)
    {
        return catalog.table(session, name).orElseThrow();
    }
}
