package io.trino.plugin.icebergmv.catalog;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.util.concurrent.Uninterruptibles;
import io.trino.plugin.icebergmv.view.Damage;
import org.apache.iceberg.TableMetadata;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;

import static io.trino.cache.SafeCaches.buildNonEvictableCache;

/**
 * The damage that this coordinator has found. A mark holds here even if it cannot be committed, and goes with the next commit to its view.
 */
public final class DamageMarks
{
    private static final int MAX_MARKS = 10_000;
    private static final Duration MAX_WAIT = Duration.ofSeconds(10);

    private final Cache<Rows, String> causes = buildNonEvictableCache(CacheBuilder.newBuilder().maximumSize(MAX_MARKS));
    private final Map<CountDownLatch, Set<String>> inquiries = new ConcurrentHashMap<>();

    private record Rows(String tableUuid, String property)
    {
        static Rows of(TableMetadata table)
        {
            return new Rows(table.uuid(), Damage.propertyOf(table));
        }
    }

    void put(TableMetadata table, String cause)
    {
        causes.put(Rows.of(table), cause);
    }

    /**
     * Runs what may mark these tables. The failure of a second task can answer the client meanwhile, and its next query must wait.
     */
    void inquire(Set<String> tableUuids, Runnable inquiry)
    {
        CountDownLatch over = new CountDownLatch(1);
        inquiries.put(over, tableUuids);
        try {
            inquiry.run();
        }
        finally {
            inquiries.remove(over);
            over.countDown();
        }
    }

    boolean isMarkedAfterInquiries(TableMetadata table)
    {
        inquiries.forEach((over, tableUuids) -> {
            if (tableUuids.contains(table.uuid())) {
                var _ = Uninterruptibles.awaitUninterruptibly(over, MAX_WAIT);
            }
        });
        return causes.getIfPresent(Rows.of(table)) != null;
    }

    /**
     * The same version of the table, as if it had been committed with its mark.
     */
    TableMetadata showIn(TableMetadata table)
    {
        return marking(table)
                .map(marked -> marked.discardChanges().withMetadataLocation(table.metadataFileLocation()).build())
                .orElse(table);
    }

    TableMetadata addTo(TableMetadata table)
    {
        return marking(table).map(TableMetadata.Builder::build).orElse(table);
    }

    private Optional<TableMetadata.Builder> marking(TableMetadata table)
    {
        return Optional.ofNullable(causes.getIfPresent(Rows.of(table)))
                .filter(_ -> Damage.causeIn(table).isEmpty())
                .map(cause -> TableMetadata.buildFrom(table).setProperties(Map.of(Damage.propertyOf(table), cause)));
    }
}
