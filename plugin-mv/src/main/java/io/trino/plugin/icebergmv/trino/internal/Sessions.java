package io.trino.plugin.icebergmv.trino.internal;

import io.trino.FullConnectorSession;
import io.trino.Session;
import io.trino.spi.classloader.ThreadContextClassLoader;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.security.Identity;
import io.trino.transaction.TransactionId;

import java.util.function.Function;

import static io.trino.spi.transaction.IsolationLevel.READ_UNCOMMITTED;

/**
 * Gives the engine's session for a connector's. Work that no query asked for gets one with a short transaction of its own.
 */
final class Sessions
{
    private Sessions() {}

    static <T> T call(EngineServices services, ConnectorSession connectorSession, Function<Session, T> work)
    {
        try (var _ = new ThreadContextClassLoader(Session.class.getClassLoader())) {
            return connectorSession instanceof FullConnectorSession full ? work.apply(full.getSession()) : callOutsideQuery(services, connectorSession, work);
        }
    }

    /**
     * As the engine runs a view's query: a user other than the session's has a name and groups, and nothing else.
     */
    static Identity identityOf(EngineServices services, Session session, String user)
    {
        return user.equals(session.getUser()) ? session.getIdentity() : withGroups(services, user);
    }

    private static <T> T callOutsideQuery(EngineServices services, ConnectorSession background, Function<Session, T> work)
    {
        Identity identity = withGroups(services, background.getUser());
        Session.SessionBuilder builder = Session.builder(services.sessionProperties())
                .setQueryId(services.dispatcher().createQueryId())
                .setIdentity(identity)
                .setOriginalIdentity(identity)
                .setSource(background.getSource().orElse(null))
                .setTimeZoneKey(background.getTimeZoneKey())
                .setLocale(background.getLocale());
        TransactionId transaction = services.transactions().beginTransaction(READ_UNCOMMITTED, true, true);
        Session session = builder.setTransactionId(transaction).build();
        try {
            services.metadata().beginQuery(session);
            return work.apply(session);
        }
        finally {
            try {
                services.metadata().cleanupQuery(session);
            }
            finally {
                var _ = services.transactions().asyncAbort(transaction);
            }
        }
    }

    private static Identity withGroups(EngineServices services, String user)
    {
        return Identity.forUser(user).withGroups(services.groups().getGroups(user)).build();
    }
}
