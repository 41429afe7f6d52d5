package io.trino.server.mv.catalog;

import com.google.inject.Inject;
import io.trino.Session;
import io.trino.Session.SessionBuilder;
import io.trino.execution.QueryIdGenerator;
import io.trino.metadata.Metadata;
import io.trino.metadata.SessionPropertyManager;
import io.trino.spi.QueryId;
import io.trino.spi.security.Identity;
import io.trino.transaction.TransactionId;
import io.trino.transaction.TransactionManager;

import java.util.function.Consumer;
import java.util.function.Function;

import static io.trino.spi.transaction.IsolationLevel.READ_UNCOMMITTED;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static java.util.Locale.ENGLISH;

/**
 * Lets work that is no query ask the catalogs.
 */
public final class BackgroundTransactions
{
    private static final String USER = "iceberg_mv";

    private final Metadata metadata;
    private final TransactionManager transactions;
    private final SessionPropertyManager sessionProperties;
    private final QueryIdGenerator queryIds;

    @Inject
    public BackgroundTransactions(Metadata metadata, TransactionManager transactions, SessionPropertyManager sessionProperties, QueryIdGenerator queryIds)
    {
        this.metadata = metadata;
        this.transactions = transactions;
        this.sessionProperties = sessionProperties;
        this.queryIds = queryIds;
    }

    /**
     * @param settings changes the session, which is otherwise the product's own
     */
    public <T> T run(Consumer<SessionBuilder> settings, Function<Session, T> work)
    {
        TransactionId transaction = transactions.beginTransaction(READ_UNCOMMITTED, true, true);
        SessionBuilder builder = sessionIn(queryIds.createNextQueryId(), transaction);
        settings.accept(builder);
        Session session = builder.build();
        try {
            metadata.beginQuery(session);
            return work.apply(session);
        }
        finally {
            try {
                metadata.cleanupQuery(session);
            }
            finally {
                var _ = transactions.asyncAbort(transaction);
            }
        }
    }

    SessionBuilder sessionIn(QueryId queryId, TransactionId transaction)
    {
        return Session.builder(sessionProperties)
                .setQueryId(queryId)
                .setIdentity(Identity.ofUser(USER))
                .setOriginalIdentity(Identity.ofUser(USER))
                .setSource(USER)
                .setTimeZoneKey(UTC_KEY)
                .setLocale(ENGLISH)
                .setTransactionId(transaction);
    }
}
