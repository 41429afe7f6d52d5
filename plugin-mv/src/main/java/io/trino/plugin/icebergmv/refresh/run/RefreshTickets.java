package io.trino.plugin.icebergmv.refresh.run;

import io.trino.spi.StandardErrorCode;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;

import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Links a submitted statement to its request. The statement carries only a random ticket, as an extra credential, which Trino
 * shows to nobody. All else stays in this coordinator's memory, so no client can claim another user's name or the scheduler's.
 */
public final class RefreshTickets
{
    public static final String CREDENTIAL = "iceberg_mv_ticket";

    private final Map<String, RefreshRequest> requests = new ConcurrentHashMap<>();

    public String issue(RefreshRequest request)
    {
        String ticket = UUID.randomUUID().toString();
        requests.put(ticket, request);
        return ticket;
    }

    public void revoke(String ticket)
    {
        requests.remove(ticket);
    }

    public static boolean hasTicket(ConnectorSession session)
    {
        return session.getIdentity().getExtraCredentials().containsKey(CREDENTIAL);
    }

    /**
     * Empty for a statement that a user sent.
     *
     * @throws TrinoException if the statement has a ticket that is not, or is no longer, good for this view
     */
    Optional<RefreshRequest> request(ConnectorSession session, SchemaTableName view)
    {
        return Optional.ofNullable(session.getIdentity().getExtraCredentials().get(CREDENTIAL)).map(ticket -> {
            RefreshRequest request = requests.get(ticket);
            if (request == null || !request.view().equals(view) || request.isWithdrawn().getAsBoolean()) {
                throw new TrinoException(
                        StandardErrorCode.USER_CANCELED,
                        ("The request to refresh %s was cancelled, or came from another coordinator. " +
                                "mv.client.url must lead to the coordinator on which it is set")
                                .formatted(view));
            }
            return request;
        });
    }
}
