package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Sets;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

import static com.google.common.base.Preconditions.checkState;
import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.and;
import static io.trino.plugin.icebergmv.algebra.Scalars.coalesce;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;
import static io.trino.plugin.icebergmv.algebra.Scalars.nullOf;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static java.util.stream.Collectors.joining;

/**
 * Prints a relation as a query. Each part that stands alone becomes a WITH query, so the text is flat and a shared node is written once.
 */
public final class SqlPrinter
{
    /**
     * Starts the names of relations in printed SQL, which a lambda's argument must not hide.
     */
    public static final String RESERVED_PREFIX = "$";

    private final Correlation correlation = new Correlation();
    private final IdentityHashMap<Relation, Integer> uses = new IdentityHashMap<>();
    private final IdentityHashMap<Relation, String> shared = new IdentityHashMap<>();
    private final List<String> withQueries = new ArrayList<>();
    private int names;

    private SqlPrinter() {}

    public static String print(Relation relation, List<Column> columns, List<String> aliases)
    {
        SqlPrinter printer = new SqlPrinter();
        printer.countUses(relation);
        String body = printer.select(relation, ImmutableMap.of()).toSql(columns, aliases::get);
        return printer.withQueries.isEmpty() ? body : "WITH " + String.join(",\n", printer.withQueries) + "\n" + body;
    }

    private void countUses(Relation relation)
    {
        if (uses.merge(relation, 1, Integer::sum) == 1) {
            relation.inputs().forEach(this::countUses);
        }
    }

    private Select select(Relation relation, Map<Column, String> outer)
    {
        if (uses.getOrDefault(relation, 1) == 1 || relation instanceof Read || !correlation.isClosed(relation)) {
            return translate(relation, outer);
        }
        String name = shared.get(relation);
        if (name == null) {
            name = define(translate(relation, outer).toSql(relation.columns(), SqlPrinter::columnName), relation);
            shared.put(relation, name);
        }
        return from(name, relation.columns());
    }

    private Select translate(Relation relation, Map<Column, String> outer)
    {
        return switch (relation) {
            case Scan scan -> throw new IllegalArgumentException("No moment was chosen for " + scan.table());
            case Stored stored -> throw new IllegalArgumentException("No moment was chosen for " + stored.store());
            case Read read -> read(read);
            case Values values -> values(values, outer);
            case Filter filter -> filter(filter, outer);
            case Project project -> project(project, outer);
            case NamedProject project -> namedProject(project, outer);
            case InnerJoin join -> innerJoin(join, outer);
            case LeftJoin join when join.leftIsSmall() -> join(bare(join.right(), outer), "RIGHT JOIN", bare(join.left(), outer), join.conjuncts(), outer);
            case LeftJoin join -> join(bare(join.left(), outer), "LEFT JOIN", bare(join.right(), outer), join.conjuncts(), outer);
            case FullJoin join -> fullJoin(join, outer);
            case Subquery subquery -> subquery(subquery, outer);
            case Lateral lateral -> lateral(lateral, outer);
            case Aggregate aggregate -> aggregate(aggregate, outer);
            case Window window -> window(window, outer);
            case Limit limit -> limit(limit, outer);
            case UnionAll union when union.columns().stream().map(Column::type).anyMatch(TypeTraits::isSketch) ->
                    project(Sketches.asBytesThrough(union), outer);
            case UnionAll union -> union(union, outer);
            case Unnest unnest -> unnest(unnest, outer);
        };
    }

    private Select read(Read read)
    {
        String alias = newName();
        Map<Column, String> values = new LinkedHashMap<>();
        read.names().forEach((column, name) -> values.put(column, alias + "." + Sql.identifier(name)));
        return new Select(read.sql() + " " + alias, values);
    }

    private Select values(Values values, Map<Column, String> outer)
    {
        ScalarPrinter printer = new ScalarPrinter(ImmutableMap.of(), outer);
        List<List<Scalar>> rows = values.rows().isEmpty()
                ? ImmutableList.of(values.columns().stream().map(column -> nullOf(column.type())).collect(toImmutableList()))
                : values.rows();
        Select select = withColumnAliases(
                rows.stream().map(row -> row.isEmpty() ? "0" : "ROW(" + printer.list(row) + ")").collect(joining(", ", "(VALUES ", ")")),
                values.columns());
        if (values.rows().isEmpty()) {
            select.where("false");
        }
        return select;
    }

