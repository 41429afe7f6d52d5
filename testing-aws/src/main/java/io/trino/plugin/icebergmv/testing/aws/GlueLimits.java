package io.trino.plugin.icebergmv.testing.aws;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.CharMatcher;
import com.google.common.base.Utf8;
import com.google.common.collect.Iterables;

import java.util.Map;

/**
 * Glue's limits on the sizes of entries, which it counts in UTF-8 bytes.
 */
final class GlueLimits
{
    private static final int NAME = 255;
    private static final int PARAMETER_VALUE = 512_000;
    private static final int VIEW_TEXT = 409_600;
    private static final int DESCRIPTION = 2_048;
    private static final int COLUMN_TYPE = 131_072;
    private static final int COLUMN_COMMENT = 255;

    private GlueLimits() {}

    static void checkDatabase(JsonNode input)
    {
        checkEntry("databaseInput", input);
    }

    static void checkTable(JsonNode input)
    {
        checkEntry("table", input);
        checkLine("table.owner", input.path("Owner").asText(), NAME);
        checkSize("table.viewOriginalText", input.path("ViewOriginalText").asText(), VIEW_TEXT);
        checkSize("table.viewExpandedText", input.path("ViewExpandedText").asText(), VIEW_TEXT);
        for (JsonNode column : columns(input)) {
            checkEntry("column", column);
            checkLine("column.type", column.path("Type").asText(), COLUMN_TYPE);
            checkLine("column.comment", column.path("Comment").asText(), COLUMN_COMMENT);
        }
    }

    static Iterable<JsonNode> columns(JsonNode table)
    {
        return Iterables.concat(table.path("StorageDescriptor").path("Columns"), table.path("PartitionKeys"));
    }

    static void checkName(String member, String name)
    {
        if (name.isEmpty()) {
            throw invalid(member, "have length greater than or equal to 1");
        }
        checkLine(member, name, NAME);
    }

    private static void checkEntry(String member, JsonNode entry)
    {
        checkName(member + ".name", entry.path("Name").asText());
        checkSize(member + ".description", entry.path("Description").asText(), DESCRIPTION);
        for (Map.Entry<String, JsonNode> parameter : entry.path("Parameters").properties()) {
            checkName(member + ".parameters", parameter.getKey());
            checkSize(member + ".parameters", parameter.getValue().asText(), PARAMETER_VALUE);
        }
    }

    private static void checkLine(String member, String value, int limit)
    {
        checkSize(member, value, limit);
        if (CharMatcher.inRange('\0', '\u001f').and(CharMatcher.isNot('\t')).matchesAnyOf(value)) {
            throw invalid(member, "be a single line of text");
        }
    }

    private static void checkSize(String member, String value, int limit)
    {
        if (Utf8.encodedLength(value) > limit) {
            throw invalid(member, "have length less than or equal to " + limit);
        }
    }

    private static GlueError invalid(String member, String constraint)
    {
        return new GlueError("ValidationException", "Value at '%s' failed to satisfy constraint: Member must %s".formatted(member, constraint));
    }
}
