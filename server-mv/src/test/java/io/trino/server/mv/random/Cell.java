package io.trino.server.mv.random;

import io.trino.spi.block.Block;
import io.trino.spi.block.SqlMap;
import io.trino.spi.block.SqlRow;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.MapType;
import io.trino.spi.type.RowType;
import io.trino.spi.type.SqlTimeWithTimeZone;
import io.trino.spi.type.SqlTimestampWithTimeZone;
import io.trino.spi.type.Type;
import io.trino.spi.variant.Variant;

import java.math.BigDecimal;
import java.util.List;
import java.util.stream.IntStream;

import static io.trino.spi.type.Timestamps.PICOSECONDS_PER_DAY;
import static io.trino.spi.type.Timestamps.PICOSECONDS_PER_MINUTE;
import static java.lang.Math.floorMod;

/**
 * A value as text, taken from the engine's own block because a client loses the order of a map.
 *
 * @param exact shows all that SQL can see: a zone, the sign of a zero, the order of a map, the type in a variant
 * @param canonical is the same for values that fall in one group
 */
record Cell(String exact, String canonical)
{
    static Cell of(Type type, Block block, int position)
    {
        if (block.isNull(position)) {
            return new Cell("NULL", "NULL");
        }
        return switch (type) {
            case ArrayType array -> {
                Block elements = array.getObject(block, position);
                yield list(IntStream.range(0, elements.getPositionCount()).mapToObj(index -> of(array.getElementType(), elements, index)).toList());
            }
            case RowType row -> row(row, row.getObject(block, position));
            case MapType map -> map(map, map.getObject(block, position));
            default -> scalar(type.getObjectValue(block, position));
        };
    }

    private static Cell row(RowType type, SqlRow row)
    {
        return list(IntStream.range(0, row.getFieldCount())
                .mapToObj(field -> of(type.getFields().get(field).getType(), row.getRawFieldBlock(field), row.getRawIndex()))
                .toList());
    }

    private static Cell map(MapType type, SqlMap map)
    {
        List<Cell> entries = IntStream.range(map.getRawOffset(), map.getRawOffset() + map.getSize())
                .mapToObj(entry -> list(List.of(of(type.getKeyType(), map.getRawKeyBlock(), entry), of(type.getValueType(), map.getRawValueBlock(), entry))))
                .toList();
        return new Cell(list(entries).exact(), entries.stream().map(Cell::canonical).sorted().toList().toString());
    }

    private static Cell list(List<Cell> cells)
    {
        return new Cell(cells.stream().map(Cell::exact).toList().toString(), cells.stream().map(Cell::canonical).toList().toString());
    }

    private static Cell scalar(Object value)
    {
        String text = value.toString();
        return switch (value) {
            case Double _, Float _ -> new Cell(text, text.equals("-0.0") ? "0.0" : text);
            case SqlTimestampWithTimeZone time -> new Cell(text, time.getEpochMillis() + "+" + time.getPicosOfMilli());
            case SqlTimeWithTimeZone time -> new Cell(
                    text,
                    String.valueOf(floorMod(time.getPicos() - time.getOffsetMinutes() * PICOSECONDS_PER_MINUTE, PICOSECONDS_PER_DAY)));
            case Variant variant -> variant(variant);
            default -> new Cell(text, text);
        };
    }

    private static Cell variant(Variant variant)
    {
        Object value = variant.toObject();
        String canonical = value instanceof Number ? new BigDecimal(value.toString()).stripTrailingZeros().toPlainString() : "'" + value + "'";
        return new Cell(variant.primitiveType() + " " + value, canonical);
    }
}
