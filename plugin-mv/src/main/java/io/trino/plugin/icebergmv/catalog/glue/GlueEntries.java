package io.trino.plugin.icebergmv.catalog.glue;

import com.google.common.base.CharMatcher;
import com.google.common.collect.Maps;
import io.trino.plugin.iceberg.catalog.glue.GlueIcebergUtil;
import io.trino.plugin.icebergmv.catalog.EntryMarks;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Types.NestedField;
import software.amazon.awssdk.services.glue.model.Table;
import software.amazon.awssdk.services.glue.model.TableInput;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.iceberg.IcebergUtil.TRINO_TABLE_METADATA_INFO_VALID_FOR;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.iceberg.BaseMetastoreTableOperations.METADATA_LOCATION_PROP;

/**
 * The Glue entry of a view: that of any Iceberg table, with a mark.
 */
final class GlueEntries
{
    private static final int MAX_COLUMN_COMMENT_BYTES = 255;
    private static final CharMatcher CONTROL = CharMatcher.inRange('\0', '\u001F').or(CharMatcher.inRange('\uFFFE', '\uFFFF'));

    private GlueEntries() {}

    static TableInput toInput(
            TypeManager typeManager,
            String name,
            Optional<String> owner,
            TableMetadata metadata,
            String metadataLocation,
            Map<String, String> parameters)
    {
        Map<String, String> marked = new HashMap<>(parameters);
        marked.put(EntryMarks.VIEW_PARAMETER, "true");
        // Trino omits every column if Glue would refuse one comment, and Athena needs the columns
        Schema shortened = new Schema(metadata.schema().columns().stream()
                .map(column -> NestedField.from(column).withDoc(column.doc() == null ? null : fitComment(column.doc())).build())
                .collect(toImmutableList()));
        TableMetadata described = TableMetadata.buildFrom(metadata).setCurrentSchema(shortened, metadata.lastColumnId()).build();
        TableInput input = GlueIcebergUtil.getTableInput(typeManager, name, owner, described, metadata.location(), metadataLocation, marked, true);
        if (shortened.sameSchema(new Schema(metadata.schema().columns()))) {
            return input;
        }
        // Trino's listings must not take a shortened comment for the whole
        return input.toBuilder().parameters(Maps.filterKeys(input.parameters(), key -> !key.equals(TRINO_TABLE_METADATA_INFO_VALID_FOR))).build();
    }

    /**
     * The same entry, under any name and with other parameters.
     */
    static TableInput copy(Table entry, String name, Map<String, String> parameters)
    {
        return TableInput.builder()
                .name(name)
                .description(entry.description())
                .owner(entry.owner())
                .tableType(entry.tableType())
                .storageDescriptor(entry.storageDescriptor())
                .parameters(parameters)
                .build();
    }

    static Optional<String> metadataLocation(Table entry)
    {
        return Optional.ofNullable(entry.parameters().get(METADATA_LOCATION_PROP));
    }

    private static String fitComment(String comment)
    {
        // The encoder stops at the last whole character that fits
        CharBuffer text = CharBuffer.wrap(CONTROL.replaceFrom(comment, ' '));
        UTF_8.newEncoder().encode(text, ByteBuffer.allocate(MAX_COLUMN_COMMENT_BYTES), true);
        return text.flip().toString();
    }
}
