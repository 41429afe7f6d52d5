package io.trino.plugin.icebergmv.testing.aws;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;

import java.util.function.Predicate;

/**
 * One request as it came over the wire. Each retry by the SDK is a call of its own.
 *
 * @param operation as in Glue's API, such as {@code UpdateTable}
 */
public record GlueCall(String operation, ObjectNode request)
{
    public static Predicate<GlueCall> callTo(String operation)
    {
        return call -> call.operation().equals(operation);
    }

    public static Predicate<GlueCall> callTo(String operation, String tableName)
    {
        return callTo(operation).and(call -> call.tableName().equalsIgnoreCase(tableName));
    }

    /**
     * Empty text for a call that names no table.
     */
    public String tableName()
    {
        if (request.has("TableInput")) {
            return request.path("TableInput").path("Name").asText();
        }
        JsonNode name = request.has("TableName") || !request.has("DatabaseName") ? request.path("TableName") : request.path("Name");
        return name.asText();
    }
}
