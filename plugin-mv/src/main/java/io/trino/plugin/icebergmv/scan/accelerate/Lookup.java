package io.trino.plugin.icebergmv.scan.accelerate;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

import static com.google.common.base.Suppliers.memoize;
import static io.trino.plugin.iceberg.IcebergMetadataColumn.isMetadataColumnId;
import static io.trino.plugin.iceberg.IcebergUtil.getColumnHandle;
import static java.util.Objects.requireNonNull;

/**
 * What a scan's dynamic filters tell about the keys that its joins look for.
 */
public final class Lookup
{
    private final Schema schema;
    private final Map<IcebergColumnHandle, Domain> ranges;
    private final Optional<Key> key;

    /**
     * The columns that tell the wanted rows apart best.
     */
    record Key(List<IcebergColumnHandle> columns, Supplier<WantedKeys> wanted) {}

    public Lookup(IcebergTableHandle table, TupleDomain<IcebergColumnHandle> filters, TypeManager typeManager)
    {
        Map<IcebergColumnHandle, Domain> domains = filters.getDomains().orElse(Map.of());
        this.schema = SchemaParser.fromJson(table.getTableSchemaJson());
        this.ranges = ImmutableMap.copyOf(Maps.filterValues(domains, KeyRanges::hasDistances));
        this.key = KeySummary.unpack(Maps.filterKeys(domains, KeyChannels::isChannel).values())
                .map(summary -> new Key(summarizedColumns(table, schema, typeManager), () -> summary))
                .or(() -> longestList(domains));
    }

    Schema schema()
    {
        return schema;
    }

    /**
     * The filters that bounds can rule rows out by.
     */
    Map<IcebergColumnHandle, Domain> ranges()
    {
        return ranges;
    }

    Optional<Key> key()
    {
        return key;
    }

    private static List<IcebergColumnHandle> summarizedColumns(IcebergTableHandle table, Schema schema, TypeManager typeManager)
    {
        return KeyChannels.summarizedKey(table).stream().map(id -> getColumnHandle(schema.findField(id), typeManager)).toList();
    }

    private static Optional<Key> longestList(Map<IcebergColumnHandle, Domain> domains)
    {
        return domains.keySet().stream()
                .filter(column -> Fingerprints.supports(column.getType()) && !KeyChannels.isChannel(column) && !isMetadataColumnId(column.getId()))
                .filter(column -> requireNonNull(domains.get(column)).isNullableDiscreteSet())
                .max(Comparator.<IcebergColumnHandle>comparingInt(column -> requireNonNull(domains.get(column)).getValues().getRanges().getRangeCount())
                        .thenComparingInt(IcebergColumnHandle::getId))
                .map(column -> new Key(List.of(column), memoize(() -> WantedKeys.of(requireNonNull(domains.get(column))))));
    }
}
