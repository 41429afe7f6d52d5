package io.trino.plugin.icebergmv.refresh;

import com.google.common.collect.ImmutableList;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.DoubleType;
import io.trino.spi.type.Type;
import io.trino.spi.type.VarcharType;

import java.util.List;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.spi.StandardErrorCode.INVALID_VIEW;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.RealType.REAL;
import static io.trino.spi.type.SmallintType.SMALLINT;
import static io.trino.spi.type.TinyintType.TINYINT;
import static java.util.Locale.ENGLISH;

/**
 * Fits a query's columns to the ones that its view declares, which a change to a source can pull apart.
 */
public final class OutputColumns
{
    private static final List<Type> INTEGERS = List.of(TINYINT, SMALLINT, INTEGER, BIGINT);

    private OutputColumns() {}

    static boolean areDeclared(InspectedView inspected)
    {
        return inspected.query().columnTypes().equals(inspected.declaredTypes()) && names(inspected.query()).equals(inspected.view().definition().columnNames());
    }

    /**
     * For each declared column, the query's column that it takes.
     */
    public static List<Integer> positions(InspectedView inspected)
    {
        SchemaTableName view = inspected.view().name();
        InspectedQuery query = inspected.query();
        List<String> names = names(query);
        List<String> declaredNames = inspected.view().definition().columnNames();
        List<Type> declaredTypes = inspected.declaredTypes();
        ImmutableList.Builder<Integer> positions = ImmutableList.builder();
        for (int index = 0; index < declaredTypes.size(); index++) {
            String name = declaredNames.get(index);
            int position = names.indexOf(name);
            if (position < 0 || position != names.lastIndexOf(name)) {
                throw mismatch(view, "its query no longer gives exactly one column named " + name);
            }
            Type actual = query.columnTypes().get(position);
            if (!isExactOrFails(actual, declaredTypes.get(index))) {
                throw mismatch(view, "its column %s is %s, and its query now gives %s".formatted(name, declaredTypes.get(index).getDisplayName(), actual.getDisplayName()));
            }
            positions.add(position);
        }
        return positions.build();
    }

    // The engine casts to the declared type without a word, so only a cast that cannot lose anything silently will do
    private static boolean isExactOrFails(Type from, Type to)
    {
        return from.equals(to) || switch (to) {
            case DecimalType target -> INTEGERS.contains(from) || (from instanceof DecimalType source && source.getScale() <= target.getScale());
            case VarcharType target -> from instanceof VarcharType source && source.getLength().orElse(VarcharType.UNBOUNDED_LENGTH) <= target.getLength().orElse(VarcharType.UNBOUNDED_LENGTH);
            case DoubleType _ -> from.equals(REAL);
            default -> INTEGERS.contains(from) && INTEGERS.contains(to);
        };
    }

    private static List<String> names(InspectedQuery query)
    {
        return query.analyzed().columns().stream().map(column -> column.name().orElse("").toLowerCase(ENGLISH)).collect(toImmutableList());
    }

    private static TrinoException mismatch(SchemaTableName view, String problem)
    {
        return new TrinoException(INVALID_VIEW, "Cannot refresh materialized view %s: %s. Run CREATE OR REPLACE MATERIALIZED VIEW".formatted(view, problem));
    }
}
