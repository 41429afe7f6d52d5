package io.trino.plugin.icebergmv.rewrite;

import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

final class TimeBounds
{
    private TimeBounds() {}

    /**
     * Ranges, from key to value, that hold each of the files' values of a timestamp column. Empty if a file has no bounds for it.
     */
    static Optional<Map<Long, Long>> of(List<DataFile> files, Schema schema, String column)
    {
        NestedField field = schema.caseInsensitiveFindField(column);
        if (field == null || !(field.type() instanceof Types.TimestampType)) {
            return Optional.empty();
        }
        TreeMap<Long, Long> ranges = new TreeMap<>();
        for (DataFile file : files) {
            Optional<Long> low = bound(file.lowerBounds(), field);
            Optional<Long> high = bound(file.upperBounds(), field);
            if (low.isPresent() && high.isPresent()) {
                ranges.merge(low.get(), high.get(), Math::max);
            }
            else if (file.nullValueCounts() == null || !Long.valueOf(file.recordCount()).equals(file.nullValueCounts().get(field.fieldId()))) {
                return Optional.empty();
            }
        }

        TreeMap<Long, Long> joined = new TreeMap<>();
        ranges.forEach((low, high) -> {
            Map.Entry<Long, Long> last = joined.lastEntry();
            joined.merge(last != null && low <= last.getValue() ? last.getKey() : low, high, Math::max);
        });
        return Optional.of(joined);
    }

    private static Optional<Long> bound(@Nullable Map<Integer, ByteBuffer> bounds, NestedField field)
    {
        return Optional.ofNullable(bounds).map(known -> known.get(field.fieldId())).map(bytes -> Conversions.<Long>fromByteBuffer(field.type(), bytes));
    }
}
