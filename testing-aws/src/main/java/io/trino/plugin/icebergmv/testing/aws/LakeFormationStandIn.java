package io.trino.plugin.icebergmv.testing.aws;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Lake Formation's credential vending, reconstructed from its API model. Once a table is registered, S3 serves its location only to
 * credentials that were vended for it and are still valid, and takes writes only from those vended for writing.
 */
public final class LakeFormationStandIn
{
    public enum Grant
    {
        ALL,
        SELECT,
        ALL_BUT_THE_LAST_COLUMN,
        FILTERED_ROWS,
        NONE,
    }

    private record Registration(String prefix, Grant grant, Duration credentialLife) {}

    private record Vended(String prefix, boolean writes, Instant expiry) {}

    private final GlueData data;
    private final Map<String, Registration> registrations = new ConcurrentHashMap<>();
    private final Map<String, Vended> vended = new ConcurrentHashMap<>();
    private final Set<String> databasesWithoutArns = ConcurrentHashMap.newKeySet();

    public LakeFormationStandIn(GlueStandIn glue, S3StandIn s3)
    {
        this.data = glue.data();
        glue.register("GetUnfilteredTableMetadata", this::unfilteredMetadata);
        glue.register("GetTemporaryGlueTableCredentials", this::vend);
        s3.deny(this::isDenied);
    }

    public void register(String account, String database, String table, Grant grant, Duration credentialLife)
    {
        ObjectNode entry = setRegistered(account, database, table, true);
        registrations.put(
                arn(entry),
                new Registration(entry.at("/StorageDescriptor/Location").asText().substring("s3://".length()) + "/", grant, credentialLife));
    }

    public void deregister(String account, String database, String table)
    {
        registrations.remove(arn(setRegistered(account, database, table, false)));
    }

    /**
     * A table's ARN is an optional member of its unfiltered metadata.
     */
    public void omitArns(String database)
    {
        databasesWithoutArns.add(database);
    }

    private ObjectNode setRegistered(String account, String database, String table, boolean registered)
    {
        return data.editTable(account, database, table, entry -> entry.put("IsRegisteredWithLakeFormation", registered));
    }

    private ObjectNode unfilteredMetadata(ObjectNode request)
    {
        List<String> enforced = texts(request, "SupportedPermissionTypes");
        if (enforced.isEmpty() || !request.hasNonNull("CatalogId")) {
            throw new GlueError("InvalidInputException", "CatalogId and SupportedPermissionTypes are required");
        }
        ObjectNode entry = (ObjectNode) data.getTable(request).get("Table");
        Registration registration = registrations.get(arn(entry));
        ObjectNode response = object().put("ResourceArn", arn(entry)).put("IsRegisteredWithLakeFormation", registration != null).set("Table", entry);
        if (databasesWithoutArns.contains(entry.path("DatabaseName").asText())) {
            response.remove("ResourceArn");
        }
        ArrayNode columns = response.putArray("AuthorizedColumns");
        GlueLimits.columns(entry).forEach(column -> columns.add(column.get("Name")));
        if (registration != null) {
            check(registration, enforced);
            if (registration.grant() == Grant.ALL_BUT_THE_LAST_COLUMN) {
                columns.remove(columns.size() - 1);
            }
        }
        return response;
    }

    private ObjectNode vend(ObjectNode request)
    {
        Registration registration = registrations.get(request.path("TableArn").asText());
        if (registration == null) {
            throw GlueError.notFound("Registered table");
        }
        if (request.path("DurationSeconds").asInt(900) < 900) {
            throw new GlueError("InvalidInputException", "DurationSeconds must be at least 900");
        }
        check(registration, texts(request, "SupportedPermissionTypes"));
        boolean writes = !texts(request, "Permissions").equals(List.of("SELECT"));
        if (writes && registration.grant() != Grant.ALL) {
            throw denied();
        }
        String accessKey = "vended-" + UUID.randomUUID();
        Instant expiry = Instant.now().plus(registration.credentialLife());
        vended.put(accessKey, new Vended(registration.prefix(), writes, expiry));
        return object().put("AccessKeyId", accessKey).put("SecretAccessKey", "secret").put("SessionToken", "token").put("Expiration", expiry.getEpochSecond());
    }

    private boolean isDenied(S3StandIn.Request request)
    {
        Vended credentials = vended.get(request.accessKey());
        if (credentials == null) {
            return registrations.values().stream().anyMatch(registration -> request.path().startsWith(registration.prefix()));
        }
        boolean writes = request.operation().equals("PUT") || request.operation().equals("DELETE");
        return !request.path().startsWith(credentials.prefix()) || (writes && !credentials.writes()) || Instant.now().isAfter(credentials.expiry());
    }

    private static void check(Registration registration, List<String> enforced)
    {
        if (registration.grant() == Grant.NONE) {
            throw denied();
        }
        if ((registration.grant() == Grant.FILTERED_ROWS && !enforced.contains("CELL_FILTER_PERMISSION")) ||
                (registration.grant() == Grant.ALL_BUT_THE_LAST_COLUMN && !enforced.contains("COLUMN_PERMISSION"))) {
            throw new GlueError("PermissionTypeMismatchException", "The engine does not support the table's filters");
        }
    }

    private static GlueError denied()
    {
        return new GlueError("AccessDeniedException", "Insufficient Lake Formation permission(s)");
    }

    private static List<String> texts(ObjectNode request, String member)
    {
        return request.path(member).valueStream().map(JsonNode::asText).toList();
    }

    private static String arn(ObjectNode entry)
    {
        return "arn:aws:glue:%s:%s:table/%s/%s"
                .formatted(GlueStandIn.REGION, entry.path("CatalogId").asText(), entry.path("DatabaseName").asText(), entry.path("Name").asText());
    }

    private static ObjectNode object()
    {
        return JsonNodeFactory.instance.objectNode();
    }
}
