package io.trino.server.mv.random;

import io.trino.execution.ExecutionFailureInfo;
import io.trino.spi.QueryId;

import java.util.Arrays;
import java.util.List;

import static com.google.common.base.Throwables.getRootCause;

final class StatementFailure
        extends Exception
{
    private final transient QueryId queryId;
    private final String code;

    StatementFailure(QueryId queryId, ExecutionFailureInfo failure)
    {
        super(failure.errorCode().getName() + ": " + failure.message(), failure.toException());
        this.queryId = queryId;
        code = failure.errorCode().getName();
    }

    QueryId queryId()
    {
        return queryId;
    }

    String detail()
    {
        Throwable root = getRootCause(this);
        return "%s (%s at %s)".formatted(getMessage(), root, Arrays.stream(root.getStackTrace()).limit(3).toList()).replace('\n', ' ');
    }

    boolean isOneOf(String... codes)
    {
        return List.of(codes).contains(code);
    }

    /**
     * The same for failures that differ only in positions, names and values.
     */
    String summary()
    {
        return String.valueOf(getMessage())
                .lines()
                .findFirst()
                .orElse("")
                .replaceAll("'[^']*'", "'..'")
                .replaceAll("-?\\d+", "N")
                .replaceFirst("(.{110}).*", "$1");
    }
}
