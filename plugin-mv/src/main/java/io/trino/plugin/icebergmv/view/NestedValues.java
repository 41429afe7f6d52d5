package io.trino.plugin.icebergmv.view;

import io.trino.spi.block.Block;
import io.trino.spi.block.SqlMap;
import io.trino.spi.block.SqlRow;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.MapType;
import io.trino.spi.type.RowType;
import io.trino.spi.type.Type;

import java.util.stream.IntStream;

/**
 * Searches a type or a value, and everything nested in it.
 */
public final class NestedValues
{
    private NestedValues() {}

    public static boolean anyMatch(Type type, Block block, int position, ValueTest test)
    {
        if (block.isNull(position)) {
            return false;
        }
        return test.test(type, block, position) || switch (type) {
            case ArrayType array -> {
                Block elements = array.getObject(block, position);
                yield IntStream.range(0, elements.getPositionCount()).anyMatch(index -> anyMatch(array.getElementType(), elements, index, test));
            }
            case MapType map -> {
                SqlMap entries = map.getObject(block, position);
                yield IntStream.range(entries.getRawOffset(), entries.getRawOffset() + entries.getSize()).anyMatch(index ->
                        anyMatch(map.getKeyType(), entries.getRawKeyBlock(), index, test) ||
                                anyMatch(map.getValueType(), entries.getRawValueBlock(), index, test));
            }
            case RowType row -> {
                SqlRow fields = row.getObject(block, position);
                yield IntStream.range(0, fields.getFieldCount()).anyMatch(index ->
                        anyMatch(row.getFields().get(index).getType(), fields.getRawFieldBlock(index), fields.getRawIndex(), test));
            }
            default -> false;
        };
    }

    public interface ValueTest
    {
        /**
         * Of a value that is not NULL.
         */
        boolean test(Type type, Block block, int position);
    }
}
