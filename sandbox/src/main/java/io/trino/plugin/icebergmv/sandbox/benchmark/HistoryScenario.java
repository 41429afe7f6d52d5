package io.trino.plugin.icebergmv.sandbox.benchmark;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.sandbox.SqlClient;
import io.trino.plugin.icebergmv.sandbox.benchmark.Dataset.Table;

import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

import static java.lang.Math.ceilDiv;
import static java.lang.Math.min;

/**
 * A source of many files, one to a partition, that gains many snapshots of one small file each between two refreshes.
 */
record HistoryScenario(Scale scale, int files, int snapshots)
        implements Mutation
{
    // Trino's limit for one writer
    private static final int PARTITIONS_PER_INSERT = 100;

    private static final List<View> VIEWS = List.of(
            new View("event_totals", "SELECT kind, count(*) AS events, sum(amount) AS amount FROM events GROUP BY kind"),
            new View("event_rows", "SELECT * FROM events WHERE kind < 10"));

    static Scenario at(Scale scale, int files, int snapshots)
    {
        List<String> load = ImmutableList.<String>builder()
                .add("CREATE TABLE events (batch bigint, kind bigint, amount bigint) WITH (partitioning = ARRAY['batch'])")
                .addAll(inserts(0, files, scale.times(500)))
                .build();
        Dataset dataset = new Dataset("files_" + files, scale, List.of(new Table("events", load)));
        return new Scenario("%,d files".formatted(files), dataset, VIEWS, new HistoryScenario(scale, files, snapshots));
    }

    @Override
    public String description()
    {
        return "%,d snapshots that each add a file".formatted(snapshots);
    }

    @Override
    public Set<String> tablesLosingRows()
    {
        return Set.of();
    }

    @Override
    public void apply(Sources sources, int round, Runnable refreshViews)
    {
        SqlClient client = sources.client();
        int filesBefore = files + round * snapshots;
        long snapshotsBefore = count(client, "history");
        SmallCommits.replay(sources, "events", () -> inserts(filesBefore, snapshots, ceilDiv(scale.times(500), 100)).forEach(client::run));
        Fingerprint.checkEqual("the count of files", count(client, "files"), (long) filesBefore + snapshots);
        Fingerprint.checkEqual("the count of snapshots", count(client, "history"), snapshotsBefore + snapshots);
    }

    private static List<String> inserts(int firstBatch, int batches, long rowsPerBatch)
    {
        int end = firstBatch + batches;
        return IntStream.iterate(firstBatch, batch -> batch < end, batch -> batch + PARTITIONS_PER_INSERT)
                .mapToObj(batch -> "INSERT INTO events SELECT n / %s, n * 31 %% 100, n * 7919 %% 10007 FROM TABLE(sequence(%s, %s)) t(n)"
                        .formatted(rowsPerBatch, batch * rowsPerBatch, min(batch + PARTITIONS_PER_INSERT, end) * rowsPerBatch - 1))
                .toList();
    }

    private static long count(SqlClient client, String metadataTable)
    {
        return client.run("SELECT count(*) FROM \"events$%s\"".formatted(metadataTable)).onlyNumber();
    }
}
