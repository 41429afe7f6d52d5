package io.trino.plugin.icebergmv.connector;

import com.google.common.reflect.Reflection;
import io.trino.spi.connector.ConnectorMetadata;
import org.jspecify.annotations.Nullable;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.lang.reflect.Modifier.isFinal;
import static java.util.Objects.requireNonNull;

/**
 * Joins several small implementations of {@link ConnectorMetadata} into one. A call goes to the owner of the first handle among its arguments,
 * or else to the one part that overrides the method, or else to Trino's Iceberg connector.
 */
final class MetadataRouter
{
    private static final ClassValue<List<Method>> OVERRIDES = new ClassValue<>()
    {
        @Override
        protected List<Method> computeValue(Class<?> part)
        {
            return Arrays.stream(ConnectorMetadata.class.getMethods()).filter(method -> overrides(part, method)).collect(toImmutableList());
        }
    };

    private MetadataRouter() {}

    /**
     * @param handleOwners by the handle's own class, which must be final
     */
    static ConnectorMetadata route(Map<Class<?>, ConnectorMetadata> handleOwners, List<ConnectorMetadata> parts, ConnectorMetadata tables)
    {
        handleOwners.keySet().forEach(handle -> checkArgument(isFinal(handle.getModifiers()), "%s is not final", handle));
        Map<Method, ConnectorMetadata> methodOwners = new HashMap<>();
        for (ConnectorMetadata part : parts) {
            for (Method method : OVERRIDES.get(part.getClass())) {
                checkArgument(methodOwners.put(method, part) == null, "Two parts override %s", method);
            }
        }
        return Reflection.newProxy(ConnectorMetadata.class, (_, method, arguments) -> {
            ConnectorMetadata target = handleOwner(handleOwners, arguments).orElseGet(() -> methodOwners.getOrDefault(method, tables));
            try {
                return method.invoke(target, arguments);
            }
            catch (InvocationTargetException e) {
                throw requireNonNull(e.getCause());
            }
        });
    }

    static boolean overrides(Class<?> type, Method method)
    {
        try {
            return type.getMethod(method.getName(), method.getParameterTypes()).getDeclaringClass() != method.getDeclaringClass();
        }
        catch (NoSuchMethodException e) {
            throw new IllegalArgumentException(e);
        }
    }

    private static Optional<ConnectorMetadata> handleOwner(Map<Class<?>, ConnectorMetadata> owners, @Nullable Object @Nullable [] arguments)
    {
        for (int index = 0; arguments != null && index < arguments.length; index++) {
            Object argument = arguments[index];
            if (argument != null && owners.containsKey(argument.getClass())) {
                return Optional.of(owners.get(argument.getClass()));
            }
        }
        return Optional.empty();
    }
}
