package io.trino.server.mv.advisor;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.inject.Inject;
import io.trino.Session;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.advisor.Star.Role;
import io.trino.server.mv.workload.Shape.Equality;
import io.trino.server.mv.workload.Term;
import io.trino.spi.Page;
import io.trino.spi.TrinoException;
import io.trino.spi.block.Block;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.type.Type;
import io.trino.type.BlockTypeOperators;
import io.trino.type.BlockTypeOperators.BlockPositionXxHash64;
import it.unimi.dsi.fastutil.ints.IntArrayList;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static com.google.common.collect.MoreCollectors.onlyElement;
import static io.trino.cache.SafeCaches.buildNonEvictableCache;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static io.trino.spi.type.BigintType.BIGINT;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

/**
 * Measures tables by queries, and remembers the results until the tables have changed much.
 * A caller asks only about columns that its user reads in full, so all users can share them.
 */
final class Measurements
{
    static final int SAMPLE_ROWS = 100_000;
    // A join that repeats its rows more often than this is no star
    private static final int MAX_SAMPLE_ROWS = 5 * SAMPLE_ROWS;
    private static final int MAX_BYTES = 128 << 20;
    private static final int MAX_JOINS = 1_000;
    private static final double TOLERATED_GROWTH = 0.1;
    private static final Duration MAX_AGE = Duration.ofDays(1);

    private final OwnQueries queries;
    private final BlockTypeOperators operators;
    private final Cache<Survey, Measured<Sample>> samples = buildNonEvictableCache(CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumWeight(MAX_BYTES)
            .weigher((Survey _, Measured<Sample> sample) -> sample.result().bytes())
            .expireAfterWrite(MAX_AGE));
    private final Cache<String, Measured<Page>> joins = buildNonEvictableCache(CacheBuilder.newBuilder().maximumSize(MAX_JOINS).expireAfterWrite(MAX_AGE));

    /**
     * What holds for each row on the near side of a join.
     */
    record Matches(boolean atLeastOne, boolean atMostOne) {}

    private record Measured<T>(Map<CatalogSchemaTableName, Reply.TableSize> sizes, T result)
    {
        boolean holdsFor(Tables tables, List<CatalogSchemaTableName> names)
        {
            return names.stream().allMatch(name -> isAlike(requireNonNull(sizes.get(name)), tables.size(name)));
        }

        private static boolean isAlike(Reply.TableSize then, Reply.TableSize now)
        {
            return then.uuid().equals(now.uuid())
                    && (then.snapshotId().equals(now.snapshotId()) || Math.abs(now.rows() - then.rows()) < TOLERATED_GROWTH * then.rows());
        }
    }

    @Inject
    Measurements(OwnQueries queries, BlockTypeOperators operators)
    {
        this.queries = queries;
        this.operators = operators;
    }

    /**
     * From any user's survey that serves.
     */
    Optional<Sample> knownSample(Tables tables, Star star, Set<Term> needed)
    {
        return samples.asMap().keySet().stream()
                .filter(survey -> survey.serves(star, needed))
                .flatMap(survey -> Stream.ofNullable(samples.getIfPresent(survey))
                        .filter(known -> known.holdsFor(tables, star.tables()))
                        .map(known -> known.result().withValues(survey.markersFor(star))))
                .findFirst();
    }

    Sample draw(Session session, Tables tables, Survey survey)
    {
        Star star = survey.star();
        double fraction = Math.min(1, SAMPLE_ROWS / (double) Math.max(1, tables.rows(star.fact().table())));
        String sampling = fraction < 1 ? " TABLESAMPLE BERNOULLI (%s)".formatted(fraction * 100) : "";
        UnaryOperator<String> aliases = star.aliases();
        Map<Term, IntArrayList> hashes = Maps.toMap(survey.terms(), _ -> new IntArrayList());
        String columns = Stream.concat(hashes.keySet().stream().map(term -> term.sql(aliases)), Stream.of("true")).collect(joining(", "));

        // The values can be long, so only their hashes are gathered
        AtomicInteger rows = new AtomicInteger();
        queries.stream(session, "SELECT %s\n%s\nLIMIT %s".formatted(columns, star.from(sampling), MAX_SAMPLE_ROWS), (result, page) -> {
            rows.addAndGet(page.getPositionCount());
            int channel = 0;
            for (IntArrayList column : hashes.values()) {
                addHashes(result.types().get(channel), page.getBlock(channel), column);
                channel++;
            }
        });
        if (rows.get() == MAX_SAMPLE_ROWS) {
            throw new TrinoException(NOT_SUPPORTED, "The joins give many rows for each row of the largest table");
        }
        hashes.values().forEach(IntArrayList::trim);
        Sample sample = new Sample(hashes, rows.get(), fraction);
        samples.put(survey, new Measured<>(Maps.toMap(star.tables(), tables::size), sample));
        return sample;
    }

