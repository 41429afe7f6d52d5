package io.trino.plugin.icebergmv.testing.aws;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/**
 * Glue's refresh tasks for the views that AWS makes, reconstructed from its API model. A run ends at the second time that it is asked about.
 */
public final class RefreshTasksStandIn
{
    private static final String ID = "MaterializedViewRefreshTaskRunId";

    private final Map<String, ObjectNode> runs = new LinkedHashMap<>();
    private final Map<String, Supplier<Optional<String>>> work = new ConcurrentHashMap<>();

    public RefreshTasksStandIn(GlueStandIn glue)
    {
        glue.register("StartMaterializedViewRefreshTaskRun", this::start);
        glue.register("GetMaterializedViewRefreshTaskRun", this::get);
        glue.register("ListMaterializedViewRefreshTaskRuns", this::list);
    }

    /**
     * @param refresh does the work of a run, and gives its error if it fails
     */
    public void onRun(String database, String table, Supplier<Optional<String>> refresh)
    {
        work.put(database + "." + table, refresh);
    }

    /**
     * A run that Glue's own schedule began.
     */
    public void startScheduled(String account, String database, String table)
    {
        start(object().put("CatalogId", account).put("DatabaseName", database).put("TableName", table));
    }

    private synchronized ObjectNode start(ObjectNode request)
    {
        checkCatalogId(request);
        if (!work.containsKey(view(request))) {
            throw GlueError.notFound("Materialized view " + view(request));
        }
        if (runsOf(request).anyMatch(run -> !run.has("EndTime"))) {
            throw new GlueError("MaterializedViewRefreshTaskRunningException", "A refresh is running");
        }
        String id = UUID.randomUUID().toString();
        runs.put(id, request.deepCopy()
                .put(ID, id)
                .put("Status", "STARTING")
                .put("Role", "arn:aws:iam::%s:role/definer".formatted(request.path("CatalogId").asText()))
                .put("StartTime", now())
                .put("RefreshType", request.path("FullRefresh").asBoolean() ? "FULL" : "INCREMENTAL"));
        return object().put(ID, id);
    }

    private synchronized ObjectNode get(ObjectNode request)
    {
        checkCatalogId(request);
        ObjectNode run = runs.get(request.path(ID).asText());
        if (run == null || !run.get("CatalogId").equals(request.get("CatalogId"))) {
            throw GlueError.notFound("Run");
        }
        if (run.path("Status").asText().equals("RUNNING")) {
            Optional<String> error = requireNonNull(work.get(view(run))).get();
            run.put("Status", error.isEmpty() ? "SUCCEEDED" : "FAILED").put("ErrorMessage", error.orElse(null)).put("EndTime", now());
        }
        else if (!run.has("EndTime")) {
            run.put("Status", "RUNNING");
        }
        return object().set("MaterializedViewRefreshTaskRun", run.deepCopy());
    }

    // One to a page
    private synchronized ObjectNode list(ObjectNode request)
    {
        checkCatalogId(request);
        List<ObjectNode> found = runsOf(request).toList();
        int index = request.path("NextToken").asInt(0);
        ObjectNode response = object();
        ArrayNode page = response.putArray("MaterializedViewRefreshTaskRuns");
        found.stream().skip(index).limit(1).forEach(run -> page.add(run.deepCopy()));
        return index + 1 < found.size() ? response.put("NextToken", String.valueOf(index + 1)) : response;
    }

    private Stream<ObjectNode> runsOf(ObjectNode request)
    {
        return runs.values().stream().filter(run -> view(run).equals(view(request)) && run.get("CatalogId").equals(request.get("CatalogId")));
    }

    private static void checkCatalogId(ObjectNode request)
    {
        if (!request.hasNonNull("CatalogId")) {
            throw new GlueError("InvalidInputException", "CatalogId is required");
        }
    }

    private static String view(ObjectNode request)
    {
        return request.path("DatabaseName").asText() + "." + request.path("TableName").asText();
    }

    private static double now()
    {
        return System.currentTimeMillis() / 1000.0;
    }

    private static ObjectNode object()
    {
        return JsonNodeFactory.instance.objectNode();
    }
}
