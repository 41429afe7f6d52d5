package io.trino.plugin.icebergmv.scan.accelerate;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import io.airlift.slice.Slices;
import io.trino.plugin.hive.TransformConnectorPageSource;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.scan.Handles;
import io.trino.plugin.icebergmv.view.FileColumn;
import io.trino.plugin.icebergmv.view.StoredFormat;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.predicate.TupleDomain;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;

import static io.trino.spi.type.TypeUtils.writeNativeValue;
import static io.trino.spi.type.VarbinaryType.VARBINARY;
import static java.util.Locale.ENGLISH;

/**
 * The columns through whose dynamic filters a scan receives a {@link KeySummary}. No file has them, and their value is always empty.
 */
public final class KeyChannels
{
    private static final int FIRST_FIELD_ID = 2_100_000_000;
    private static final String PREFIX = "$keys";
    private static final String KEY_PROPERTY = StoredFormat.PROPERTY_PREFIX + "summarized-key";

    private KeyChannels() {}

    public static String name(int channel)
    {
        return PREFIX + channel;
    }

    /**
     * Empty if the table has no room for the channels.
     *
     * @param key the ids of the fields that are summarized
     */
    public static Optional<IcebergTableHandle> addTo(IcebergTableHandle table, List<Integer> key, int channels)
    {
        Schema schema = SchemaParser.fromJson(table.getTableSchemaJson());
        if (schema.highestFieldId() >= FIRST_FIELD_ID || schema.columns().stream().anyMatch(field -> field.name().toLowerCase(ENGLISH).startsWith(PREFIX))) {
            return Optional.empty();
        }
        List<NestedField> fields = new ArrayList<>(schema.columns());
        IntStream.range(0, channels).mapToObj(KeyChannels::field).forEach(fields::add);
        return Optional.of(Handles.withSchema(Handles.withProperty(table, KEY_PROPERTY, Joiner.on(',').join(key)), new Schema(fields)));
    }

    public static NestedField field(int channel)
    {
        return NestedField.optional(FIRST_FIELD_ID + channel, name(channel), Types.BinaryType.get());
    }

    public static boolean isChannel(ColumnHandle column)
    {
        return switch (column) {
            case FileColumn stored -> isChannel(stored.field());
            case IcebergColumnHandle field -> field.getId() >= FIRST_FIELD_ID && field.getName().startsWith(PREFIX);
            default -> false;
        };
    }

    /**
     * None if a channel rules the empty value out, as it does when the join has no keys. The filters of the keys themselves may still allow NULL then.
     */
    public static <T extends ColumnHandle> TupleDomain<T> without(TupleDomain<T> predicate)
    {
        boolean wantsNoRows = predicate.getDomains().orElse(Map.of()).entrySet().stream()
                .anyMatch(filter -> isChannel(filter.getKey()) && !filter.getValue().includesNullableValue(Slices.EMPTY_SLICE));
        return wantsNoRows ? TupleDomain.none() : predicate.filter((column, _) -> !isChannel(column));
    }

    /**
     * @param reader of the columns that are no channels
     */
    public static ConnectorPageSource supply(List<ColumnHandle> columns, Function<List<ColumnHandle>, ConnectorPageSource> reader)
    {
        List<ColumnHandle> stored = columns.stream().filter(column -> !isChannel(column)).toList();
        if (stored.size() == columns.size()) {
            return reader.apply(columns);
        }
        TransformConnectorPageSource.Builder output = TransformConnectorPageSource.builder().forceTransforms();
        for (ColumnHandle column : columns) {
            if (isChannel(column)) {
                output.constantValue(writeNativeValue(VARBINARY, Slices.EMPTY_SLICE));
            }
            else {
                output.column(stored.indexOf(column));
            }
        }
        return output.build(reader.apply(stored));
    }

    /**
     * The fields that a scan's summary is of, or none.
     */
    static List<Integer> summarizedKey(IcebergTableHandle table)
    {
        return Splitter.on(',').omitEmptyStrings().splitToStream(table.getStorageProperties().getOrDefault(KEY_PROPERTY, "")).map(Integer::valueOf).toList();
    }
}
