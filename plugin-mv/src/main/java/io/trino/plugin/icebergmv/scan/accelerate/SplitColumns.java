package io.trino.plugin.icebergmv.scan.accelerate;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import com.google.common.hash.HashCode;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.iceberg.IcebergSplit;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.scan.Handles;
import io.trino.plugin.icebergmv.scan.SplitOpener;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.predicate.TupleDomain;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SingleValueParser;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongConsumer;

import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_CANNOT_OPEN_SPLIT;

/**
 * Some columns of all of a split's rows, including those that a query's deletes and filters leave out.
 */
record SplitColumns(SplitOpener opener, IcebergSplit split, IcebergTableHandle table, Schema schema, List<IcebergColumnHandle> columns, LongConsumer bytesRead)
{
    /**
     * All that a split's values depend on, beside the table's schema.
     */
    static List<Object> originOf(IcebergSplit split, IcebergTableHandle table)
    {
        List<Object> parts = Lists.newArrayList(
                table.getTableLocation(),
                Handles.tableUuid(table),
                table.getNameMappingJson(),
                split.path(),
                split.fileSize(),
                split.fileRecordCount(),
                split.dataSequenceNumber().orElse(0),
                split.specId(),
                split.start(),
                split.length());
        // An identity partition's value stands in for the file's own column
        split.partitionValues().forEach(value -> parts.add(Fingerprints.add(0, value.getUnderlyingValueBlock(), value.getUnderlyingValuePosition(0))));
        return parts;
    }

    /**
     * A digest of all that their values depend on. It reveals none of it.
     */
    HashCode id()
    {
        List<Object> parts = new ArrayList<>(originOf(split, table));
        for (IcebergColumnHandle column : columns) {
            parts.add(column.getId());
            parts.add(column.getType().getDisplayName());
            // Files that lack a column give its default
            parts.add(Optional.ofNullable(schema.findField(column.getBaseColumnIdentity().getId()))
                    .filter(field -> field.initialDefault() != null)
                    .map(field -> SingleValueParser.toJson(field.type(), field.initialDefault())));
        }
        Hasher hasher = Hashing.sha256().newHasher();
        parts.stream().map(Object::toString).forEach(part -> hasher.putInt(part.length()).putUnencodedChars(part));
        return hasher.hash();
    }

    /**
     * @param summarize takes the columns, and then each row's position
     */
    <T> T read(IcebergColumnHandle position, Function<ConnectorPageSource, T> summarize)
    {
        List<ColumnHandle> fields = ImmutableList.<ColumnHandle>builder().addAll(columns).add(position).build();
        try (ConnectorPageSource rows = opener.open(Handles.withDeletes(split, List.of()), Handles.withPredicate(table, TupleDomain.all()), fields)) {
            T summary = summarize.apply(rows);
            bytesRead.accept(rows.getCompletedBytes());
            return summary;
        }
        catch (IOException e) {
            throw new TrinoException(ICEBERG_CANNOT_OPEN_SPLIT, "Cannot read " + split.path(), e);
        }
    }
}
