package io.trino.server.mv.advisor;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import com.google.common.collect.Streams;
import com.google.inject.Inject;
import io.trino.Session;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.server.mv.advisor.Star.Role;
import io.trino.server.mv.workload.Shape.Equality;
import io.trino.server.mv.workload.Term;
import io.trino.spi.Page;
import io.trino.spi.TrinoException;
import io.trino.spi.block.Block;
import io.trino.type.BlockTypeOperators;
import io.trino.type.BlockTypeOperators.BlockPositionXxHash64;
import it.unimi.dsi.fastutil.ints.IntArrayList;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static com.google.common.collect.MoreCollectors.onlyElement;
import static io.trino.cache.SafeCaches.buildNonEvictableCache;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static io.trino.spi.type.BigintType.BIGINT;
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
    private static final int MAX_BYTES = 64 << 20;
    private static final int MAX_JOINS = 1_000;
    private static final double TOLERATED_GROWTH = 0.1;
    private static final Duration MAX_AGE = Duration.ofDays(1);

    private final OwnQueries queries;
    private final BlockTypeOperators operators;
    private final Cache<Star, Measured<Sample>> samples = buildNonEvictableCache(CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumWeight(MAX_BYTES)
            .weigher((Star _, Measured<Sample> sample) -> sample.result().bytes())
            .expireAfterWrite(MAX_AGE));
    private final Cache<String, Measured<Matches>> joins = buildNonEvictableCache(CacheBuilder.newBuilder().maximumSize(MAX_JOINS).expireAfterWrite(MAX_AGE));

    /**
     * What holds for each row on the near side of a join.
     */
    record Matches(boolean atLeastOne, boolean atMostOne) {}

    private record Measured<T>(List<Reply.TableSize> tables, T result)
    {
        boolean holdsFor(List<Reply.TableSize> now)
        {
            return Streams.zip(tables.stream(), now.stream(), Measured::isAlike).allMatch(alike -> alike);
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
     * @param likely more terms to take along, if the tables must be read
     */
    Sample sample(Session session, Tables tables, Star star, Set<Term> needed, Set<Term> likely)
    {
        List<Reply.TableSize> sizes = star.tables().stream().map(tables::size).toList();
        Measured<Sample> known = samples.getIfPresent(star);
        if (known != null && known.holdsFor(sizes) && known.result().hashes().keySet().containsAll(needed)) {
            return known.result();
        }
        double fraction = Math.min(1, SAMPLE_ROWS / (double) Math.max(1, sizes.getFirst().rows()));
        Sample sample;
        try {
            sample = draw(session, star, List.copyOf(Sets.union(needed, likely)), fraction);
        }
        catch (TrinoException e) {
            // The fault may be in a term of another view
            if (e instanceof OwnQueries.AbortedException || needed.containsAll(likely)) {
                throw e;
            }
            sample = draw(session, star, List.copyOf(needed), fraction);
        }
        samples.put(star, new Measured<>(sizes, sample));
        return sample;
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
        List<Reply.TableSize> sizes = List.of(tables.size(parent.table()), tables.size(role.table()));
        Measured<Matches> known = joins.getIfPresent(sql);
        if (known == null || !known.holdsFor(sizes)) {
            Page counts = queries.run(session, sql).pages().getFirst();
            known = new Measured<>(sizes, new Matches(BIGINT.getLong(counts.getBlock(0), 0) == 0, BIGINT.getLong(counts.getBlock(1), 0) == 0));
            joins.put(sql, known);
        }
        return known.result();
    }

    private Sample draw(Session session, Star star, List<Term> terms, double fraction)
    {
        UnaryOperator<String> aliases = star.aliases();
        String sampling = fraction < 1 ? " TABLESAMPLE BERNOULLI (%s)".formatted(fraction * 100) : "";
        String columns = Stream.concat(terms.stream().map(term -> term.sql(aliases)), Stream.of("true")).collect(joining(", "));
        OwnQueries.Result result = queries.run(session, "SELECT %s\n%s\nLIMIT %s".formatted(columns, star.from(sampling), MAX_SAMPLE_ROWS));
        int rows = result.pages().stream().mapToInt(Page::getPositionCount).sum();
        if (rows == MAX_SAMPLE_ROWS) {
            throw new TrinoException(NOT_SUPPORTED, "The joins give many rows for each row of the largest table");
        }
        Map<Term, IntArrayList> hashes = new HashMap<>();
        for (int channel = 0; channel < terms.size(); channel++) {
            IntArrayList column = new IntArrayList(rows);
            for (Page page : result.pages()) {
                BlockPositionXxHash64 hash = operators.getXxHash64Operator(result.types().get(channel));
                Block block = page.getBlock(channel);
                for (int position = 0; position < page.getPositionCount(); position++) {
                    column.add(block.isNull(position) ? 0 : Long.hashCode(hash.xxHash64(block, position)));
                }
            }
            hashes.put(terms.get(channel), column);
        }
        return new Sample(hashes, rows, fraction);
    }
}
