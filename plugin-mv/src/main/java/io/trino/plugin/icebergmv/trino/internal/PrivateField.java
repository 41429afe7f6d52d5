package io.trino.plugin.icebergmv.trino.internal;

import io.trino.connector.system.QuerySystemTable;
import io.trino.dispatcher.DispatchManager;
import io.trino.dispatcher.LocalDispatchQuery;
import io.trino.execution.QueryStateMachine;
import io.trino.metadata.CatalogManager;
import io.trino.metadata.GlobalFunctionCatalog;
import io.trino.metadata.LanguageFunctionManager;
import io.trino.metadata.MetadataManager;
import io.trino.metadata.SessionPropertyManager;
import io.trino.metadata.TableFunctionRegistry;
import io.trino.security.AccessControl;
import io.trino.spi.security.GroupProvider;
import io.trino.sql.PlannerContext;
import io.trino.sql.planner.InternalConnectorExpressionEvaluator;
import io.trino.transaction.TransactionManager;

import java.lang.reflect.Field;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Every private field of Trino that the plugin reads.
 */
enum PrivateField
{
    PLANNER_CONTEXT(InternalConnectorExpressionEvaluator.class, "plannerContext", PlannerContext.class),
    ACCESS_CONTROL(MetadataManager.class, "accessControl", AccessControl.class),
    TRANSACTIONS(MetadataManager.class, "transactionManager", TransactionManager.class),
    TABLE_FUNCTIONS(MetadataManager.class, "tableFunctionRegistry", TableFunctionRegistry.class),
    FUNCTIONS(MetadataManager.class, "functions", GlobalFunctionCatalog.class),
    CATALOGS(MetadataManager.class, "catalogManager", CatalogManager.class),
    GROUPS(LanguageFunctionManager.class, "groupProvider", GroupProvider.class),
    DISPATCHER(QuerySystemTable.class, "dispatchManager", Optional.class),
    SESSION_PROPERTIES(DispatchManager.class, "sessionPropertyManager", SessionPropertyManager.class),
    STATE_MACHINE(LocalDispatchQuery.class, "stateMachine", QueryStateMachine.class),
    FAILURE_CAUSE(QueryStateMachine.class, "failureCause", AtomicReference.class);

    private final Class<?> owner;
    private final String fieldName;
    private final Class<?> type;

    PrivateField(Class<?> owner, String fieldName, Class<?> type)
    {
        this.owner = owner;
        this.fieldName = fieldName;
        this.type = type;
    }

    <T> T read(Object instance, Class<T> expected)
    {
        try {
            return expected.cast(find().get(instance));
        }
        catch (ReflectiveOperationException | RuntimeException e) {
            throw new IllegalStateException("Cannot read %s.%s from %s".formatted(owner.getName(), fieldName, instance.getClass().getName()), e);
        }
    }

    Optional<String> difference()
    {
        try {
            Class<?> found = find().getType();
            return type.isAssignableFrom(found)
                    ? Optional.empty()
                    : Optional.of("field %s.%s has type %s".formatted(owner.getName(), fieldName, found.getName()));
        }
        catch (NoSuchFieldException _) {
            return Optional.of("field %s.%s is missing".formatted(owner.getName(), fieldName));
        }
    }

    private Field find()
            throws NoSuchFieldException
    {
        Field field = owner.getDeclaredField(fieldName);
        field.setAccessible(true);
        return field;
    }
}
