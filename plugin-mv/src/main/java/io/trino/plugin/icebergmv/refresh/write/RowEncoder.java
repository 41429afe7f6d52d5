package io.trino.plugin.icebergmv.refresh.write;

import io.trino.plugin.icebergmv.view.BlockConverter;
import io.trino.plugin.icebergmv.view.FileColumn;
import io.trino.plugin.icebergmv.view.ValueCodec;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.type.Type;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.SchemaParser;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.iceberg.TypeConverter.toTrinoType;

/**
 * Lays the rows of a refresh query out as the fields of a data file.
 */
final class RowEncoder
{
    private final List<Function<Page, Block>> fields;
    private boolean hasTimeZones;

    RowEncoder(RefreshWriteHandle.Destination destination, TypeManager typeManager)
    {
        Map<Integer, Function<Page, Block>> byFieldId = new HashMap<>();
        for (int index = 0; index < destination.columns().size(); index++) {
            int channel = destination.channels().get(index);
            FileColumn column = destination.columns().get(index);
            BlockConverter encoder = column.codec(typeManager.getTypeOperators()).encoder();
            byFieldId.put(column.field().getId(), page -> encoder.apply(page.getBlock(channel)));
            column.zoneField().ifPresent(zoneField -> {
                BlockConverter exact = ValueCodec.exact(column.type(), typeManager.getTypeOperators()).encoder();
                byFieldId.put(zoneField.getId(), page -> valuesWithTimeZones(exact, page.getBlock(channel)));
            });
        }
        this.fields = SchemaParser.fromJson(destination.files().schemaAsJson()).columns().stream()
                .map(field -> byFieldId.getOrDefault(field.fieldId(), page -> nulls(toTrinoType(field.type(), typeManager), page)))
                .collect(toImmutableList());
    }

    Page encode(Page rows)
    {
        return new Page(rows.getPositionCount(), fields.stream().map(field -> field.apply(rows)).toArray(Block[]::new));
    }

    boolean hasTimeZones()
    {
        return hasTimeZones;
    }

    private static Block nulls(Type type, Page page)
    {
        return RunLengthEncodedBlock.create(type, null, page.getPositionCount());
    }

    private Block valuesWithTimeZones(BlockConverter exact, Block values)
    {
        BlockBuilder output = exact.to().createBlockBuilder(null, values.getPositionCount());
        for (int position = 0; position < values.getPositionCount(); position++) {
            if (ValueCodec.hasZone(exact.from(), values, position)) {
                exact.write(values, position, output);
                hasTimeZones = true;
            }
            else {
                output.appendNull();
            }
        }
        return output.build();
    }
}
