package io.trino.server.mv.automatic;

import com.google.inject.Inject;
import io.trino.Session;
import io.trino.client.direct.DirectTrinoClient;
import io.trino.client.direct.DirectTrinoClient.QueryResultsListener;
import io.trino.execution.ExecutionFailureInfo;
import io.trino.execution.QueryIdGenerator;
import io.trino.execution.QueryInfo;
import io.trino.execution.QueryState;
import io.trino.metadata.SessionPropertyManager;
import io.trino.server.SessionContext;
import io.trino.spi.ErrorCode;
import io.trino.spi.Page;
import io.trino.spi.QueryId;
import io.trino.spi.TrinoException;
import io.trino.spi.security.BasicPrincipal;
import io.trino.spi.security.GroupProvider;
import io.trino.spi.security.Identity;
import io.trino.spi.type.Type;

import java.util.List;

import static java.util.Objects.requireNonNull;

/**
 * Submits statements to this coordinator in a user's name. They pass through access control and resource groups as any others do.
 */
public final class OwnerClient
{
    private static final String SOURCE = "iceberg_mv";
    private static final QueryResultsListener NO_RESULTS = new QueryResultsListener()
    {
        @Override
        public void setOutputColumns(List<String> names, List<Type> types) {}

        @Override
        public void consumeOutputPage(Page page) {}
    };

    private final DirectTrinoClient client;
    private final SessionPropertyManager sessionProperties;
    private final QueryIdGenerator queryIds;
    private final GroupProvider groups;

    @Inject
    public OwnerClient(DirectTrinoClient client, SessionPropertyManager sessionProperties, QueryIdGenerator queryIds, GroupProvider groups)
    {
        this.client = client;
        this.sessionProperties = sessionProperties;
        this.queryIds = queryIds;
        this.groups = groups;
    }

    Identity identity(String user)
    {
        return Identity.forUser(user).withPrincipal(new BasicPrincipal(user)).withGroups(groups.getGroups(user)).build();
    }

    Session.SessionBuilder session(Identity identity)
    {
        return Session.builder(sessionProperties)
                .setQueryId(queryIds.createNextQueryId())
                .setIdentity(identity)
                .setOriginalIdentity(identity)
                .setSource(SOURCE);
    }

    void run(Session session, String sql)
    {
        QueryInfo query = client.execute(SessionContext.fromSession(session), sql, NO_RESULTS).getFullQueryInfo();
        if (query.getState() != QueryState.FINISHED) {
            ExecutionFailureInfo failure = requireNonNull(query.getFailureInfo());
            throw new StatementFailure(query.getQueryId(), requireNonNull(query.getErrorCode()), String.valueOf(failure.message()));
        }
    }

    static final class StatementFailure
            extends TrinoException
    {
        private final QueryId queryId;

        StatementFailure(QueryId queryId, ErrorCode code, String message)
        {
            super(() -> code, message);
            this.queryId = queryId;
        }

        QueryId queryId()
        {
            return queryId;
        }
    }
}
