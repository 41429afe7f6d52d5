package io.trino.plugin.icebergmv.catalog.lakeformation;

import com.google.common.cache.Cache;
import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.UncheckedExecutionException;
import com.google.inject.Inject;
import io.trino.cache.EvictableCacheBuilder;
import io.trino.spi.TrinoException;
import software.amazon.awssdk.services.lakeformation.model.GetTemporaryGlueTableCredentialsResponse;

import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

import static com.google.common.base.Throwables.throwIfUnchecked;
import static io.trino.cache.CacheUtils.uncheckedCacheGet;
import static io.trino.filesystem.s3.S3FileSystemConstants.EXTRA_CREDENTIALS_ACCESS_KEY_PROPERTY;
import static io.trino.filesystem.s3.S3FileSystemConstants.EXTRA_CREDENTIALS_SECRET_KEY_PROPERTY;
import static io.trino.filesystem.s3.S3FileSystemConstants.EXTRA_CREDENTIALS_SESSION_TOKEN_PROPERTY;
import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;
import static java.util.Objects.requireNonNull;

/**
 * This node's credentials for each registered table.
 */
final class VendedCredentials
{
    private static final int MAX_TABLES = 10_000;

    private final LakeFormation lakeFormation;
    private final Cache<RegisteredTable, Lease> leases = EvictableCacheBuilder.newBuilder().maximumSize(MAX_TABLES).build();
    // The time limit is for background work, which has one query id for ever
    private final Cache<Check, Optional<String>> checks = EvictableCacheBuilder.newBuilder()
            .maximumSize(MAX_TABLES)
            .expireAfterWrite(Duration.ofMinutes(1))
            .build();

    @Inject
    VendedCredentials(LakeFormation lakeFormation)
    {
        this.lakeFormation = lakeFormation;
    }

    /**
     * A new filter or a revoked grant holds from the next query on, though the credentials last longer.
     * They are fetched now, because a drop deletes the files after the entry, when it is too late to ask.
     *
     * @return false if the table is gone or no longer registered
     */
    boolean authorize(String queryId, RegisteredTable table)
    {
        Optional<String> arn = get(checks, new Check(queryId, table), () -> lakeFormation.checkUnfiltered(table));
        arn.ifPresent(found -> lease(table, () -> found));
        return arn.isPresent();
    }

    /**
     * @return false if new credentials are needed, and the table is gone or no longer registered
     */
    boolean canProvide(RegisteredTable table)
    {
        Lease known = leases.getIfPresent(table);
        return (known != null && !known.isDue()) || lakeFormation.checkUnfiltered(table).map(arn -> lease(table, () -> arn)).isPresent();
    }

    /**
     * As the extra credentials that Trino's S3 file system takes.
     */
    Map<String, String> of(RegisteredTable table)
    {
        return lease(table, () -> lakeFormation.checkUnfiltered(table)
                .orElseThrow(() -> new TrinoException(
                        TRANSACTION_CONFLICT,
                        "Table %s was dropped, renamed or deregistered from Lake Formation during the query".formatted(table))))
                .credentials();
    }

    private Lease lease(RegisteredTable table, Supplier<String> arn)
    {
        Lease known = leases.getIfPresent(table);
        if (known != null && known.isDue()) {
            leases.invalidate(table);
        }
        return get(leases, table, () -> {
            GetTemporaryGlueTableCredentialsResponse vended = lakeFormation.vend(table, arn.get());
            Instant now = Instant.now();
            // An open file keeps the credentials that it was opened with, so half of their life is left for that
            return new Lease(
                    Map.of(
                            EXTRA_CREDENTIALS_ACCESS_KEY_PROPERTY, vended.accessKeyId(),
                            EXTRA_CREDENTIALS_SECRET_KEY_PROPERTY, vended.secretAccessKey(),
                            EXTRA_CREDENTIALS_SESSION_TOKEN_PROPERTY, vended.sessionToken()),
                    Comparators.min(now.plus(Duration.between(now, vended.expiration()).dividedBy(2)), vended.expiration().minus(Duration.ofMinutes(5))));
        });
    }

    private static <K, V> V get(Cache<K, V> cache, K key, Supplier<V> loader)
    {
        try {
            return uncheckedCacheGet(cache, key, loader);
        }
        catch (UncheckedExecutionException e) {
            throwIfUnchecked(requireNonNull(e.getCause()));
            throw e;
        }
    }

    private record Lease(Map<String, String> credentials, Instant renewAt)
    {
        boolean isDue()
        {
            return Instant.now().isAfter(renewAt);
        }
    }

    private record Check(String queryId, RegisteredTable table) {}
}
