package io.trino.plugin.icebergmv.refresh.plan;

import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.incremental.Maintenance;
import io.trino.plugin.icebergmv.incremental.Recomputed;
import io.trino.plugin.icebergmv.maintain.Increment;
import io.trino.plugin.icebergmv.maintain.PinnedInputs;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans.Size;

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
    // A larger change joins so many rows that those could account for what was read
    private static final double MAX_JOINED_SHARE = 0.05;

    static Optional<Rereading> of(Increment increment)
    {
        Maintenance.Update update = increment.update();
        if (update.recomputed() != Recomputed.RARE_GROUPS || !update.reads().wholeTables().isEmpty()) {
            return Optional.empty();
        }
        PinnedInputs inputs = increment.inputs();
        long otherRows = 0;
        double changedShare = 0;
        for (Entry<String, Integer> scan : update.reads().scans().entrySet()) {
            Size size = inputs.sizeOf(scan.getKey());
            otherRows += size.kind() == Size.Kind.SOURCE ? 0 : scan.getValue() * size.rows();
            changedShare = Math.max(changedShare, size.kind() == Size.Kind.CHANGE ? size.share() : 0);
        }
        long sourceRows = increment.rules().scannedColumns().keySet().stream().mapToLong(inputs::rows).sum();
        boolean joins = increment.rules().scannedColumns().size() > 1;
        return sourceRows < TELLING_ROWS || (joins && changedShare > MAX_JOINED_SHARE) ? Optional.empty() : Optional.of(new Rereading(sourceRows, otherRows));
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
