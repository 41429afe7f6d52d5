package io.trino.plugin.icebergmv.testing.aws;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ImmutableList;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static com.google.common.collect.MoreCollectors.onlyElement;
import static java.lang.Math.min;
import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Athena's queries, reconstructed from its API model and served at the Glue stand-in's address. It takes only {@code SELECT *} of one table,
 * refuses what Athena is documented not to read, and leaves the reading to the test. A query ends at the second time that it is asked about.
 */
public final class AthenaStandIn
{
    private static final Pattern QUERY = Pattern.compile("SELECT \\* FROM \"([^\"]+)\"\\.\"([^\"]+)\"");
    private static final Pattern UNREADABLE_TYPE = Pattern.compile("time|uuid|fixed.*");
    private static final int PAGE_SIZE = 2;

    private final GlueData data;
    private final S3StandIn s3;
    private final Function<String, List<? extends List<?>>> engine;
    private final Map<String, ObjectNode> executions = new HashMap<>();
    private final Map<String, List<List<?>>> results = new HashMap<>();

    /**
     * @param engine gives the rows of a query
     */
    public AthenaStandIn(GlueStandIn glue, S3StandIn s3, Function<String, List<? extends List<?>>> engine)
    {
        this.data = glue.data();
        this.s3 = s3;
        this.engine = engine;
        glue.register("StartQueryExecution", this::start);
        glue.register("GetQueryExecution", this::get);
        glue.register("GetQueryResults", this::results);
        glue.register("StopQueryExecution", this::stop);
    }

    private synchronized ObjectNode start(ObjectNode request)
    {
        String output = request.at("/ResultConfiguration/OutputLocation").asText();
        if (!output.startsWith("s3://") || !request.hasNonNull("ClientRequestToken")) {
            throw invalid("An output location and a request token are required");
        }
        String id = UUID.randomUUID().toString();
        ObjectNode execution = object().put("QueryExecutionId", id).put("Query", request.path("QueryString").asText());
        execution.putObject("ResultConfiguration").put("OutputLocation", output + id + ".csv");
        execution.putObject("Status").put("State", "QUEUED");
        executions.put(id, execution);
        return object().put("QueryExecutionId", id);
    }

    private synchronized ObjectNode get(ObjectNode request)
    {
        ObjectNode execution = execution(request);
        ObjectNode status = execution.withObjectProperty("Status");
        switch (status.path("State").asText()) {
            case "QUEUED" -> status.put("State", "RUNNING");
            case "RUNNING" -> {
                try {
                    List<List<?>> rows = run(execution.path("Query").asText());
                    results.put(execution.path("QueryExecutionId").asText(), rows);
                    s3.put(execution.at("/ResultConfiguration/OutputLocation").asText(), rows.toString().getBytes(UTF_8));
                    status.put("State", "SUCCEEDED");
                }
                catch (GlueError e) {
                    status.put("State", "FAILED").put("StateChangeReason", e.getMessage());
                }
            }
            default -> {}
        }
        return object().set("QueryExecution", execution.deepCopy());
    }

    private synchronized ObjectNode results(ObjectNode request)
    {
        List<List<?>> rows = results.get(request.path("QueryExecutionId").asText());
        if (rows == null) {
            throw invalid("The query has no results");
        }
        int start = request.path("NextToken").asInt(0);
        ObjectNode response = object();
        ArrayNode page = response.putObject("ResultSet").putArray("Rows");
        for (List<?> row : rows.subList(start, min(start + PAGE_SIZE, rows.size()))) {
            ArrayNode values = page.addObject().putArray("Data");
            row.forEach(value -> values.addObject().put("VarCharValue", Objects.toString(value, null)));
        }
        return start + PAGE_SIZE < rows.size() ? response.put("NextToken", String.valueOf(start + PAGE_SIZE)) : response;
    }

    private synchronized ObjectNode stop(ObjectNode request)
    {
        execution(request).withObjectProperty("Status").put("State", "CANCELLED");
        return object();
    }

    // The first row has the names of the columns
    private List<List<?>> run(String sql)
    {
        Matcher query = QUERY.matcher(sql);
        if (!query.matches()) {
            throw invalid("The stand-in cannot run: " + sql);
        }
        ObjectNode entry = data.table(query.group(1), query.group(2));
        if (!entry.at("/Parameters/table_type").asText().equalsIgnoreCase("ICEBERG") || entry.at("/StorageDescriptor/Columns").isEmpty()) {
            throw invalid("Not an Iceberg table with columns");
        }
        JsonNode metadata = readJson(entry.at("/Parameters/metadata_location").asText());
        if (metadata.path("format-version").asInt() > 2) {
            throw invalid("Cannot read format version " + metadata.path("format-version"));
        }
        JsonNode fields = metadata.path("schemas").valueStream()
                .filter(schema -> schema.path("schema-id").equals(metadata.path("current-schema-id")))
                .collect(onlyElement())
                .path("fields");
        for (JsonNode field : fields) {
            if (UNREADABLE_TYPE.matcher(field.path("type").asText()).matches()) {
                throw invalid("Cannot read type " + field.path("type").asText());
            }
        }
        return ImmutableList.<List<?>>builder().add(fields.valueStream().map(field -> field.path("name").asText()).toList()).addAll(engine.apply(sql)).build();
    }

    private JsonNode readJson(String location)
    {
        try {
            return new ObjectMapper().readTree(s3.content(location).orElseThrow(() -> invalid("No such file: " + location)));
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private ObjectNode execution(ObjectNode request)
    {
        return Optional.ofNullable(executions.get(request.path("QueryExecutionId").asText())).orElseThrow(() -> invalid("No such query"));
    }

    private static GlueError invalid(String message)
    {
        return new GlueError("InvalidRequestException", message);
    }

    private static ObjectNode object()
    {
        return JsonNodeFactory.instance.objectNode();
    }
}
