package io.trino.plugin.icebergmv.scan;

import com.fasterxml.jackson.databind.JsonNode;
import io.airlift.slice.Slice;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.scan.accelerate.KeyRanges;
import io.trino.plugin.icebergmv.scan.workaround.FloatRanges;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.ValueSet;
import io.trino.spi.type.VarcharType;
import org.apache.iceberg.util.JsonUtil;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.airlift.slice.Slices.utf8Slice;

/**
 * Puts a table scan's filters into the forms that Iceberg can choose files by.
 *
 * @param keepsGaps whether join keys become {@link KeyRanges}
 * @param partitioning the field ids that partitions are made from
 * @param keptAsText those of them whose partition values are not hashes
 */
public record FileFilters(boolean keepsGaps, Set<Integer> partitioning, Set<Integer> keptAsText)
{
    static FileFilters of(ConnectorSession session, IcebergTableHandle handle)
    {
        List<JsonNode> fields = handle.getPartitionSpecJsons().values().stream()
                .flatMap(json -> JsonUtil.<Stream<JsonNode>>parse(json, spec -> spec.get("fields").valueStream()))
                .toList();
        return new FileFilters(
                Handles.isLookedUp(session, handle),
                sourceIds(fields.stream()),
                sourceIds(fields.stream().filter(field -> !field.get("transform").asText().startsWith("bucket"))));
    }

    Domain ofCondition(ColumnHandle column, Domain domain)
    {
        return domain.getType() instanceof VarcharType && keptAsText.contains(((IcebergColumnHandle) column).getId())
                ? withoutLists(domain)
                : FloatRanges.restate(domain);
    }

    Domain ofJoinKeys(ColumnHandle column, Domain keys)
    {
        return keepsGaps && !partitioning.contains(((IcebergColumnHandle) column).getId())
                ? FloatRanges.restate(KeyRanges.simplify(keys, KeyRanges.MAX_RANGES_FOR_FILES))
                : ofCondition(column, keys);
    }

    private static Set<Integer> sourceIds(Stream<JsonNode> partitionFields)
    {
        return partitionFields.map(field -> field.get("source-id").asInt()).collect(toImmutableSet());
    }

    /**
     * The same strings as ranges of one. Iceberg can fail on looking a NULL partition value up in a list.
     */
    public static Domain withoutLists(Domain domain)
    {
        if (domain.getValues().getRanges().getRangeCount() < 2) {
            return domain;
        }
        List<Range> ranges = domain.getValues().getRanges().getOrderedRanges().stream()
                .map(range -> range.isSingleValue()
                        ? Range.range(range.getType(), range.getSingleValue(), true, utf8Slice(((Slice) range.getSingleValue()).toStringUtf8() + '\0'), false)
                        : range)
                .collect(toImmutableList());
        return Domain.create(ValueSet.copyOfRanges(domain.getType(), ranges), domain.isNullAllowed());
    }
}
