package io.trino.plugin.icebergmv.maintain;

import com.google.common.collect.Streams;
import io.trino.plugin.icebergmv.incremental.Inputs;
import io.trino.plugin.icebergmv.trino.AnalyzedQuery;
import io.trino.plugin.icebergmv.view.Expectation;
import io.trino.plugin.icebergmv.view.ViewDefinition;
import io.trino.spi.connector.SchemaTableName;

import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Sql.identifier;
import static io.trino.plugin.icebergmv.incremental.RowAction.CARRY;
import static io.trino.plugin.icebergmv.incremental.RowAction.DELETE;
import static io.trino.plugin.icebergmv.incremental.RowAction.INSERT;
import static io.trino.plugin.icebergmv.incremental.RowAction.INSERT_HIDDEN;
import static java.util.function.Function.identity;
import static java.util.stream.Collectors.joining;

/**
 * The SQL that goes around the rules' queries. All of it yields {@code c0}, {@code c1}, ..., {@code action} and {@code row_id}.
 *
 * @param width how many columns the view and its state have together
 */
public record RefreshSql(ViewDefinition definition, int width)
{
    private static final String NO_ROW_ID = "CAST(NULL AS %s)".formatted(Inputs.ROW_ID_TYPE.getDisplayName());
    private static final String ROW_ID = identifier(Inputs.ROW_ID);

    public String nothing()
    {
        return "SELECT %s, %s, %s%s WHERE false".formatted(each(_ -> "NULL"), INSERT.sql(), NO_ROW_ID, violations(_ -> "false"));
    }

    /**
     * Every row of the user's own query.
     */
    public String everything(AnalyzedQuery query, List<String> values)
    {
        return "SELECT %s, %s AS action, %s AS row_id FROM (\n%s\n) AS q (%s)".formatted(
                IntStream.range(0, width).mapToObj(index -> "%s AS %s".formatted(values.get(index), Inputs.column(index))).collect(joining(", ")),
                INSERT.sql(),
                NO_ROW_ID,
                query.qualifiedSql(),
                IntStream.range(0, query.columns().size()).mapToObj(index -> "q" + index).collect(joining(", ")));
    }

    public String filtered(String rows, String condition)
    {
        return "SELECT * FROM (%s) WHERE %s".formatted(rows, condition);
    }

    /**
     * Hides the new rows that an expectation drops, and adds a column for each expectation that is true where it is violated.
     */
    public String checked(String rows)
    {
        List<Expectation> expectations = definition.settings().expectations();
        if (expectations.isEmpty()) {
            return rows;
        }
        // Our names step aside while the user's are in scope
        String prefix = Stream.iterate("$", shorter -> shorter + "$")
                .filter(candidate -> definition.columns().stream().noneMatch(column -> column.name().startsWith(candidate)))
                .findFirst()
                .orElseThrow();
        List<String> ours = Streams.concat(IntStream.range(0, width).mapToObj(Inputs::column), Stream.of("action", "row_id")).collect(toImmutableList());
        String violations = "SELECT %s%s FROM (SELECT %s, %s FROM (%s))".formatted(
                ours.stream().map(name -> identifier(prefix + name) + " AS " + name).collect(joining(", ")),
                violations(index -> "IF(%s = %s, NOT coalesce(%s, false), false) AS v%s".formatted(identifier(prefix + "action"), INSERT.sql(), expectations.get(index).condition(), index)),
                ours.stream().map(name -> name + " AS " + identifier(prefix + name)).collect(joining(", ")),
                IntStream.range(0, definition.columns().size()).mapToObj(index -> Inputs.column(index) + " AS " + identifier(definition.columns().get(index).name())).collect(joining(", ")),
                rows);
        String dropped = IntStream.range(0, expectations.size())
                .filter(index -> expectations.get(index).action() == Expectation.Action.DROP_ROW)
                .mapToObj(index -> " OR v" + index)
                .collect(joining("", "false", ""));
        return "SELECT %s, IF(%s, %s, action) AS action, row_id%s FROM (%s)".formatted(each(identity()), dropped, INSERT_HIDDEN.sql(), violations(index -> "v" + index), violations);
    }

    /**
     * As {@link #checked}, for rows that reach no commit, and so must fail the query themselves.
     */
    String checkedForReading(SchemaTableName view, String rows)
    {
        List<Expectation> expectations = definition.settings().expectations();
        if (expectations.stream().noneMatch(expectation -> expectation.action() == Expectation.Action.FAIL)) {
            return checked(rows);
        }
        return ExpectationSql.enforced(view, expectations, checked(rows), index -> expectations.get(index).action() == Expectation.Action.FAIL ? "v" + index : "false");
    }

    /**
     * Adds the stored rows that the update leaves alone, in place of its deletes from them.
     */
    public String carrying(String update, String storedRows)
    {
        String isUpdate = "s.%s IS NULL".formatted(identifier(Inputs.VISIBLE));
        return "SELECT %s, CASE WHEN %s THEN u.action WHEN s.%s THEN %s ELSE %s END AS action, u.row_id%s FROM %s AS s FULL JOIN (%s) AS u ON s.%s[1] = u.row_id[1] AND s.%s[2] = u.row_id[2] WHERE %s OR u.action IS NULL".formatted(
                each(column -> "IF(%s, u.%s, s.%s) AS %s".formatted(isUpdate, column, column, column)),
                isUpdate,
                identifier(Inputs.VISIBLE),
                CARRY.sql(),
                INSERT_HIDDEN.sql(),
                violations(index -> "coalesce(u.v%s, false) AS v%s".formatted(index, index)),
                storedRows,
                update,
                ROW_ID,
                ROW_ID,
                isUpdate);
    }

    /**
     * As {@link #carrying}, for an update that deletes nothing.
     */
    public String alongside(String update, String storedRows)
    {
        return "SELECT * FROM (%s) UNION ALL SELECT %s, IF(%s, %s, %s), %s%s FROM %s".formatted(
                update,
                each(identity()),
                identifier(Inputs.VISIBLE),
                CARRY.sql(),
                INSERT_HIDDEN.sql(),
                NO_ROW_ID,
                violations(_ -> "false"),
                storedRows);
    }

    /**
     * Deletes again what earlier delete files did, so that one file can replace them.
     */
    public String redeleting(String update, String deletedRows)
    {
        return "SELECT * FROM (%s) UNION ALL SELECT %s, %s, %s%s FROM %s".formatted(update, each(_ -> "NULL"), DELETE.sql(), ROW_ID, violations(_ -> "false"), deletedRows);
    }

    /**
     * Some columns of the rows that readers would see once these were written. The declared ones have their names.
     */
    String visible(String rows, List<Integer> columns)
    {
        IntFunction<String> item = index -> Inputs.column(index) + (index < definition.columns().size() ? " AS " + identifier(definition.columns().get(index).name()) : "");
        return "SELECT %s FROM (%s) WHERE action IN (%s, %s)".formatted(
                columns.isEmpty() ? "action" : columns.stream().map(item::apply).collect(joining(", ")),
                rows,
                INSERT.sql(),
                CARRY.sql());
    }

    private String each(Function<String, String> expression)
    {
        return IntStream.range(0, width).mapToObj(index -> expression.apply(Inputs.column(index))).collect(joining(", "));
    }

    private String violations(IntFunction<String> expression)
    {
        return IntStream.range(0, definition.settings().expectations().size()).mapToObj(index -> ", " + expression.apply(index)).collect(joining());
    }
}
