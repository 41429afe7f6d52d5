package io.trino.plugin.icebergmv.catalog;

import com.google.inject.Key;
import com.google.inject.Provider;
import com.google.inject.Scope;
import io.trino.spi.security.ConnectorIdentity;

import java.util.HashMap;
import java.util.Map;

/**
 * The Guice scope of the objects that share one transaction's loaded tables. They are all made at once, when the transaction first needs any.
 */
public final class TransactionScope
        implements Scope
{
    public static final TransactionScope TRANSACTION = new TransactionScope();

    private static final ScopedValue<Opening> OPENING = ScopedValue.newInstance();

    private record Opening(ConnectorIdentity identity, Map<Key<?>, Object> objects) {}

    private TransactionScope() {}

    /**
     * Makes an object, and with it a new set of the scoped objects that it depends on.
     */
    public static <T> T open(ConnectorIdentity identity, Provider<T> root)
    {
        return ScopedValue.where(OPENING, new Opening(identity, new HashMap<>())).call(root::get);
    }

    public static ConnectorIdentity identity()
    {
        return OPENING.get().identity();
    }

    @Override
    @SuppressWarnings("unchecked")
    public <T> Provider<T> scope(Key<T> key, Provider<T> unscoped)
    {
        return () -> {
            Map<Key<?>, Object> objects = OPENING.get().objects();
            if (!objects.containsKey(key)) {
                objects.put(key, unscoped.get());
            }
            return (T) objects.get(key);
        };
    }
}