    private Select filter(Filter filter, Map<Column, String> outer)
    {
        Select input = offering(filter.input(), filter.conjuncts(), outer);
        // WHERE comes before the subqueries of its SELECT, and Trino cannot lift a correlated condition out from under one
        boolean isCorrelated = !filter.input().columns().containsAll(columnsOf(filter.conjuncts()));
        Select select = isCorrelated && input.hasSubquery() ? nest(input, filter.input()) : input;
        ScalarPrinter printer = new ScalarPrinter(select.values(), outer);
        filter.conjuncts().forEach(conjunct -> select.where(printer.print(conjunct)));
        return select;
    }

    private Select project(Project project, Map<Column, String> outer)
    {
        List<Scalar> expressions = project.scalars().stream().filter(value -> !(value instanceof Column)).collect(toImmutableList());
        Select select = expressions.isEmpty() ? select(project.input(), outer) : offering(project.input(), expressions, outer);
        ScalarPrinter printer = new ScalarPrinter(ImmutableMap.copyOf(select.values()), outer);
        project.assignments().forEach((column, value) -> {
            if (value instanceof Column source) {
                select.copy(column, source, printer.print(value));
            }
            else {
                select.compute(column, printer.print(value));
            }
        });
        select.keep(project.columns());
        return select;
    }

    private Select namedProject(NamedProject project, Map<Column, String> outer)
    {
        List<Column> columns = project.input().columns();
        String prefix = Sql.unusedPrefix(RESERVED_PREFIX, project.names().values());
        IntFunction<String> name = position -> Sql.identifier(project.names().getOrDefault(columns.get(position), prefix + "c" + position));
        String source = define(select(project.input(), outer).toSql(columns, name), project.input());

        String alias = newName();
        Map<Column, String> values = new LinkedHashMap<>();
        for (int position = 0; position < columns.size(); position++) {
            values.put(columns.get(position), alias + "." + name.apply(position));
        }
        Select select = new Select(source + " " + alias, values);
        ScalarPrinter printer = new ScalarPrinter(values, outer);
        project.added().forEach((column, value) -> select.compute(column, printer.print(value)));
        return select;
    }

    private Select innerJoin(InnerJoin join, Map<Column, String> outer)
    {
        Select select = bare(join.inputs().getFirst(), outer);
        List<Scalar> pending = new ArrayList<>(join.conjuncts());
        for (Relation input : join.inputs().subList(1, join.inputs().size())) {
            Select right = bare(input, outer);
            Set<Column> available = Sets.union(select.values().keySet(), right.values().keySet());
            List<Scalar> ready = pending.stream().filter(conjunct -> available.containsAll(conjunct.columns())).collect(toImmutableList());
            pending.removeAll(ready);
            join(select, "JOIN", right, ready, outer);
        }
        checkState(pending.isEmpty(), "A join's conjunct reads a column of none of its inputs");
        return select;
    }

    private Select fullJoin(FullJoin join, Map<Column, String> outer)
    {
        Select select = join(bare(join.left(), outer), "FULL JOIN", bare(join.right(), outer), join.conjuncts(), outer);
        ScalarPrinter printer = new ScalarPrinter(select.values(), outer);
        join.keys().forEach((column, key) -> select.compute(column, printer.print(coalesce(key.left(), key.right()))));
        return select;
    }

    private static Select join(Select left, String kind, Select right, List<Scalar> conjuncts, Map<Column, String> outer)
    {
        left.values().putAll(right.values());
        left.join(kind + " " + right.asRightOperand() + " ON " + new ScalarPrinter(left.values(), outer).print(and(conjuncts)));
        return left;
    }

    private Select subquery(Subquery subquery, Map<Column, String> outer)
    {
        Select select = offering(subquery.input(), Relation.concat(subquery.scalars(), correlation.outerColumns(subquery.query())), outer);
        ScalarPrinter printer = new ScalarPrinter(select.values(), outer);
        String query = "(" + select(subquery.query(), scopeBelow(select, outer)).toSql(subquery.selected(), SqlPrinter::columnName) + ")";
        String value = "(" + subquery.operand().map(printer::print).orElse("") + " " + subquery.operator() + " " + query + ")";
        // A scalar subquery of several columns is a row, whose fields have the user's names
        boolean isRow = subquery.isScalar() && subquery.selected().size() > 1;
        select.computeSubquery(subquery.result(), isRow ? "CAST(" + value + " AS " + subquery.result().type().getDisplayName() + ")" : value);
        return select;
    }

    private Select lateral(Lateral lateral, Map<Column, String> outer)
    {
        Select select = bare(lateral.input(), outer);
        List<Column> columns = lateral.query().columns();
        String query = select(lateral.query(), scopeBelow(select, outer)).toSql(columns, SqlPrinter::columnName);
        return join(select, lateral.outer() ? "LEFT JOIN" : "JOIN", from("LATERAL (" + query + ")", columns), lateral.conjuncts(), outer);
    }

