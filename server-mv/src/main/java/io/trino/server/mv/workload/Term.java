package io.trino.server.mv.workload;

import com.google.common.collect.ImmutableList;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.SchemaTableName;
import io.trino.sql.ReservedIdentifiers;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.stream.Collectors.joining;

/**
 * The SQL of an expression, with its columns kept apart so that their tables can be given other names.
 *
 * @param text what comes before each column, and after the last
 */
public record Term(List<String> text, List<Column> columns)
{
    private static final Pattern PLAIN_NAME = Pattern.compile("[a-z_][a-z0-9_]*");

    /**
     * @param source tells its table from the query's others
     * @param type as SQL spells it
     */
    public record Column(String source, String name, String type) {}

    public Term
    {
        text = ImmutableList.copyOf(text);
        columns = ImmutableList.copyOf(columns);
        checkArgument(text.size() == columns.size() + 1, "Text and columns must alternate");
    }

    public static Term of(Column column)
    {
        return new Term(List.of("", ""), List.of(column));
    }

    /**
     * @param parts terms, and SQL to go between them
     */
    public static Term concat(Object... parts)
    {
        List<String> text = new ArrayList<>(List.of(""));
        List<Column> columns = new ArrayList<>();
        for (Object part : parts) {
            Term term = part instanceof Term given ? given : new Term(List.of(part.toString()), List.of());
            text.add(text.removeLast() + term.text().getFirst());
            text.addAll(term.text().subList(1, term.text().size()));
            columns.addAll(term.columns());
        }
        return new Term(text, columns);
    }

    public static Term join(String separator, List<Term> terms)
    {
        return concat(terms.stream().flatMap(term -> Stream.of(separator, term)).skip(1).toArray());
    }

    public static String quote(String name)
    {
        return PLAIN_NAME.matcher(name).matches() && !ReservedIdentifiers.reserved(name) ? name : '"' + name.replace("\"", "\"\"") + '"';
    }

    public static String quote(CatalogSchemaTableName table)
    {
        SchemaTableName name = table.getSchemaTableName();
        return Stream.of(table.getCatalogName(), name.getSchemaName(), name.getTableName()).map(Term::quote).collect(joining("."));
    }

    public Optional<Column> asColumn()
    {
        return text.equals(List.of("", "")) ? Optional.of(columns.getFirst()) : Optional.empty();
    }

    public Set<String> sources()
    {
        return columns.stream().map(Column::source).collect(toImmutableSet());
    }

    public Term withSources(UnaryOperator<String> renaming)
    {
        return new Term(text, columns.stream().map(column -> new Column(renaming.apply(column.source()), column.name(), column.type())).toList());
    }

    public String sql(UnaryOperator<String> aliases)
    {
        StringBuilder sql = new StringBuilder(text.getFirst());
        for (int index = 0; index < columns.size(); index++) {
            Column column = columns.get(index);
            sql.append(quote(aliases.apply(column.source()))).append('.').append(quote(column.name())).append(text.get(index + 1));
        }
        return sql.toString();
    }

    @Override
    public String toString()
    {
        return sql(source -> source);
    }
}
