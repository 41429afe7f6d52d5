package io.trino.server.mv.random;

import io.trino.spi.type.Type;

import java.util.ArrayList;
import java.util.List;

/**
 * Picks formats, partitioning and sort orders.
 */
record Layouts(Dice dice)
{
    String format()
    {
        return "format = '%s'".formatted(dice.pick("PARQUET", "PARQUET", "ORC", "AVRO"));
    }

    String partitioning(Result content)
    {
        int position = dice.below(content.names().size());
        Type type = content.types().get(position);
        List<String> transforms = switch (type.getBaseName()) {
            case "integer", "bigint", "decimal", "varchar" -> List.of("'%s'", "'%s'", "'bucket(%s, 2)'", "'truncate(%s, 2)'");
            case "date" -> List.of("'%s'", "'year(%s)'", "'month(%s)'");
            case "timestamp", "timestamp with time zone" -> List.of("'%s'", "'month(%s)'", "'day(%s)'", "'hour(%s)'");
            case "array", "map", "row", "variant" -> List.of("");
            default -> List.of("'%s'");
        };
        return "partitioning = ARRAY[%s]".formatted(dice.pick(transforms).formatted(content.names().get(position)));
    }

    String ofView(Result content)
    {
        boolean hasVariant = content.types().toString().contains("variant");
        List<String> properties = new ArrayList<>(List.of(format(), "format_version = " + (hasVariant || dice.oneIn(3) ? 3 : 2)));
        if (dice.oneIn(3)) {
            properties.add(partitioning(content));
        }
        int position = dice.below(content.names().size());
        if (dice.oneIn(8) && Kind.of("", content.types().get(position)).isOrdered()) {
            properties.add("sorted_by = ARRAY['%s']".formatted(content.names().get(position)));
        }
        return String.join(", ", properties);
    }
}
