package io.trino.plugin.icebergmv.refresh;

import com.google.common.collect.ImmutableSortedMultiset;
import com.google.common.collect.Multiset;
import io.trino.plugin.icebergmv.testing.GlueLake;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.aws.GlueFault;
import io.trino.plugin.icebergmv.testing.aws.Injection;
import io.trino.plugin.icebergmv.testing.aws.S3StandIn;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;

import static com.google.common.util.concurrent.Uninterruptibles.awaitUninterruptibly;
import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.testing.GlueLake.GLUE;
import static io.trino.plugin.icebergmv.testing.GlueLake.S3;
import static io.trino.plugin.icebergmv.testing.aws.GlueCall.callTo;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * How many calls a refresh makes to Glue and S3, and which of them overlap.
 */
final class TestRoundTrips
{
    private static final String REFRESH = "REFRESH MATERIALIZED VIEW joined";
    private static final String QUERY = "SELECT a.k, count(*) AS matches FROM a JOIN b ON a.k = b.k JOIN c ON a.k = c.k GROUP BY a.k HAVING count(*) > 1";

    @RegisterExtension
    final GlueLake fixture = new GlueLake();

    private final Lake lake = fixture.lake();
    private final String root = "s3://round-trips/" + lake.schema();

    @BeforeEach
    void createView()
    {
        for (String table : List.of("a", "b", "c")) {
            lake.run("CREATE TABLE %1$s WITH (location = '%2$s/%1$s') AS SELECT k FROM (VALUES 1, 1, 2, 3) t(k)".formatted(table, root));
        }
        lake.run("CREATE MATERIALIZED VIEW joined WITH (location = '%s/joined') AS %s".formatted(root, QUERY), REFRESH);
        changeSources();
        lake.run(REFRESH);
    }

    @Test
    void testIndependentCallsOverlap()
    {
        changeSources();
        Meeting sources = new Meeting(3);
        Meeting sourceManifests = new Meeting(3);
        Meeting dataFiles = new Meeting(2);
        Meeting manifests = new Meeting(3);
        try (Injection _ = GLUE.inject(callTo("GetTable").and(call -> call.tableName().length() == 1), 3, GlueFault.before(sources::attend));
                var _ = hold("GET", ".*/[ab]/metadata/.*-m\\d+\\.avro", sourceManifests);
                var _ = hold("PUT", ".*\\.parquet", dataFiles);
                var _ = hold("PUT", ".*\\.avro", manifests)) {
            lake.view("joined", QUERY).refresh(GROUP_AGGREGATE);
        }
        assertThat(List.of(sources, sourceManifests, dataFiles, manifests)).extracting(Meeting::tookPlace).containsExactly(true, true, true, true);
    }

    @Test
    void testCallCounts()
    {
        changeSources();
        assertThat(callsOfRefresh()).hasToString(
                "[DELETE parquet, GET avro x 8, GET json x 3, GET parquet x 4, GetTable x 6, HEAD avro x 2, HEAD json x 3, "
                        + "PUT avro x 3, PUT json, PUT parquet x 2, UpdateTable]");
        lake.run(REFRESH);
        assertThat(callsOfRefresh()).hasToString("[GET json, GetTable x 5, HEAD avro x 6, HEAD json, PUT json, UpdateTable]");
    }

    @Test
    void testFailedUploadCommitsNothingAndLeavesNothing()
    {
        changeSources();
        List<String> before = files();
        try (var _ = S3.fail(requests("PUT", ".*/snap-.*"))) {
            lake.assertFails(REFRESH).hasMessageContaining("snap-");
        }
        assertThat(files()).isEqualTo(before);
        lake.view("joined", QUERY).refresh(GROUP_AGGREGATE);
    }

    private List<String> files()
    {
        return S3.objects(root + "/joined").stream().filter(path -> !path.endsWith(".json")).toList();
    }

    private void changeSources()
    {
        lake.run("INSERT INTO a VALUES 1", "INSERT INTO a VALUES 4", "INSERT INTO b VALUES 2, 5");
    }

    private Multiset<String> callsOfRefresh()
    {
        int earlier = S3.requests(root).size();
        ImmutableSortedMultiset.Builder<String> calls = ImmutableSortedMultiset.naturalOrder();
        calls.addAll(GLUE.callsDuring(() -> lake.run(REFRESH)));
        S3.requests(root).stream().skip(earlier).forEach(request -> calls.add(request.operation() + " " + request.path().replaceAll(".*\\.", "")));
        return calls.build();
    }

    private S3StandIn.Outage hold(String operation, String path, Meeting meeting)
    {
        return S3.refuse(requests(operation, path).and(_ -> {
            meeting.attend();
            return false;
        }));
    }

    private static Predicate<S3StandIn.Request> requests(String operation, String path)
    {
        return request -> request.operation().equals(operation) && request.path().matches(path);
    }

    /**
     * Holds calls until this many are under way at once.
     */
    private static final class Meeting
    {
        private final CountDownLatch missing;
        private final AtomicBoolean waitedInVain = new AtomicBoolean();

        Meeting(int calls)
        {
            missing = new CountDownLatch(calls);
        }

        void attend()
        {
            missing.countDown();
            if (!waitedInVain.get() && !awaitUninterruptibly(missing, Duration.ofSeconds(10))) {
                waitedInVain.set(true);
            }
        }

        boolean tookPlace()
        {
            return missing.getCount() == 0 && !waitedInVain.get();
        }
    }
}
