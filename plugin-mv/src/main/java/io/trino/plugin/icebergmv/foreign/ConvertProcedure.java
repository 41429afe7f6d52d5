package io.trino.plugin.icebergmv.foreign;

import com.google.common.base.Strings;
import com.google.inject.Inject;
import com.google.inject.Provider;
import io.trino.plugin.icebergmv.catalog.TrinoViewConverter;
import io.trino.plugin.icebergmv.trino.Compatibility;
import io.trino.spi.classloader.ThreadContextClassLoader;
import io.trino.spi.connector.ConnectorAccessControl;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.procedure.Procedure;
import io.trino.spi.procedure.Procedure.Argument;

import java.lang.invoke.MethodHandle;
import java.util.List;
import java.util.Map;

import static io.trino.plugin.base.util.Procedures.checkProcedureArgument;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static java.lang.invoke.MethodHandles.lookup;

public final class ConvertProcedure
        implements Provider<Procedure>
{
    private static final MethodHandle CONVERT;

    static {
        try {
            CONVERT = lookup().unreflect(ConvertProcedure.class.getMethod(
                    "convert",
                    ConnectorSession.class,
                    ConnectorAccessControl.class,
                    String.class,
                    String.class));
        }
        catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    private final TrinoViewConverter converter;
    private final Compatibility compatibility;

    @Inject
    public ConvertProcedure(TrinoViewConverter converter, Compatibility compatibility)
    {
        this.converter = converter;
        this.compatibility = compatibility;
    }

    @Override
    public Procedure get()
    {
        return new Procedure(
                "system",
                "convert_materialized_view",
                List.of(new Argument("SCHEMA_NAME", VARCHAR), new Argument("VIEW_NAME", VARCHAR)),
                CONVERT.bindTo(this));
    }

    public void convert(ConnectorSession session, ConnectorAccessControl accessControl, String schema, String view)
    {
        checkProcedureArgument(!Strings.isNullOrEmpty(schema), "schema_name cannot be null or empty");
        checkProcedureArgument(!Strings.isNullOrEmpty(view), "view_name cannot be null or empty");
        compatibility.check();
        SchemaTableName name = new SchemaTableName(schema, view);
        // The engine supplies the user's identity, and takes no context from a connector
        accessControl.checkCanDropMaterializedView(null, name);
        accessControl.checkCanCreateMaterializedView(null, name, Map.of());
        try (ThreadContextClassLoader _ = new ThreadContextClassLoader(getClass().getClassLoader())) {
            converter.convert(session, name);
        }
    }
}
