package io.trino.plugin.icebergmv.incremental.rule;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Correlated;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.LeftJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Read;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.plugin.icebergmv.algebra.Window;
import io.trino.plugin.icebergmv.incremental.Inputs;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

import static io.trino.plugin.icebergmv.algebra.Scalars.integer;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * Joins a relation to a few rows that are most often none, so that its tables are read only if there is one.
 * Trino reads the probe side of a join whatever the other holds, but skips a scan whose dynamic filter allows no value.
 * So each scan gets a column of ones, which the join compares with a one of its own.
 */
public final class GatedJoin
{
    private final Inputs inputs;

    /**
     * @param ones a column from each scan
     */
    private record Marked(Relation rows, List<Column> ones) {}

    private GatedJoin(Inputs inputs)
    {
        this.inputs = inputs;
    }

    /**
     * @param rows at some moment
     */
    public static Relation join(Inputs inputs, Relation rows, Relation few, List<Scalar> conjuncts)
    {
        Marked marked = new GatedJoin(inputs).mark(rows);
        Column one = new Column(BIGINT);
        List<Scalar> gates = Lists.transform(marked.ones(), column -> sql(BOOLEAN, "(? >= ?)", column, one));
        // Trino would fold a plain constant into the conditions, and hold a small table in memory in place of the few
        List<Relation> sides = List.of(Unnest.fence(marked.rows()), Unnest.of(few, one, "ARRAY[BIGINT '1']"));
        Relation joined = new InnerJoin(sides, Relation.concat(conjuncts, gates));
        return Project.keeping(joined, Relation.concat(rows.columns(), few.columns()));
    }

    private Marked mark(Relation rows)
    {
        return switch (rows) {
            case Read read -> markScan(read);
            case Filter _, Unnest _, LeftJoin _, Correlated _ -> markInputs(rows, 1);
            case InnerJoin join -> markInputs(join, join.inputs().size());
            case UnionAll union -> markUnion(union);
            case Project project -> markBelow(project, (input, ones) ->
                    Project.of(input, Relation.concat(project.columns(), ones), Relation.concat(project.scalars(), ones)));
            case Aggregate groups when !groups.keys().isEmpty() ->
                    markBelow(groups, (input, ones) -> new Aggregate(input, Relation.concat(groups.keys(), ones), groups.calls()));
            case Window window -> markBelow(window, (input, ones) -> new Window(input, Relation.concat(window.partition(), ones), window.calls()));
            default -> new Marked(rows, List.of());
        };
    }

    private Marked markScan(Read read)
    {
        Column one = new Column(BIGINT);
        Map<Column, String> names = new LinkedHashMap<>(read.names());
        names.put(one, Inputs.SIGN);
        return inputs.signed(read.sql()).map(sql -> new Marked(new Read(sql, names), List.of(one))).orElseGet(() -> new Marked(read, List.of()));
    }

    private Marked markBelow(Relation node, BiFunction<Relation, List<Column>, Relation> passingOnes)
    {
        Marked input = mark(node.inputs().getFirst());
        return input.ones().isEmpty() ? new Marked(node, List.of()) : new Marked(passingOnes.apply(input.rows(), input.ones()), input.ones());
    }

    private Marked markInputs(Relation node, int count)
    {
        List<Marked> marked = node.inputs().stream().limit(count).map(this::mark).toList();
        List<Relation> all = Relation.concat(Lists.transform(marked, Marked::rows), node.inputs().subList(count, node.inputs().size()));
        List<Column> ones = marked.stream().flatMap(input -> input.ones().stream()).toList();
        return new Marked(ones.isEmpty() ? node : node.withInputs(all), ones);
    }

    private Marked markUnion(UnionAll union)
    {
        Marked marked = markInputs(union, union.inputs().size());
        if (marked.ones().isEmpty()) {
            return marked;
        }
        List<Relation> padded = new ArrayList<>();
        for (Relation input : marked.rows().inputs()) {
            List<Column> lacking = marked.ones().stream().filter(column -> !input.columns().contains(column)).toList();
            padded.add(Project.adding(input, Maps.toMap(lacking, _ -> integer(1))));
        }
        return new Marked(new UnionAll(padded, Relation.concat(union.columns(), marked.ones())), marked.ones());
    }
}
