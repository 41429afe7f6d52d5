package io.trino.plugin.icebergmv.testing.aws;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Maps;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

import static java.lang.Math.min;
import static java.util.Locale.ENGLISH;

/**
 * The databases and tables of every account, and the operations on them. A stored entry is never changed, only replaced.
 * Calls on tables follow a resource link to a database or to a table, but a delete removes the link that it names.
 */
public final class GlueData
{
    public static final String DEFAULT_ACCOUNT = "123456789012";
    private static final int PAGE_SIZE = 100;

    private record Database(ObjectNode entry, NavigableMap<String, Table> tables) {}

    private record Table(ObjectNode entry, int keptVersions) {}

    private final Map<String, NavigableMap<String, Database>> accounts = new HashMap<>();
    private int versionLimit = 100_000;

    GlueData() {}

    public synchronized void setVersionLimit(int versionLimit)
    {
        this.versionLimit = versionLimit;
    }

    /**
     * The number of versions of a table that count towards the limit, the current one included.
     */
    public synchronized int keptVersions(String database, String table)
    {
        return table(key(database, table)).keptVersions();
    }

    public ObjectNode table(String database, String table)
    {
        return table(DEFAULT_ACCOUNT, database, table);
    }

    public synchronized ObjectNode table(String account, String database, String table)
    {
        return table(key(database, table).put("CatalogId", account)).entry().deepCopy();
    }

    public synchronized List<String> tableNames(String database)
    {
        return List.copyOf(tables(object().put("DatabaseName", database)).keySet());
    }

    public void addDatabase(String name)
    {
        createDatabase(object().set("DatabaseInput", object().put("Name", name)));
    }

    public void linkDatabase(String link, String targetAccount, String targetDatabase)
    {
        ObjectNode request = object();
        request.putObject("DatabaseInput").put("Name", link).putObject("TargetDatabase").put("CatalogId", targetAccount).put("DatabaseName", targetDatabase);
        createDatabase(request);
    }

    public void linkTable(String database, String link, String targetAccount, String targetDatabase, String targetTable)
    {
        linkTable(DEFAULT_ACCOUNT, database, link, targetAccount, targetDatabase, targetTable);
    }

    public void linkTable(String account, String database, String link, String targetAccount, String targetDatabase, String targetTable)
    {
        ObjectNode request = object().put("CatalogId", account).put("DatabaseName", database);
        request.putObject("TableInput").put("Name", link).set("TargetTable", key(targetDatabase, targetTable).put("CatalogId", targetAccount));
        createTable(request);
    }

    /**
     * Changes a table with no call and no check: the way to set members that only AWS writes, or to damage an entry.
     */
    public void editTable(String database, String table, UnaryOperator<ObjectNode> edit)
    {
        editTable(DEFAULT_ACCOUNT, database, table, edit);
    }

    public synchronized ObjectNode editTable(String account, String database, String table, UnaryOperator<ObjectNode> edit)
    {
        ObjectNode key = key(database, table).put("CatalogId", account);
        ObjectNode edited = edit.apply(table(key).entry().deepCopy());
        tables(key).put(name(key, "Name"), new Table(edited, table(key).keptVersions()));
        return edited;
    }

    public synchronized void save(Path file)
            throws IOException
    {
        new ObjectMapper().writeValue(file.toFile(), accounts);
    }

    public synchronized void load(Path file)
            throws IOException
    {
        accounts.putAll(new ObjectMapper().readValue(file.toFile(), new TypeReference<Map<String, NavigableMap<String, Database>>>() {}));
    }

    synchronized ObjectNode createDatabase(ObjectNode request)
    {
        ObjectNode entry = databaseEntry(request);
        if (databases(request).putIfAbsent(name(entry, "Name"), new Database(entry, new TreeMap<>())) != null) {
            throw GlueError.alreadyExists("Database");
        }
        return object();
    }

    synchronized ObjectNode updateDatabase(ObjectNode request)
    {
        ObjectNode entry = databaseEntry(request);
        if (!name(entry, "Name").equals(name(request, "Name"))) {
            throw new GlueError("InvalidInputException", "Database cannot be renamed");
        }
        databases(request).put(name(entry, "Name"), new Database(entry, database(request, "Name").tables()));
        return object();
    }

    synchronized ObjectNode getDatabase(ObjectNode request)
    {
        return object().set("Database", database(request, "Name").entry());
    }

    synchronized ObjectNode getDatabases(ObjectNode request)
    {
        return page(request, "DatabaseList", databases(request), Database::entry);
    }

    synchronized ObjectNode deleteDatabase(ObjectNode request)
    {
        databases(request).remove(name(database(request, "Name").entry(), "Name"));
        return object();
    }

    synchronized ObjectNode createTable(ObjectNode request)
    {
        ObjectNode entry = tableEntry(inTargetDatabase(request), 0);
        entry.set("CreateTime", entry.get("UpdateTime"));
        if (tables(request).putIfAbsent(name(entry, "Name"), new Table(entry, 1)) != null) {
            throw GlueError.alreadyExists("Table");
        }
        return object();
    }

