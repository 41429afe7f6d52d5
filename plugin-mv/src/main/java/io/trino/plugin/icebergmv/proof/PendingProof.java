package io.trino.plugin.icebergmv.proof;

import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.incremental.Program;
import io.trino.plugin.icebergmv.proof.Counter.Measure;
import io.trino.plugin.icebergmv.view.JoinProof;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;

/**
 * A proof that lacks only what the refresh's query will count.
 */
public final class PendingProof
{
    private final Program program;
    private final Channels channels;
    private final List<JoinProof.Join> joins;
    private final Map<Counter, Long> start;
    private final List<Optional<Counter>> counters;
    private final long wholeRows;

    /**
     * Among the program's values.
     *
     * @param talliesOnEachRow whether every row that the view gets has all tallies, and so none arrives if it gets no row
     * @param groupRows has the number of joined rows in each group. If it is absent, each stored row is a joined row
     */
    public record Channels(OptionalInt tallies, boolean talliesOnEachRow, OptionalInt groupRows)
    {
        static final Channels NONE = new Channels(OptionalInt.empty(), false, OptionalInt.empty());
    }

    /**
     * @param joins without their counts
     * @param start for each counter that will be known, the value that the query adds to
     */
    PendingProof(Program program, Channels channels, List<JoinProof.Join> joins, Map<Counter, Long> start, List<Optional<Counter>> counters, long wholeRows)
    {
        this.program = program;
        this.channels = channels;
        this.joins = joins;
        this.start = ImmutableMap.copyOf(start);
        this.counters = counters;
        this.wholeRows = wholeRows;
    }

    static PendingProof uncounted(Program program, List<JoinProof.Join> joins)
    {
        return new PendingProof(program, Channels.NONE, joins, Map.of(), List.of(), 0);
    }

    /**
     * The refresh's own, with the counting added.
     */
    public Program program()
    {
        return program;
    }

    public Channels channels()
    {
        return channels;
    }

    /**
     * At most how many rows the counting reads of tables that no change narrows.
     */
    public long wholeRows()
    {
        return wholeRows;
    }

    /**
     * @param rowCount the visible rows that the view has after the refresh
     */
    public JoinProof complete(Counted counted, long rowCount)
    {
        Map<Counter, Long> counts = new HashMap<>();
        if (!channels.talliesOnEachRow() || rowCount > 0) {
            counts.putAll(start);
            counted.tallies().forEach((number, total) -> counters.get(number).ifPresent(counter -> counts.merge(counter, total, Long::sum)));
        }
        long joinedRows = counts.containsKey(Counter.JOINED_ROWS) ? counts.get(Counter.JOINED_ROWS) + counted.joinedRows() : rowCount;
        return new JoinProof(
                joins.stream()
                        .map(join -> new JoinProof.Join(
                                join.key(),
                                join.role(),
                                join.asked(),
                                find(counts, Measure.DUPLICATE_KEYS, join),
                                find(counts, Measure.UNMATCHED_ROWS, join),
                                find(counts, Measure.REPEATED_ROWS, join)))
                        .toList(),
                Optional.ofNullable(counts.get(Counter.FACT_ROWS)).map(factRows -> new JoinProof.Totals(factRows, joinedRows)));
    }

    private static OptionalLong find(Map<Counter, Long> counts, Measure measure, JoinProof.Join join)
    {
        Long count = counts.get(Counter.of(measure, join.key()));
        return count == null ? OptionalLong.empty() : OptionalLong.of(count);
    }
}
