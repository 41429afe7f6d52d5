package io.trino.plugin.icebergmv;

import com.google.common.reflect.Reflection;
import io.trino.spi.connector.ConnectorMetadata;
import org.jspecify.annotations.Nullable;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

/**
 * Joins several small implementations of {@link ConnectorMetadata} into one. A call goes to the owner of the handle that it names,
 * or else to the part that overrides the method, or else to Trino's Iceberg connector.
 */
final class MetadataRouter
{
    private static final ClassValue<Set<Method>> OVERRIDES = new ClassValue<>()
    {
        @Override
        protected Set<Method> computeValue(Class<?> part)
        {
            return Arrays.stream(ConnectorMetadata.class.getMethods())
                    .filter(method -> Arrays.stream(part.getDeclaredMethods())
                            .anyMatch(own -> own.getName().equals(method.getName()) && Arrays.equals(own.getParameterTypes(), method.getParameterTypes())))
                    .collect(toImmutableSet());
        }
    };

    private MetadataRouter() {}

    static ConnectorMetadata route(Map<Class<?>, ConnectorMetadata> handleOwners, List<ConnectorMetadata> parts, ConnectorMetadata tables)
    {
        return Reflection.newProxy(ConnectorMetadata.class, (_, method, arguments) -> {
            // The session comes first, and then the handle
            ConnectorMetadata target = arguments != null && arguments.length > 1 && arguments[1] != null ? handleOwners.get(arguments[1].getClass()) : null;
            for (int index = 0; target == null && index < parts.size(); index++) {
                target = OVERRIDES.get(parts.get(index).getClass()).contains(method) ? parts.get(index) : null;
            }
            return call(requireNonNullElse(target, tables), method, arguments);
        });
    }

    static @Nullable Object call(Object target, Method method, Object @Nullable [] arguments)
            throws Throwable
    {
        try {
            return method.invoke(target, arguments);
        }
        catch (InvocationTargetException e) {
            throw requireNonNull(e.getCause());
        }
    }
}
