package io.trino.plugin.icebergmv.refresh.plan;

import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.incremental.Maintenance;
import io.trino.plugin.icebergmv.maintain.Increment;
import io.trino.plugin.icebergmv.maintain.PinnedInputs;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans.Size;

import java.util.Map.Entry;
import java.util.Optional;

import static io.trino.plugin.icebergmv.common.reason.ReasonCode.RUNNERS_UP_RAN_OUT;

/**
 * An update goes back to the sources where deletes have used up the runners-up. Only the rows that it has read tell whether that recomputed the view.
 *
 * @param otherRows the most that it reads of changes and of stores, and what it reads whole in any case
 */
public record Rereading(long sourceRows, long otherRows)
{
    // A lookup in smaller tables reads all of them in any case
    private static final long TELLING_ROWS = 10_000;

    static Rereading of(Increment increment)
    {
        PinnedInputs inputs = increment.inputs();
        Maintenance.Reads reads = increment.update().reads();
        long otherRows = reads.wholeTables().stream().mapToLong(inputs::rows).sum();
        for (Entry<String, Integer> scan : reads.scans().entrySet()) {
            Size size = inputs.sizeOf(scan.getKey());
            if (size.kind() != Size.Kind.SOURCE) {
                otherRows += scan.getValue() * size.rows();
            }
        }
        return new Rereading(increment.rules().scannedColumns().keySet().stream().mapToLong(inputs::rows).sum(), otherRows);
    }

    Optional<Reason> shownBy(long rowsRead)
    {
        if (sourceRows < TELLING_ROWS || 2 * (rowsRead - otherRows) < sourceRows) {
            return Optional.empty();
        }
        return Optional.of(RUNNERS_UP_RAN_OUT.because(
                "Deletes used up the stored runners-up, so the refresh read most of the %s source rows again",
                sourceRows));
    }
}
