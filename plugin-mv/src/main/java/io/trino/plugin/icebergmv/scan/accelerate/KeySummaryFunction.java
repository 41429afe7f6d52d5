package io.trino.plugin.icebergmv.scan.accelerate;

import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import io.trino.spi.TrinoException;
import io.trino.spi.block.ArrayBlockBuilder;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.SqlRow;
import io.trino.spi.function.Description;
import io.trino.spi.function.WindowFunction;
import io.trino.spi.function.WindowFunctionSignature;
import io.trino.spi.function.WindowIndex;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

import static io.trino.spi.StandardErrorCode.INVALID_FUNCTION_ARGUMENT;
import static io.trino.spi.type.VarbinaryType.VARBINARY;

/**
 * Takes each row's key as a row, or NULL if it has none, and a number of channels.
 * Gives every row an empty value, and the first row with a key the pieces of a {@link KeySummary} too.
 */
@Description("Internal to the refresh of materialized views")
@WindowFunctionSignature(name = KeySummaryFunction.NAME, typeVariable = "T", returnType = "array(varbinary)", argumentTypes = {"T", "bigint"})
public final class KeySummaryFunction
        implements WindowFunction
{
    public static final String NAME = "$iceberg_mv_key_summary";

    private List<Slice> pieces = List.of();
    private int rowsBeforePieces;

    @Override
    public void reset(WindowIndex rows)
    {
        long channels = rows.isNull(1, 0) ? 0 : rows.getLong(1, 0);
        if (channels < 1 || channels > KeySummary.MAX_CHANNELS) {
            throw new TrinoException(INVALID_FUNCTION_ARGUMENT, "The number of channels must be from 1 to " + KeySummary.MAX_CHANNELS);
        }
        int[] withKeys = IntStream.range(0, rows.size()).filter(row -> !rows.isNull(0, row)).toArray();
        pieces = KeySummary.pack(Arrays.stream(withKeys).mapToLong(row -> fingerprint(rows, row)).toArray(), (int) channels);
        rowsBeforePieces = withKeys.length == 0 ? 0 : withKeys[0];
    }

    private static long fingerprint(WindowIndex rows, int row)
    {
        if (!(rows.getObject(0, row) instanceof SqlRow key)) {
            throw new TrinoException(INVALID_FUNCTION_ARGUMENT, "The key must be a row");
        }
        long hash = 0;
        for (int field = 0; field < key.getFieldCount(); field++) {
            hash = Fingerprints.add(hash, key.getUnderlyingFieldBlock(field), key.getUnderlyingFieldPosition(field));
        }
        return Fingerprints.of(hash);
    }

    @Override
    public void processRow(BlockBuilder output, int peerGroupStart, int peerGroupEnd, int frameStart, int frameEnd)
    {
        List<Slice> given = rowsBeforePieces-- == 0 ? pieces : List.of();
        ((ArrayBlockBuilder) output).buildEntry(elements -> {
            VARBINARY.writeSlice(elements, Slices.EMPTY_SLICE);
            given.forEach(piece -> VARBINARY.writeSlice(elements, piece));
        });
    }
}
