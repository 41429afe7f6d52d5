package io.trino.plugin.icebergmv.incremental.rule;

import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Correlated;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.LeftJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Read;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scan;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.plugin.icebergmv.algebra.Window;
import io.trino.plugin.icebergmv.incremental.Inputs;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

import static io.trino.plugin.icebergmv.algebra.Scalars.integer;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static java.util.Comparator.comparingLong;

/**
 * Joins every row of a relation to a few rows that are most often none, so that its largest table is read only if there is one.
 * Trino reads the probe side of a cross join whatever the other holds, but skips a scan whose dynamic filter allows no value.
 */
public final class Gate
{
    private final Derivation derivation;
    private final Column open = new Column(BIGINT);

    private Gate(Derivation derivation)
    {
        this.derivation = derivation;
    }

    /**
     * @param rows of the query, which are taken as they are now
     */
    public static Relation crossJoin(Derivation derivation, Relation rows, Relation few)
    {
        Gate gate = new Gate(derivation);
        // Trino would fold a plain constant into the condition
        Column one = new Column(BIGINT);
        Relation joined = gate.withColumn(rows)
                .map(gated -> new InnerJoin(List.of(gated, Unnest.of(few, one, "ARRAY[BIGINT '1']")), List.of(sql(BOOLEAN, "(? >= ?)", gate.open, one))))
                .orElseGet(() -> new InnerJoin(List.of(derivation.at(rows, Moment.CURRENT), few), List.of()));
        return Project.keeping(joined, Relation.concat(rows.columns(), few.columns()));
    }

    /**
     * The rows with a column of ones that comes from a scan.
     */
    private Optional<Relation> withColumn(Relation rows)
    {
        return switch (rows) {
            case Scan scan -> Optional.of(new Read(
                    derivation.inputs().signed(scan.table()),
                    ImmutableMap.<Column, String>builder().putAll(scan.names()).put(open, Inputs.SIGN).buildOrThrow()));
            case Project project -> withColumn(project.input())
                    .map(input -> Project.of(input, plusOpen(project.columns()), Relation.concat(project.scalars(), List.of(open))));
            case Aggregate groups when !groups.keys().isEmpty() ->
                    withColumn(groups.input()).map(input -> new Aggregate(input, plusOpen(groups.keys()), groups.calls()));
            case Window window -> withColumn(window.input()).map(input -> new Window(input, plusOpen(window.partition()), window.calls()));
            case UnionAll union -> Optional.of(new UnionAll(union.inputs().stream().map(this::withColumnAnyway).toList(), plusOpen(union.columns())));
            case InnerJoin join -> through(join, IntStream.range(0, join.inputs().size()).boxed()
                    .max(comparingLong(position -> derivation.rowsOf(Derivation.scans(join.inputs().get(position)))))
                    .orElseThrow());
            case Filter _, Unnest _, LeftJoin _, Correlated _ -> through(rows, 0);
            default -> Optional.empty();
        };
    }

    private Relation withColumnAnyway(Relation rows)
    {
        return withColumn(rows).orElseGet(() -> Project.adding(derivation.at(rows, Moment.CURRENT), Map.of(open, integer(1))));
    }

    private Optional<Relation> through(Relation node, int position)
    {
        return withColumn(node.inputs().get(position)).map(input -> {
            Relation current = derivation.at(node, Moment.CURRENT);
            List<Relation> inputs = new ArrayList<>(current.inputs());
            inputs.set(position, input);
            return current.withInputs(List.copyOf(inputs));
        });
    }

    private List<Column> plusOpen(List<Column> columns)
    {
        return Relation.concat(columns, List.of(open));
    }
}