    /**
     * Throws if one of the terms fails on a row that their sample left out.
     */
    void checkAllRows(Session session, Tables tables, Star star, Set<Term> terms)
    {
        UnaryOperator<String> aliases = star.aliases();
        List<String> counts = terms.stream().filter(term -> term.asColumn().isEmpty()).map(term -> "count(" + term.sql(aliases) + ")").sorted().toList();
        if (!counts.isEmpty() && tables.rows(star.fact().table()) > SAMPLE_ROWS) {
            count(session, tables, "SELECT %s\n%s".formatted(String.join(", ", counts), star.from("")), star.tables());
        }
    }

    /**
     * Whether no two rows of the role's table could join to the same row.
     */
    boolean hasUniqueKeys(Session session, Tables tables, Role role)
    {
        List<Term> keys = Lists.transform(role.on(), Equality::right);
        String sql = "SELECT count(*) FROM (SELECT true FROM %s AS t WHERE %s IS NOT NULL GROUP BY %s HAVING count(*) > 1)".formatted(
                Term.quote(role.table()),
                Term.join(" IS NOT NULL AND ", keys).sql(_ -> "t"),
                Term.join(", ", keys).sql(_ -> "t"));
        return BIGINT.getLong(count(session, tables, sql, List.of(role.table())).getBlock(0), 0) == 0;
    }

    /**
     * For a role with one parent. It counts on all rows, since one exception is enough to refute a join.
     */
    Matches matches(Session session, Tables tables, Star star, Role role)
    {
        Role parent = star.find(role.parents().stream().collect(onlyElement())).orElseThrow();
        List<String> keys = IntStream.range(0, role.on().size()).mapToObj(index -> "k" + index).toList();
        String sql = """
                SELECT count_if(far.matches IS NULL), count_if(far.matches > 1)
                FROM (SELECT DISTINCT %1$s FROM %2$s AS t) AS near (%5$s)
                LEFT JOIN (SELECT %3$s, count(*) FROM %4$s AS t GROUP BY %3$s) AS far (%5$s, matches) USING (%5$s)"""
                .formatted(
                        Term.join(", ", Lists.transform(role.on(), Equality::left)).sql(_ -> "t"),
                        Term.quote(parent.table()),
                        Term.join(", ", Lists.transform(role.on(), Equality::right)).sql(_ -> "t"),
                        Term.quote(role.table()),
                        String.join(", ", keys));
        Page counts = count(session, tables, sql, List.of(parent.table(), role.table()));
        return new Matches(BIGINT.getLong(counts.getBlock(0), 0) == 0, BIGINT.getLong(counts.getBlock(1), 0) == 0);
    }

    /**
     * One new row can break a join, which is far less growth than ends a result otherwise.
     */
    void forgetJoinsIfChanged(Tables tables, CatalogSchemaTableName name)
    {
        try {
            OptionalLong present = tables.size(name).snapshotId();
            joins.asMap().values().removeIf(known -> {
                Reply.TableSize then = known.sizes().get(name);
                return then != null && !then.snapshotId().equals(present);
            });
        }
        catch (Rejection _) {
            // It has been dropped, so no design joins it
        }
    }

    private Page count(Session session, Tables tables, String sql, List<CatalogSchemaTableName> names)
    {
        Measured<Page> known = joins.getIfPresent(sql);
        if (known == null || !known.holdsFor(tables, names)) {
            known = new Measured<>(Maps.toMap(names, tables::size), queries.run(session, sql).pages().getFirst());
            joins.put(sql, known);
        }
        return known.result();
    }

    private void addHashes(Type type, Block block, IntArrayList hashes)
    {
        // A sketch cannot be hashed, and is never a key
        BlockPositionXxHash64 hash = type.isComparable() ? operators.getXxHash64Operator(type) : (_, _) -> 1;
        for (int position = 0; position < block.getPositionCount(); position++) {
            hashes.add(block.isNull(position) ? Sample.NULL_HASH : Long.hashCode(hash.xxHash64(block, position)));
        }
    }
}
