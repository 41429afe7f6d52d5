package io.trino.plugin.icebergmv.common.protocol;

import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

import static java.util.Objects.requireNonNull;

/**
 * Turns messages into values that both class loaders know, and back. A record or an enum constant of this module becomes
 * an entry from its class's name to its parts. Lists and optional values are looked into, and all else passes as it is.
 */
final class Codec
{
    private static final String MODULE_PACKAGE = "io.trino.plugin.icebergmv.common.";

    // A reply can hold hundreds of records, and finding a class's members takes far longer than calling them
    private static final Map<String, Members> MEMBERS = new ConcurrentHashMap<>();

    private record Members(List<Method> accessors, Constructor<?> constructor) {}

    private Codec() {}

    static Object encode(Object value)
    {
        return switch (value) {
            case List<?> list -> list.stream().map(Codec::encode).toList();
            case Optional<?> optional -> optional.map(Codec::encode);
            case Enum<?> constant when isOurs(constant) -> Map.entry(constant.getDeclaringClass().getName(), constant.name());
            case Record message when isOurs(message) -> Map.entry(message.getClass().getName(), encodeComponents(message));
            default -> value;
        };
    }

    static Object decode(Object value)
    {
        return switch (value) {
            case List<?> list -> list.stream().map(Codec::decode).toList();
            case Optional<?> optional -> optional.map(Codec::decode);
            case Map.Entry<?, ?> entry -> construct((String) entry.getKey(), entry.getValue());
            default -> value;
        };
    }

    private static boolean isOurs(Object value)
    {
        return value.getClass().getName().startsWith(MODULE_PACKAGE);
    }

    private static Object[] encodeComponents(Record message)
    {
        try {
            List<Method> accessors = membersOf(message.getClass().getName()).accessors();
            Object[] values = new Object[accessors.size()];
            for (int index = 0; index < values.length; index++) {
                values[index] = encode(requireNonNull(accessors.get(index).invoke(message)));
            }
            return values;
        }
        catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Cannot encode " + message.getClass().getName(), e);
        }
    }

    private static Object construct(String className, Object parts)
    {
        try {
            if (!(parts instanceof Object[] components)) {
                return requireNonNull(Class.forName(className).getField((String) parts).get(null));
            }
            Object[] values = new Object[components.length];
            Arrays.setAll(values, index -> decode(components[index]));
            return membersOf(className).constructor().newInstance(values);
        }
        catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Cannot decode " + className, e);
        }
    }

    private static Members membersOf(String className)
            throws ReflectiveOperationException
    {
        Members members = MEMBERS.get(className);
        if (members == null) {
            Class<?> type = Class.forName(className);
            List<RecordComponent> components = List.of(type.getRecordComponents());
            members = new Members(
                    components.stream().map(RecordComponent::getAccessor).toList(),
                    type.getConstructor(components.stream().map(RecordComponent::getType).toArray(Class<?>[]::new)));
            MEMBERS.put(className, members);
        }
        return members;
    }
}
