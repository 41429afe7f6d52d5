package io.trino.plugin.icebergmv.refresh.plan;

import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.incremental.Maintenance;
import io.trino.plugin.icebergmv.incremental.Recomputed;
import io.trino.plugin.icebergmv.maintain.Increment;
import io.trino.plugin.icebergmv.maintain.PinnedInputs;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans.Size;

import java.util.ArrayList;
import java.util.List;
import java.util.Map.Entry;
import java.util.Optional;

import static io.trino.plugin.icebergmv.common.reason.ReasonCode.RUNNERS_UP_RAN_OUT;

/**
 * An update goes back to the sources where deletes have used up the runners-up. Only the rows that it has read tell whether that recomputed the view.
 *
 * @param otherRows the most that it reads of changes and of stores
 */
public record Rereading(long sourceRows, long otherRows)
{
    // A lookup in a smaller table reads all of it in any case
    private static final long TELLING_ROWS = 10_000;

    static Optional<Rereading> of(Increment increment)
    {
        Maintenance.Update update = increment.update();
        if (update.recomputed() != Recomputed.RARE_GROUPS || !update.reads().wholeTables().isEmpty()) {
            return Optional.empty();
        }
        PinnedInputs inputs = increment.inputs();
        List<Size> sources = new ArrayList<>();
        long otherRows = 0;
        for (Entry<String, Integer> scan : update.reads().scans().entrySet()) {
            Size size = inputs.sizeOf(scan.getKey());
            if (size.kind() == Size.Kind.SOURCE) {
                sources.add(size);
            }
            else {
                otherRows += scan.getValue() * size.rows();
            }
        }
        // The lookups of a join could account for what was read
        boolean joins = sources.size() != 1 || increment.rules().scannedColumns().size() > 1;
        return joins || sources.getFirst().rows() < TELLING_ROWS ? Optional.empty() : Optional.of(new Rereading(sources.getFirst().rows(), otherRows));
    }

    Optional<Reason> shownBy(long rowsRead)
    {
        if (2 * (rowsRead - otherRows) < sourceRows) {
            return Optional.empty();
        }
        return Optional.of(RUNNERS_UP_RAN_OUT.because(
                "Deletes used up the stored runners-up, so the refresh read most of the %s source rows again",
                sourceRows));
    }
}
