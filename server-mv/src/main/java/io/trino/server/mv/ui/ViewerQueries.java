package io.trino.server.mv.ui;

import com.google.inject.Inject;
import io.trino.client.direct.DirectTrinoClient;
import io.trino.execution.ExecutionFailureInfo;
import io.trino.server.HttpRequestSessionContextFactory;
import io.trino.server.SessionContext;
import io.trino.server.mv.report.ResultPages;
import io.trino.spi.Page;
import io.trino.spi.TrinoException;
import io.trino.spi.type.SqlTimestampWithTimeZone;
import io.trino.type.SqlIntervalDayTime;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.ws.rs.core.MultivaluedHashMap;
import jakarta.ws.rs.core.MultivaluedMap;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static io.trino.client.ProtocolHeaders.TRINO_HEADERS;
import static io.trino.server.ServletSecurityUtils.authenticatedIdentity;
import static io.trino.spi.StandardErrorCode.GENERIC_INTERNAL_ERROR;
import static java.util.Objects.requireNonNullElse;

/**
 * Runs a query as the user who is logged in to the web UI, so that every access rule, row filter and mask applies as it does in any client.
 */
final class ViewerQueries
{
    private static final String SOURCE = "iceberg_mv-page";

    private final HttpRequestSessionContextFactory sessions;
    private final DirectTrinoClient client;

    @Inject
    ViewerQueries(HttpRequestSessionContextFactory sessions, DirectTrinoClient client)
    {
        this.sessions = sessions;
        this.client = client;
    }

    /**
     * Each row has its values by column name, without the nulls. Times and intervals are in milliseconds.
     */
    List<Map<String, Object>> run(HttpServletRequest request, String sql)
    {
        // The request's own headers are left out, so they cannot choose a user, a role or a session property
        MultivaluedMap<String, String> headers = new MultivaluedHashMap<>();
        headers.putSingle(TRINO_HEADERS.requestSource(), SOURCE);
        SessionContext session = sessions.createSessionContext(headers, Optional.ofNullable(request.getRemoteAddr()), authenticatedIdentity(request));

        List<Map<String, Object>> rows = new ArrayList<>();
        try (ResultPages result = new ResultPages((columns, page) -> addRows(columns, page, rows))) {
            ExecutionFailureInfo failure = client.execute(session, sql, result).getFullQueryInfo().getFailureInfo();
            if (failure != null) {
                throw new TrinoException(() -> requireNonNullElse(failure.errorCode(), GENERIC_INTERNAL_ERROR.toErrorCode()), failure.message());
            }
        }
        return rows;
    }

    private static void addRows(ResultPages.Columns columns, Page page, List<Map<String, Object>> rows)
    {
        for (int position = 0; position < page.getPositionCount(); position++) {
            Map<String, Object> row = new LinkedHashMap<>();
            for (int channel = 0; channel < columns.types().size(); channel++) {
                Object value = columns.types().get(channel).getObjectValue(page.getBlock(channel), position);
                if (value != null) {
                    row.put(columns.names().get(channel), toJson(value));
                }
            }
            rows.add(row);
        }
    }

    private static Object toJson(Object value)
    {
        return switch (value) {
            case SqlTimestampWithTimeZone time -> time.getEpochMillis();
            case SqlIntervalDayTime interval -> interval.getMillis();
            default -> value;
        };
    }
}
