package io.trino.plugin.icebergmv.refresh.plan;

import com.google.common.collect.Iterables;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.NamedProject;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.changes.FileChange;
import io.trino.plugin.icebergmv.incremental.Inputs;
import io.trino.plugin.icebergmv.incremental.Program;
import io.trino.plugin.icebergmv.maintain.Backlog;
import io.trino.plugin.icebergmv.maintain.Increment;
import io.trino.plugin.icebergmv.maintain.InspectedView;
import io.trino.plugin.icebergmv.maintain.StoredRows;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Map.Entry;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.DateType.DATE;
import static io.trino.spi.type.IntegerType.INTEGER;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

/**
 * Where a view's partitions follow its changed sources', the touched ones can be recomputed and their files dropped unread.
 *
 * @param position of the view's column that is partitioned by
 * @param condition on that column, true in exactly the touched partitions
 * @param replaced the view's files in those partitions
 */
public record PartitionOverwrite(int position, String condition, StoredRows replaced)
{
    private static final int MAX_PARTITIONS = 200;
    private static final Map<String, ChronoUnit> TIME_UNITS = Map.of(
            "year", ChronoUnit.YEARS,
            "month", ChronoUnit.MONTHS,
            "day", ChronoUnit.DAYS,
            "hour", ChronoUnit.HOURS);
    private static final LocalDateTime EPOCH = LocalDateTime.ofEpochSecond(0, 0, ZoneOffset.UTC);

    static Optional<PartitionOverwrite> of(InspectedView inspected, Increment increment, Backlog.Rows backlog, TypeManager typeManager)
    {
        MaterializedView view = inspected.view();
        StoredRows stored = increment.rows();
        PartitionSpec spec = view.table().spec();
        // Hidden rows and further stores are not partitioned
        if (backlog.changes().isEmpty() || increment.rules().hidesRows()
                || increment.rules().hasOperatorStores() || increment.rules().followsClock() || view.definition().settings().dropsRows() ||
                stored.files().stream().anyMatch(live -> live.file().specId() != spec.specId())) {
            return Optional.empty();
        }
        for (int position = 0; position < spec.fields().size(); position++) {
            PartitionField field = spec.fields().get(position);
            NestedField column = view.table().schema().findField(field.sourceId());
            int index = view.table().schema().columns().indexOf(column);
            if (index < 0
                    || !canName(field, column.type())
                    || !stored.fields().columns().get(index).codec(typeManager.getTypeOperators()).encoder().keepsBlocks()) {
                continue;
            }
            Optional<Set<Optional<Object>>> touched = touched(inspected, backlog, increment.rules().sourcesPartitionedBy(index), field, column.type());
            if (touched.isPresent() && touched.get().size() <= MAX_PARTITIONS &&
                    touched.get().stream().flatMap(Optional::stream).noneMatch(value -> isLoosePeriod(field, value))) {
                int found = position;
                return Optional.of(new PartitionOverwrite(
                        index,
                        touched.get().stream().map(value -> condition(Inputs.column(index), field, column.type(), value)).collect(joining(" OR ")),
                        stored.filter(live -> touched.get().contains(valueAt(live.file(), found)))));
            }
        }
        return Optional.empty();
    }

    /**
     * Keeps the rows of the touched partitions.
     */
    Program restrict(Program program)
    {
        Column touched = new Column(BOOLEAN);
        Relation tested = new NamedProject(
                program.writes(),
                Map.of(program.columns().values().get(position), Inputs.column(position)),
                Map.of(touched, NamedProject.text(BOOLEAN, "(" + condition + ")")));
        return program.withWrites(Filter.of(tested, touched));
    }

    /**
     * Whether a partition is a period before 1970. Iceberg files some timestamps of those under the period before,
     * and lets a filter on them pass the period after.
     */
    public static boolean isLoosePeriod(PartitionField field, Object value)
    {
        return TIME_UNITS.containsKey(field.transform().toString()) && (int) value < 0;
    }

    private static Optional<Set<Optional<Object>>> touched(
            InspectedView inspected,
            Backlog.Rows backlog,
            Map<CatalogSchemaTableName, String> sourceColumns,
            PartitionField viewField,
            Type type)
    {
        Set<Optional<Object>> values = new LinkedHashSet<>();
        for (Entry<CatalogSchemaTableName, Backlog.SourceChange> source : backlog.changes().entrySet()) {
            BaseTable table = inspected.table(source.getKey().getSchemaTableName());
            NestedField column = sourceColumns.containsKey(source.getKey())
                    ? table.schema().asStruct().caseInsensitiveField(sourceColumns.get(source.getKey()))
                    : null;
            if (column == null || !column.type().equals(type)) {
                return Optional.empty();
            }
            for (FileChange change : source.getValue().change().files()) {
                DataFile file = change.live().file();
                List<PartitionField> fields = requireNonNull(table.specs().get(file.specId())).fields();
                int position = Iterables.indexOf(fields, field -> field.sourceId() == column.fieldId() &&
                        (field.transform().isIdentity() || field.transform().toString().equals(viewField.transform().toString())));
                if (position < 0) {
                    return Optional.empty();
                }
                Optional<Object> value = valueAt(file, position);
                values.add(fields.get(position).transform().isIdentity() ? value.map(bind(viewField.transform(), type)) : value);
            }
        }
        return Optional.of(values);
    }

    @SuppressWarnings("unchecked")
    private static Function<Object, Object> bind(Transform<?, ?> transform, Type type)
    {
        return ((Transform<Object, Object>) transform).bind(type);
    }

    private static Optional<Object> valueAt(DataFile file, int position)
    {
        return Optional.ofNullable(file.partition().get(position, Object.class)).map(value -> value instanceof CharSequence text ? text.toString() : value);
    }

    private static boolean canName(PartitionField field, Type type)
    {
        return switch (type.typeId()) {
            case BOOLEAN, INTEGER, LONG, STRING -> field.transform().isIdentity();
            case DATE -> field.transform().isIdentity() || TIME_UNITS.containsKey(field.transform().toString());
            case TIMESTAMP -> TIME_UNITS.containsKey(field.transform().toString());
            default -> false;
        };
    }

    private static String condition(String column, PartitionField field, Type type, Optional<Object> partition)
    {
        if (partition.isEmpty()) {
            return column + " IS NULL";
        }
        if (partition.get() instanceof String text) {
            return column + " = " + Sql.literal(text);
        }
        if (type.typeId() != Type.TypeID.DATE && field.transform().isIdentity()) {
            return "%s = %s".formatted(column, partition.get());
        }
        ChronoUnit unit = TIME_UNITS.getOrDefault(field.transform().toString(), ChronoUnit.DAYS);
        LocalDateTime start = EPOCH.plus((Integer) partition.get(), unit);
        return "(%s >= %s AND %s < %s)".formatted(column, literal(start, type), column, literal(start.plus(1, unit), type));
    }

    private static String literal(LocalDateTime time, Type type)
    {
        if (type instanceof Types.TimestampType timestamp) {
            return "TIMESTAMP '%s %s%s'".formatted(time.toLocalDate(), time.toLocalTime(), timestamp.shouldAdjustToUTC() ? " UTC" : "");
        }
        return "DATE '%s'".formatted(time.toLocalDate());
    }
}