    private Select aggregate(Aggregate aggregate, Map<Column, String> outer)
    {
        Select select = offering(aggregate.input(), aggregate.scalars(), outer);
        ScalarPrinter printer = new ScalarPrinter(select.values(), outer);
        select.end(" GROUP BY " + (aggregate.keys().isEmpty() ? "()" : printer.list(aggregate.keys())));
        aggregate.calls().forEach((column, call) -> select.compute(column, printer.call(call, false)));
        select.keep(aggregate.columns());
        return select;
    }

    private Select window(Window window, Map<Column, String> outer)
    {
        Select select = offering(window.input(), window.scalars(), outer);
        ScalarPrinter printer = new ScalarPrinter(select.values(), outer);
        window.calls().forEach((column, over) -> select.compute(column, printer.over(over, window.partition())));
        select.end("");
        return select;
    }

    private Select limit(Limit limit, Map<Column, String> outer)
    {
        Select select = offering(limit.input(), limit.scalars(), outer);
        String count = limit.count().isEmpty()
                ? ""
                : (limit.withTies() ? " FETCH FIRST %s ROWS WITH TIES" : " LIMIT %s").formatted(limit.count().orElseThrow());
        select.end(new ScalarPrinter(select.values(), outer).orderBy(limit.order()) + (limit.offset() == 0 ? "" : " OFFSET " + limit.offset()) + count);
        return select;
    }

    private Select union(UnionAll union, Map<Column, String> outer)
    {
        String sql = union.inputs().stream()
                .map(input -> "(" + select(input, outer).toSql(union.columns(), SqlPrinter::columnName) + ")")
                .collect(joining(" UNION ALL "));
        return from(define(sql, union), union.columns());
    }

    private Select unnest(Unnest unnest, Map<Column, String> outer)
    {
        Select select = bare(unnest.input(), outer);
        String arguments = new ScalarPrinter(select.values(), outer).list(unnest.collections());
        String collections = "UNNEST(" + arguments + ")" + (unnest.withOrdinality() ? " WITH ORDINALITY" : "");
        Select elements = withColumnAliases(collections, unnest.elements());
        // Trino can decorrelate an UNNEST only where it stands alone
        if (!unnest.outer() && unnest.input() instanceof Values values && values.columns().isEmpty() && values.rows().size() == 1) {
            return elements;
        }
        return join(select, unnest.outer() ? "LEFT JOIN" : "JOIN", elements, ImmutableList.of(), outer);
    }

    private Select offering(Relation relation, List<Scalar> reader, Map<Column, String> outer)
    {
        Select select = select(relation, outer);
        return select.offers(columnsOf(reader)) ? select : nest(select, relation);
    }

    private Select bare(Relation relation, Map<Column, String> outer)
    {
        Select select = select(relation, outer);
        return select.isBare() ? select : nest(select, relation);
    }

    private Select nest(Select select, Relation relation)
    {
        return from(define(select.toSql(relation.columns(), SqlPrinter::columnName), relation), relation.columns());
    }

    private String define(String sql, Relation relation)
    {
        if (!correlation.isClosed(relation)) {
            return "(" + sql + ")";
        }
        String name = newName();
        withQueries.add(name + " AS (" + sql + ")");
        return name;
    }

    private Select from(String source, List<Column> columns)
    {
        String alias = newName();
        return new Select(source + " " + alias, qualify(alias, columns));
    }

    private Select withColumnAliases(String source, List<Column> columns)
    {
        String alias = newName();
        String aliases = columns.isEmpty() ? "" : IntStream.range(0, columns.size()).mapToObj(SqlPrinter::columnName).collect(joining(", ", "(", ")"));
        return new Select(source + " " + alias + aliases, qualify(alias, columns));
    }

    private static Map<Column, String> qualify(String alias, List<Column> columns)
    {
        Map<Column, String> values = new LinkedHashMap<>();
        for (int i = 0; i < columns.size(); i++) {
            values.put(columns.get(i), alias + "." + columnName(i));
        }
        return values;
    }

    private static Map<Column, String> scopeBelow(Select select, Map<Column, String> outer)
    {
        return ImmutableMap.<Column, String>builder().putAll(outer).putAll(select.values()).buildKeepingLast();
    }

    private String newName()
    {
        return Sql.identifier(RESERVED_PREFIX + names++);
    }

    private static String columnName(int position)
    {
        return "c" + position;
    }
}