    synchronized ObjectNode updateTable(ObjectNode original)
    {
        ObjectNode request = inTargetDatabase(original).put("Name", name(original.path("TableInput"), "Name"));
        if (table(request).entry().get("TargetTable") instanceof ObjectNode target) {
            request.setAll(target);
            request.withObjectProperty("TableInput").set("Name", target.get("Name"));
        }
        Table current = table(request);
        String version = current.entry().path("VersionId").asText();
        ObjectNode entry = tableEntry(request, Long.parseLong(version) + 1);
        entry.setAll(current.entry().deepCopy().retain("CreateTime", "IsRegisteredWithLakeFormation"));
        if (!request.path("VersionId").asText(version).equals(version)) {
            throw new GlueError("ConcurrentModificationException", "Update table failed due to concurrent modifications.");
        }
        int keptVersions = current.keptVersions() + (request.path("SkipArchive").asBoolean() ? 0 : 1);
        if (keptVersions > versionLimit) {
            throw new GlueError("ResourceNumberLimitExceededException", "Number of TABLE_VERSION resources exceeds the limit of " + versionLimit);
        }
        tables(request).put(name(entry, "Name"), new Table(entry, keptVersions));
        return object();
    }

    synchronized ObjectNode getTable(ObjectNode request)
    {
        return object().set("Table", followed(table(request)));
    }

    synchronized ObjectNode getTables(ObjectNode request)
    {
        Pattern names = Pattern.compile(request.path("Expression").asText(".*"));
        return page(request, "TableList", Maps.filterKeys(tables(request), name -> names.matcher(name).matches()), table -> {
            if (request.path("AttributesToGet").isEmpty()) {
                return followed(table);
            }
            boolean withType = request.path("AttributesToGet").valueStream().anyMatch(attribute -> attribute.asText().equals("TABLE_TYPE"));
            return table.entry().deepCopy().retain(withType ? List.of("Name", "DatabaseName", "TableType") : List.of("Name", "DatabaseName"));
        });
    }

    // Of the versions that count towards the limit, only the number is known
    synchronized ObjectNode getTableVersions(ObjectNode request)
    {
        Table table = table(request.deepCopy().put("Name", name(request, "TableName")));
        ObjectNode response = object();
        ArrayNode versions = response.putArray("TableVersions");
        for (int age = 0; age < table.keptVersions(); age++) {
            versions.addObject().put("VersionId", String.valueOf(table.entry().path("VersionId").asLong() - age));
        }
        return response;
    }

    synchronized ObjectNode deleteTable(ObjectNode request)
    {
        tables(request).remove(name(table(request).entry(), "Name"));
        return object();
    }

    private NavigableMap<String, Database> databases(JsonNode request)
    {
        return accounts.computeIfAbsent(account(request), _ -> new TreeMap<>());
    }

    private Database database(JsonNode request, String member)
    {
        Database database = databases(request).get(name(request, member));
        if (database == null) {
            throw GlueError.notFound("Database " + name(request, member));
        }
        return database;
    }

    private NavigableMap<String, Table> tables(JsonNode request)
    {
        return database(inTargetDatabase(request), "DatabaseName").tables();
    }

    private ObjectNode inTargetDatabase(JsonNode request)
    {
        ObjectNode redirected = request.deepCopy();
        if (database(request, "DatabaseName").entry().get("TargetDatabase") instanceof ObjectNode target) {
            redirected.setAll(target);
        }
        return redirected;
    }

    // A link keeps its own names, and shows the rest of its target while there is one
    private ObjectNode followed(Table table)
    {
        if (!(table.entry().get("TargetTable") instanceof ObjectNode target)) {
            return table.entry();
        }
        try {
            return table(target).entry().deepCopy().setAll(table.entry().deepCopy().retain("Name", "DatabaseName", "CatalogId", "TargetTable"));
        }
        catch (GlueError _) {
            return table.entry();
        }
    }

    private Table table(JsonNode request)
    {
        Table table = tables(request).get(name(request, "Name"));
        if (table == null) {
            throw GlueError.notFound("Table " + name(request, "Name"));
        }
        return table;
    }

    private static ObjectNode databaseEntry(ObjectNode request)
    {
        ObjectNode entry = request.withObjectProperty("DatabaseInput").deepCopy();
        GlueLimits.checkDatabase(entry);
        return entry.put("Name", name(entry, "Name")).put("CatalogId", account(request)).put("CreateTime", Instant.now().getEpochSecond());
    }

    private static ObjectNode tableEntry(ObjectNode request, long version)
    {
        ObjectNode entry = request.withObjectProperty("TableInput").deepCopy();
        GlueLimits.checkTable(entry);
        for (JsonNode column : GlueLimits.columns(entry)) {
            ((ObjectNode) column).put("Name", name(column, "Name"));
        }
        return entry.put("Name", name(entry, "Name"))
                .put("DatabaseName", name(request, "DatabaseName"))
                .put("CatalogId", account(request))
                .put("VersionId", Long.toString(version))
                .put("UpdateTime", Instant.now().getEpochSecond())
                .put("IsRegisteredWithLakeFormation", false);
    }

    // The token is the last name of the page before
    private static <T> ObjectNode page(JsonNode request, String member, NavigableMap<String, T> entries, Function<T, ObjectNode> toJson)
    {
        int size = min(request.path("MaxResults").asInt(PAGE_SIZE), PAGE_SIZE);
        ObjectNode response = object();
        ArrayNode page = response.putArray(member);
        for (T entry : entries.tailMap(request.path("NextToken").asText(), false).values()) {
            if (page.size() == size) {
                return response.set("NextToken", page.get(size - 1).get("Name"));
            }
            page.add(toJson.apply(entry));
        }
        return response;
    }

    private static String account(JsonNode request)
    {
        return request.path("CatalogId").asText(DEFAULT_ACCOUNT);
    }

    private static String name(JsonNode parent, String member)
    {
        String name = parent.path(member).asText();
        GlueLimits.checkName(member, name);
        return name.toLowerCase(ENGLISH);
    }

    private static ObjectNode key(String database, String table)
    {
        return object().put("DatabaseName", database).put("Name", table);
    }

    private static ObjectNode object()
    {
        return JsonNodeFactory.instance.objectNode();
    }
}
