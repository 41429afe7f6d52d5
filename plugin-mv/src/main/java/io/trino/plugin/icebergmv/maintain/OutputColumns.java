package io.trino.plugin.icebergmv.maintain;

import com.google.common.collect.ImmutableList;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.spi.StandardErrorCode.INVALID_VIEW;
import static java.util.Locale.ENGLISH;

/**
 * Fits a query's columns to the ones that its view declares, which a change to a source can pull apart.
 */
public final class OutputColumns
{
    private OutputColumns() {}

    public static boolean areDeclared(InspectedView inspected)
    {
        return inspected.query().columnTypes().equals(inspected.declaredTypes())
                && names(inspected.query()).equals(inspected.view().definition().columnNames());
    }

    /**
     * For each declared column, the query's column that it takes.
     */
    public static List<Integer> positions(InspectedView inspected)
    {
        return positions(inspected, "refresh");
    }

    private static List<Integer> positions(InspectedView inspected, String verb)
    {
        SchemaTableName view = inspected.view().name();
        InspectedQuery query = inspected.query();
        List<String> names = names(query);
        List<String> declaredNames = inspected.view().definition().columnNames();
        ImmutableList.Builder<Integer> positions = ImmutableList.builder();
        for (String name : declaredNames) {
            int position = names.indexOf(name);
            if (position < 0 || position != names.lastIndexOf(name)) {
                throw mismatch(verb, view, "its query no longer gives exactly one column named " + name);
            }
            positions.add(position);
        }
        return positions.build();
    }

    /**
     * Whether casting each stored column to its query column's type gives the query's values.
     */
    public static boolean castBack(InspectedView inspected)
    {
        List<Integer> positions = positions(inspected);
        List<Type> types = inspected.query().columnTypes();
        List<Type> declaredTypes = inspected.declaredTypes();
        return IntStream.range(0, positions.size()).allMatch(index -> ColumnFit.castsBack(types.get(positions.get(index)), declaredTypes.get(index)));
    }

    /**
     * The SQL of each declared column, where the query's columns are named {@code q0}, {@code q1}, ...
     *
     * @param verb what an error says cannot be done to the view
     */
    public static List<String> values(InspectedView inspected, String verb)
    {
        SchemaTableName view = inspected.view().name();
        List<Integer> positions = positions(inspected, verb);
        List<String> names = inspected.view().definition().columnNames();
        List<Type> types = inspected.query().columnTypes();
        List<Type> declaredTypes = inspected.declaredTypes();
        ImmutableList.Builder<String> values = ImmutableList.builder();
        for (int index = 0; index < positions.size(); index++) {
            Type actual = types.get(positions.get(index));
            Type declared = declaredTypes.get(index);
            String problem = "its column %s is %s, and its query now gives %s".formatted(names.get(index), declared.getDisplayName(), actual.getDisplayName());
            ColumnFit fit = new ColumnFit(message(verb, view, problem));
            values.add(fit.sql("q" + positions.get(index), actual, declared).orElseThrow(() -> mismatch(verb, view, problem)));
        }
        return values.build();
    }

    private static List<String> names(InspectedQuery query)
    {
        return query.analyzed().columns().stream().map(column -> column.name().orElse("").toLowerCase(ENGLISH)).collect(toImmutableList());
    }

    private static TrinoException mismatch(String verb, SchemaTableName view, String problem)
    {
        return new TrinoException(INVALID_VIEW, message(verb, view, problem));
    }

    private static String message(String verb, SchemaTableName view, String problem)
    {
        return "Cannot %s materialized view %s: %s. Run CREATE OR REPLACE MATERIALIZED VIEW".formatted(verb, view, problem);
    }
}
