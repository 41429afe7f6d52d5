package io.trino.plugin.icebergmv.view;

import io.trino.spi.block.ArrayBlockBuilder;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.MapBlockBuilder;
import io.trino.spi.block.RowBlockBuilder;
import io.trino.spi.block.SqlMap;
import io.trino.spi.block.SqlRow;
import io.trino.spi.type.MapType;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.function.Function;

import static io.trino.spi.type.TypeUtils.readNativeValue;
import static io.trino.spi.type.TypeUtils.writeNativeValue;

/**
 * Turns blocks of one type into blocks of another.
 *
 * @param keepsBlocks whether a block of the one type is already a block of the other
 */
public record BlockConverter(Type from, Type to, boolean keepsBlocks, ValueWriter writer)
{
    static BlockConverter none(Type from, Type to)
    {
        return new BlockConverter(
                from,
                to,
                true,
                (block, position, output) -> output.append(block.getUnderlyingValueBlock(), block.getUnderlyingValuePosition(position)));
    }

    static BlockConverter ofValues(Type from, Type to, Function<Object, Object> function)
    {
        return new BlockConverter(
                from,
                to,
                false,
                (block, position, output) -> writeNativeValue(to, output, function.apply(readNativeValue(from, block, position))));
    }

    /**
     * Of an array's element, a map's key and value, or a row's fields.
     */
    static BlockConverter ofParts(Type from, Type to, List<BlockConverter> parts)
    {
        // A map's block knows its type
        if (parts.stream().allMatch(BlockConverter::keepsBlocks) && (!(from instanceof MapType) || from.equals(to))) {
            return none(from, to);
        }
        return new BlockConverter(from, to, false, (block, position, output) -> {
            switch (from.getObject(block, position)) {
                case SqlMap map -> ((MapBlockBuilder) output).buildEntry((keys, values) -> {
                    for (int index = map.getRawOffset(); index < map.getRawOffset() + map.getSize(); index++) {
                        parts.getFirst().write(map.getRawKeyBlock(), index, keys);
                        parts.getLast().write(map.getRawValueBlock(), index, values);
                    }
                });
                case SqlRow row -> ((RowBlockBuilder) output).buildEntry(fields -> {
                    for (int index = 0; index < parts.size(); index++) {
                        parts.get(index).write(row.getRawFieldBlock(index), row.getRawIndex(), fields.get(index));
                    }
                });
                case Block array -> ((ArrayBlockBuilder) output).buildEntry(elements -> {
                    for (int index = 0; index < array.getPositionCount(); index++) {
                        parts.getFirst().write(array, index, elements);
                    }
                });
                default -> throw new IllegalArgumentException("Not a nested type: " + from);
            }
        });
    }

    public Block apply(Block block)
    {
        if (keepsBlocks) {
            return block;
        }
        BlockBuilder output = to.createBlockBuilder(null, block.getPositionCount());
        for (int position = 0; position < block.getPositionCount(); position++) {
            write(block, position, output);
        }
        return output.build();
    }

    public void write(Block block, int position, BlockBuilder output)
    {
        if (block.isNull(position)) {
            output.appendNull();
        }
        else {
            writer.write(block, position, output);
        }
    }

    public interface ValueWriter
    {
        void write(Block block, int position, BlockBuilder output);
    }
}
