package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import com.google.common.collect.Streams;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.plugin.icebergmv.algebra.Values;
import io.trino.spi.type.Type;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.analyzer.Analysis.GroupingSetAnalysis;
import io.trino.sql.analyzer.FieldId;
import io.trino.sql.tree.Expression;
import io.trino.sql.tree.FunctionCall;
import io.trino.sql.tree.GroupBy;
import io.trino.sql.tree.GroupingOperation;
import io.trino.sql.tree.QuerySpecification;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.algebra.Scalars.FALSE;
import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;
import static io.trino.plugin.icebergmv.algebra.Scalars.nullOf;
import static io.trino.plugin.icebergmv.algebra.Scalars.onlyIf;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.IntegerType.INTEGER;
import static java.util.stream.Collectors.joining;

/**
 * Binds GROUP BY and aggregate functions. Grouping sets become one plain grouping, of a copy of each row for each set.
 */
final class GroupingBinder
{
    private final Bindings bindings;
    private final Analysis analysis;
    private final QueryBlock block;
    private final ExpressionBinder expressions;
    private final Column setNumber = new Column(INTEGER);

    GroupingBinder(Bindings bindings, QueryBlock block, ExpressionBinder expressions)
    {
        this.bindings = bindings;
        this.analysis = bindings.analysis();
        this.block = block;
        this.expressions = expressions;
    }

    void bind(QuerySpecification query)
    {
        GroupingSetAnalysis grouping = analysis.getGroupingSets(query);
        List<Set<FieldId>> sets = enumerate(grouping, query.getGroupBy().map(GroupBy::isDistinct).orElse(false));

        Map<FieldId, Column> fields = new LinkedHashMap<>();
        grouping.getOriginalExpressions().stream()
                .filter(analysis::isColumnReference)
                .forEach(key -> fields.put(analysis.getResolvedField(key).getFieldId(), expressions.column(key)));
        List<Column> complex = grouping.getComplexExpressions().stream().map(expressions::column).collect(toImmutableList());

        List<FunctionCall> written = analysis.getAggregates(query);
        Map<Call, Column> results = new LinkedHashMap<>();
        // Without keys, Trino drops the rows that pass no FILTER before it evaluates any argument
        boolean global = fields.isEmpty() && complex.isEmpty();
        List<Column> values = written.stream()
                .map(call -> results.computeIfAbsent(global ? expressions.guardedCall(call) : expressions.call(call), _ -> new Column(analysis.getType(call))))
                .collect(toImmutableList());

        Set<Column> keys = new LinkedHashSet<>(complex);
        Scalar counted = TRUE;
        if (sets.size() > 1) {
            expand(sets, fields);
            keys.add(setNumber);
            if (complex.isEmpty() && sets.contains(ImmutableSet.of())) {
                List<Column> arguments = results.keySet().stream().flatMap(call -> columnsOf(call.scalars()).stream()).toList();
                counted = addRowsForEmptySets(sets, Relation.concat(fields.values(), arguments));
            }
        }
        keys.addAll(fields.values());
        Map<Column, Call> calls = new LinkedHashMap<>();
        for (Map.Entry<Call, Column> result : results.entrySet()) {
            calls.put(result.getValue(), result.getKey().where(counted));
        }
        block.apply(input -> new Aggregate(input, ImmutableList.copyOf(keys), ImmutableMap.copyOf(calls)));

        fields.forEach(bindings::define);
        Streams.forEachPair(grouping.getComplexExpressions().stream(), complex.stream(), block::remember);
        Streams.forEachPair(written.stream(), values.stream(), block::remember);
        analysis.getGroupingOperations(query).forEach(operation -> block.remember(operation, groupingBits(operation, sets)));
    }

    private void expand(List<Set<FieldId>> sets, Map<FieldId, Column> fields)
    {
        block.apply(input -> Unnest.of(input, setNumber, "ARRAY[" + setNumbers(sets, _ -> true) + "]"));
        fields.replaceAll((field, column) -> sets.stream().allMatch(set -> set.contains(field))
                ? column
                : block.column(onlyIf(sql(BOOLEAN, "(? IN (" + setNumbers(sets, set -> set.contains(field)) + "))", setNumber), column)));
    }

    /**
     * The empty set has a group even when there is no input, so it gets a row that no aggregate counts.
     *
     * @return whether a row is a real one
     */
    private Scalar addRowsForEmptySets(List<Set<FieldId>> sets, List<Column> read)
    {
        Column real = new Column(BOOLEAN);
        List<Column> others = ImmutableSet.copyOf(read).asList();
        List<Column> columns = Relation.concat(ImmutableList.of(setNumber, real), others);
        List<Scalar> nulls = others.stream().map(column -> nullOf(column.type())).collect(toImmutableList());
        List<List<Scalar>> rows = IntStream.range(0, sets.size())
                .filter(i -> sets.get(i).isEmpty())
                .mapToObj(i -> Relation.concat(ImmutableList.of(sql(INTEGER, String.valueOf(i + 1)), FALSE), nulls))
                .collect(toImmutableList());
        block.apply(input -> UnionAll.of(ImmutableList.of(Project.adding(input, ImmutableMap.of(real, TRUE)), new Values(columns, rows)), columns));
        return real;
    }

    private Scalar groupingBits(GroupingOperation operation, List<Set<FieldId>> sets)
    {
        List<String> bits = new ArrayList<>();
        for (Set<FieldId> set : sets) {
            long value = 0;
            for (Expression column : operation.getGroupingColumns()) {
                value = value * 2 + (set.contains(analysis.getResolvedField(column).getFieldId()) ? 0 : 1);
            }
            bits.add(String.valueOf(value));
        }
        Type type = analysis.getType(operation);
        String template = "CAST(%s AS " + type.getDisplayName() + ")";
        return sets.size() == 1
                ? sql(type, template.formatted(bits.getFirst()))
                : sql(type, template.formatted("ARRAY[" + String.join(", ", bits) + "][?]"), setNumber);
    }

    private static String setNumbers(List<Set<FieldId>> sets, Predicate<Set<FieldId>> chosen)
    {
        return IntStream.range(0, sets.size()).filter(i -> chosen.test(sets.get(i))).mapToObj(i -> String.valueOf(i + 1)).collect(joining(", "));
    }

    private static List<Set<FieldId>> enumerate(GroupingSetAnalysis grouping, boolean distinct)
    {
        List<List<Set<FieldId>>> choices = new ArrayList<>(grouping.getOrdinarySets());
        for (List<Set<FieldId>> cube : grouping.getCubes()) {
            choices.add(Sets.powerSet(ImmutableSet.copyOf(cube)).stream().map(GroupingBinder::flatten).collect(toImmutableList()));
        }
        for (List<Set<FieldId>> rollup : grouping.getRollups()) {
            choices.add(IntStream.rangeClosed(0, rollup.size()).mapToObj(length -> flatten(rollup.subList(0, length))).collect(toImmutableList()));
        }
        Stream<Set<FieldId>> sets = Lists.cartesianProduct(choices).stream().map(GroupingBinder::flatten);
        return (distinct ? sets.distinct() : sets).collect(toImmutableList());
    }

    private static Set<FieldId> flatten(Collection<Set<FieldId>> sets)
    {
        return sets.stream().flatMap(Set::stream).collect(toImmutableSet());
    }
}
