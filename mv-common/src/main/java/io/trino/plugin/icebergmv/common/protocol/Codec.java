package io.trino.plugin.icebergmv.common.protocol;

import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/**
 * Turns messages into values that both class loaders know, and back. A record or an enum constant of this module becomes
 * an entry from its class's name to its parts. Lists and optional values are looked into, and all else passes as it is.
 */
final class Codec
{
    private static final String MODULE_PACKAGE = "io.trino.plugin.icebergmv.common.";

    private Codec() {}

    static Object encode(Object value)
    {
        return switch (value) {
            case List<?> list -> list.stream().map(Codec::encode).toList();
            case Optional<?> optional -> optional.map(Codec::encode);
            case Enum<?> constant when isOurs(constant) -> Map.entry(constant.getDeclaringClass().getName(), constant.name());
            case Record message when isOurs(message) -> Map.entry(message.getClass().getName(), encode(componentsOf(message)));
            default -> value;
        };
    }

    static Object decode(Object value)
    {
        return switch (value) {
            case List<?> list -> list.stream().map(Codec::decode).toList();
            case Optional<?> optional -> optional.map(Codec::decode);
            case Map.Entry<?, ?> entry -> construct((String) entry.getKey(), decode(entry.getValue()));
            default -> value;
        };
    }

    private static boolean isOurs(Object value)
    {
        return value.getClass().getName().startsWith(MODULE_PACKAGE);
    }

    private static List<Object> componentsOf(Record message)
    {
        try {
            List<Object> values = new ArrayList<>();
            for (RecordComponent component : message.getClass().getRecordComponents()) {
                values.add(requireNonNull(component.getAccessor().invoke(message)));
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
            Class<?> type = Class.forName(className);
            if (type.isEnum()) {
                return requireNonNull(type.getField((String) parts).get(null));
            }
            Class<?>[] parameters = Stream.of(type.getRecordComponents()).map(RecordComponent::getType).toArray(Class<?>[]::new);
            return type.getConstructor(parameters).newInstance(((List<?>) parts).toArray());
        }
        catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Cannot decode " + className, e);
        }
    }
}
