package io.trino.plugin.icebergmv.function;

import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;

import java.nio.ByteBuffer;

/**
 * Values of one type as bytes, of which none is the start of another.
 */
interface Encoding
{
    /**
     * The value must not be NULL.
     */
    void write(Block block, int position, Bytes out);

    void read(ByteBuffer in, BlockBuilder out);

    /**
     * For a type whose values all take eight bytes.
     */
    interface HeadOnly
            extends Encoding
    {
        long head(Block block, int position);

        @Override
        default void write(Block block, int position, Bytes out)
        {
            out.writeLong(head(block, position));
        }
    }
}
