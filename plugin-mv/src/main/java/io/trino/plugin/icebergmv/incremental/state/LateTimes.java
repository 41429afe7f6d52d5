package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.LeftJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalars;
import io.trino.plugin.icebergmv.algebra.Scan;
import io.trino.plugin.icebergmv.algebra.Stored;
import io.trino.plugin.icebergmv.incremental.StateChoice;
import io.trino.plugin.icebergmv.incremental.state.Accumulator.Kind;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

import static io.trino.plugin.icebergmv.algebra.Scalars.cast;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;
import static io.trino.plugin.icebergmv.algebra.Scalars.onlyIf;
import static io.trino.plugin.icebergmv.algebra.Scalars.or;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.DateType.DATE;
import static io.trino.spi.type.TimestampType.TIMESTAMP_MICROS;
import static io.trino.spi.type.TimestampWithTimeZoneType.TIMESTAMP_TZ_MICROS;

/**
 * Has a group whose key is a period of a timestamp store the latest one that it has had in the period's last second, if any.
 * Only such a timestamp can be rounded into the next period, so query rewrite can tell in which periods a cast or a format keeps the groups.
 */
public final class LateTimes
{
    // A removed row leaves it later than need be, which costs a query time but no refresh a read of the sources
    static final Kind KIND = Kind.invertible("LATE_TIME", MergeFormulas::bound);

    private LateTimes() {}

    /**
     * The position of the stored column that holds them for a table's column.
     */
    public static OptionalInt position(Strategy strategy, SchemaTableName table, String name)
    {
        if (!(strategy instanceof GroupMerge merge)) {
            return OptionalInt.empty();
        }
        Relation rows = merge.aggregate().input();
        Map<Column, Scalar> definitions = definitions(rows);
        return merge.state().accumulators().stream()
                .filter(accumulator -> accumulator.kind() == KIND)
                .filter(accumulator -> inline(accumulator.call().arguments().getFirst(), definitions).columns().stream().allMatch(time -> onlyScanOf(rows, time)
                        .filter(scan -> scan.table().getSchemaTableName().equals(table) && name.equalsIgnoreCase(scan.names().get(time)))
                        .isPresent()))
                .mapToInt(accumulator -> merge.columns().position(accumulator.column()))
                .findFirst();
    }

    static GroupMerge addTo(GroupMerge merge, StateChoice choice, Set<String> kept)
    {
        // A group that is not visible could round into one that is
        if (!merge.merges() || merge.columns().hidesRows() || merge.columns().ranks() || !choice.keeps(StateChoice.LATE_TIMES, _ -> true)) {
            return merge;
        }
        Aggregate aggregate = merge.aggregate();
        Map<Column, Scalar> definitions = definitions(aggregate.input());
        List<Scalar> keys = aggregate.keys().stream().map(key -> inline(key, definitions)).toList();

        Relation rows = aggregate.input();
        Map<Column, Scalar> lateTimes = new LinkedHashMap<>();
        for (Column time : columnsOf(keys)) {
            List<Scalar> periods = keys.stream().filter(key -> key.columns().contains(time)).toList();
            Optional<Relation> exposed = arePeriodsOf(time, periods) && onlyScanOf(rows, time).isPresent() ? exposing(rows, time) : Optional.empty();
            if (exposed.isPresent()) {
                rows = exposed.get();
                lateTimes.put(new Column(TIMESTAMP_MICROS), ifLate(time, periods));
            }
        }
        if (lateTimes.isEmpty()) {
            return merge;
        }

        List<Column> columns = aggregate.input().columns();
        Relation input = Project.of(rows, Relation.concat(columns, lateTimes.keySet()), Relation.<Scalar>concat(columns, lateTimes.values()));
        kept.add(StateChoice.LATE_TIMES);
        return merge.keeping(input, choice.depth(), state -> lateTimes.keySet()
                .forEach(late -> state.add(KIND, Call.of("max", late), TIMESTAMP_MICROS, Optional.empty())));
    }

    private static boolean arePeriodsOf(Column time, List<Scalar> keys)
    {
        return (time.type().equals(TIMESTAMP_MICROS) || time.type().equals(TIMESTAMP_TZ_MICROS))
                && keys.stream().allMatch(key -> !(key instanceof Column) && key.columns().size() == 1 && !key.readsClock())
                && keys.stream().map(Scalar::type).anyMatch(LateTimes::canNamePeriod);
    }

    private static boolean canNamePeriod(Type type)
    {
        return type.equals(DATE) || type.equals(BIGINT) || type instanceof TimestampType || type instanceof TimestampWithTimeZoneType;
    }

    // Periods end with a minute, which spares most rows the second evaluation of their keys
    private static Scalar ifLate(Column time, List<Scalar> periods)
    {
        Map<Column, Scalar> later = Map.of(time, sql(time.type(), "(? + INTERVAL '1' SECOND)", time));
        Scalar changes = or(periods.stream()
                .map(Scalars::attempt)
                .map(period -> sql(BOOLEAN, "(? IS DISTINCT FROM ?)", period, period.replace(later)))
                .toList());
        return onlyIf(sql(BOOLEAN, "(second(?) = 59)", time), onlyIf(changes, cast(time, TIMESTAMP_MICROS)));
    }

    // A query names a table's column, and not which of its scans it means
    private static Optional<Scan> onlyScanOf(Relation rows, Column column)
    {
        List<Scan> scans = Stored.scansWithDefinitions(rows);
        return scans.stream()
                .filter(scan -> scan.names().containsKey(column))
                .filter(scan -> scans.stream().filter(other -> other.table().getSchemaTableName().equals(scan.table().getSchemaTableName())).count() == 1)
                .findFirst();
    }

    /**
     * The same rows with a column of a scan, if only operators that keep rows apart lie in between.
     */
    private static Optional<Relation> exposing(Relation rows, Column column)
    {
        if (rows instanceof Scan scan) {
            return Optional.of(rows).filter(_ -> scan.names().containsKey(column));
        }
        if (!(rows instanceof Project || rows instanceof Filter || rows instanceof InnerJoin || rows instanceof LeftJoin)) {
            return Optional.empty();
        }
        List<Relation> inputs = new ArrayList<>(rows.inputs());
        for (int index = 0; index < inputs.size(); index++) {
            Optional<Relation> input = exposing(inputs.get(index), column);
            if (input.isPresent() && rows instanceof Project project) {
                Map<Column, Scalar> assignments = new LinkedHashMap<>(project.assignments());
                assignments.put(column, column);
                return Optional.of(new Project(input.get(), assignments));
            }
            if (input.isPresent()) {
                inputs.set(index, input.get());
                return Optional.of(rows.withInputs(ImmutableList.copyOf(inputs)));
            }
        }
        return Optional.empty();
    }

    private static Map<Column, Scalar> definitions(Relation rows)
    {
        Map<Column, Scalar> definitions = new HashMap<>();
        for (Relation node : rows.descendants()) {
            if (node instanceof Project project) {
                project.assignments().forEach((column, value) -> {
                    if (!project.passes(column)) {
                        definitions.put(column, value);
                    }
                });
            }
        }
        return definitions;
    }

    private static Scalar inline(Scalar value, Map<Column, Scalar> definitions)
    {
        return value.replace(leaf -> Optional.ofNullable(leaf instanceof Column column ? definitions.get(column) : null)
                .map(definition -> inline(definition, definitions))
                .orElse(leaf));
    }
}
