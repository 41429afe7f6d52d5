package io.trino.plugin.icebergmv.trino.internal;

import io.trino.metadata.QualifiedObjectName;
import io.trino.security.AccessControl;
import io.trino.security.SecurityContext;
import io.trino.spi.connector.ColumnSchema;
import io.trino.spi.security.AccessDeniedException;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.Map;
import java.util.Optional;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * The user whose rights apply to a query's text.
 *
 * @param forOthers whether it runs on another user's behalf, which takes the right to grant what it uses
 */
record Reader(String user, boolean forOthers)
{
    /**
     * A user who runs a query for no one else.
     */
    static Reader of(String user)
    {
        return new Reader(user, false);
    }

    /**
     * The reader inside a view or a routine.
     */
    Reader entering(Optional<String> definer)
    {
        return definer.filter(name -> !name.equals(user)).map(name -> new Reader(name, true)).orElse(this);
    }

    boolean readsUnrestricted(AccessControl accessControl, SecurityContext context, QualifiedObjectName table, Map<String, Type> columns)
    {
        try {
            accessControl.checkCanSelectFromColumns(context, table, Optional.empty(), columns.keySet());
            if (forOthers) {
                accessControl.checkCanCreateViewWithSelectFromColumns(context, table, Optional.empty(), columns.keySet());
            }
            List<ColumnSchema> read = columns.entrySet().stream()
                    .map(column -> ColumnSchema.builder().setName(column.getKey()).setType(column.getValue()).build())
                    .collect(toImmutableList());
            return accessControl.getRowFilters(context, table).isEmpty() && accessControl.getColumnMasks(context, table, read).isEmpty();
        }
        catch (AccessDeniedException _) {
            return false;
        }
    }

    boolean mayCall(AccessControl accessControl, SecurityContext context, QualifiedObjectName function)
    {
        return forOthers ? accessControl.canCreateViewWithExecuteFunction(context, function) : accessControl.canExecuteFunction(context, function);
    }
}
