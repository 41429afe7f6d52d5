package io.trino.plugin.icebergmv.common.protocol;

import io.trino.spi.TrinoException;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

import static io.trino.spi.StandardErrorCode.CONFIGURATION_INVALID;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static java.util.Objects.requireNonNull;

/**
 * One exchange of a request and its reply.
 */
public final class Protocol
{
    /**
     * Raise it with any change to a message, or to a trait or an estimate that both sides rely on.
     */
    public static final int VERSION = 17;

    public static final String MISMATCH = "The iceberg_mv plugin and its server extension come from different releases. " +
            "Install both from one archive, and restart Trino";

    private static final String PREFIX = "iceberg_mv.rewrite.";
    private static final String REQUEST = PREFIX + VERSION;
    private static final String REPLY = "reply";

    private Protocol() {}

    /**
     * The extension's side.
     *
     * @param channel gives its argument to the connector
     * @throws io.trino.plugin.icebergmv.common.reason.Rejection if the connector refuses
     */
    @SuppressWarnings("unchecked") // the connector answers each request with its own kind of reply
    public static <R extends Reply> R ask(Request<R> request, Consumer<Object> channel)
    {
        AtomicReference<Object> received = new AtomicReference<>();
        AtomicBoolean understood = new AtomicBoolean();
        Supplier<Object> encoded = () -> {
            understood.set(true);
            return Codec.encode(request);
        };
        try {
            channel.accept(Map.of(REQUEST, encoded, REPLY, (Consumer<Object>) received::set));
        }
        catch (TrinoException e) {
            // An older plugin takes the request for a version of the table
            throw !understood.get() && e.getErrorCode().equals(NOT_SUPPORTED.toErrorCode()) ? mismatch() : e;
        }
        Object reply = Codec.decode(Optional.ofNullable(received.get()).orElseThrow(Protocol::mismatch));
        if (reply instanceof Reply.Rejected rejected) {
            throw rejected.toRejection();
        }
        return (R) reply;
    }

    /**
     * Whether an extension of any release sent this.
     */
    public static boolean isRequest(Object message)
    {
        return message instanceof Map<?, ?> values && values.keySet().stream().anyMatch(key -> key instanceof String name && name.startsWith(PREFIX));
    }

    /**
     * The connector's side.
     */
    @SuppressWarnings("unchecked")
    public static void answer(Object message, Function<Request<?>, Reply> connector)
    {
        Map<?, ?> values = (Map<?, ?>) message;
        Object request = Optional.ofNullable((Supplier<Object>) values.get(REQUEST)).orElseThrow(Protocol::mismatch).get();
        ((Consumer<Object>) requireNonNull(values.get(REPLY))).accept(Codec.encode(connector.apply((Request<?>) Codec.decode(request))));
    }

    public static boolean isMismatch(TrinoException failure)
    {
        return MISMATCH.equals(failure.getMessage());
    }

    private static TrinoException mismatch()
    {
        return new TrinoException(CONFIGURATION_INVALID, MISMATCH);
    }
}
