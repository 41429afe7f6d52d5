package io.trino.plugin.icebergmv.refresh.write;

import io.trino.plugin.icebergmv.proof.Counted;
import io.trino.plugin.icebergmv.proof.PendingProof;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.type.ArrayType;

import java.util.HashMap;
import java.util.Map;

import static io.trino.plugin.icebergmv.incremental.RowAction.DELETE;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.TinyintType.TINYINT;

/**
 * Takes from a refresh's rows what its {@link PendingProof} waits for.
 */
final class ProofCounter
{
    private static final ArrayType PAIRS = new ArrayType(BIGINT);

    private final PendingProof.Channels channels;
    private final Map<Integer, Long> tallies = new HashMap<>();
    private long joinedRows;

    ProofCounter(PendingProof.Channels channels)
    {
        this.channels = channels;
    }

    void add(Page page, Block actions)
    {
        channels.tallies().ifPresent(channel -> addTallies(page.getBlock(channel)));
        addGroups(page, actions);
    }

    Counted counted()
    {
        return new Counted(Map.copyOf(tallies), joinedRows);
    }

    private void addTallies(Block arrays)
    {
        int positions = channels.talliesOnEachRow() ? Math.min(1, arrays.getPositionCount()) : arrays.getPositionCount();
        for (int position = 0; position < positions; position++) {
            if (!arrays.isNull(position)) {
                Block pairs = PAIRS.getObject(arrays, position);
                for (int index = 0; index < pairs.getPositionCount(); index += 2) {
                    tallies.put(Math.toIntExact(BIGINT.getLong(pairs, index)), BIGINT.getLong(pairs, index + 1));
                }
            }
        }
    }

    // The rows of other stores have NULL there
    private void addGroups(Page page, Block actions)
    {
        channels.groupRows().ifPresent(channel -> {
            Block rows = page.getBlock(channel);
            for (int position = 0; position < page.getPositionCount(); position++) {
                if (!rows.isNull(position)) {
                    joinedRows += (TINYINT.getByte(actions, position) == DELETE.ordinal() ? -1 : 1) * BIGINT.getLong(rows, position);
                }
            }
        });
    }
}
