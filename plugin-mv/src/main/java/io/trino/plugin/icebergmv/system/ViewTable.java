package io.trino.plugin.icebergmv.system;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import io.trino.spi.PageBuilder;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.MapBlockBuilder;
import io.trino.spi.classloader.ThreadContextClassLoader;
import io.trino.spi.connector.ColumnMetadata;
import io.trino.spi.connector.ConnectorAccessControl;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.FixedPageSource;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.connector.SystemTable;
import io.trino.spi.metrics.Distribution;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.MapType;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.spi.type.DateTimeEncoding.packDateTimeWithZone;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static io.trino.spi.type.TypeUtils.writeNativeValue;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * A system table with some rows for each view, after its {@code schema_name} and {@code view_name}.
 *
 * @param <R> what one row is made from
 */
abstract class ViewTable<R>
        implements SystemTable
{
    private final VisibleViews views;
    private final List<Column<R>> columns;
    private final ConnectorTableMetadata metadata;

    ViewTable(String name, VisibleViews views, List<Column<R>> columns)
    {
        this.views = views;
        this.columns = ImmutableList.copyOf(columns);
        this.metadata = new ConnectorTableMetadata(
                new SchemaTableName("system", name),
                Stream.concat(
                                Stream.of(new ColumnMetadata("schema_name", VARCHAR), new ColumnMetadata("view_name", VARCHAR)),
                                columns.stream().map(column -> new ColumnMetadata(column.name(), views.typeManager().fromSqlType(column.type()))))
                        .collect(toImmutableList()));
    }

    abstract List<R> rows(Report report);

    abstract List<Map<String, Object>> rows(ForeignReport report);

    @Override
    public Distribution getDistribution()
    {
        return Distribution.SINGLE_COORDINATOR;
    }

    @Override
    public ConnectorTableMetadata getTableMetadata()
    {
        return metadata;
    }

    @Override
    public ConnectorPageSource pageSource(
            ConnectorTransactionHandle transaction,
            ConnectorSession session,
            TupleDomain<Integer> constraint,
            ConnectorAccessControl accessControl)
    {
        try (ThreadContextClassLoader _ = new ThreadContextClassLoader(getClass().getClassLoader())) {
            List<Type> types = Lists.transform(metadata.getColumns(), ColumnMetadata::getType);
            PageBuilder page = new PageBuilder(types);
            VisibleViews.Found found = views.find(session, constraint, accessControl);
            for (Report report : found.own()) {
                for (R row : rows(report)) {
                    writeRow(page, report.entry().name(), column -> column.value().apply(row));
                }
            }
            for (ForeignReport report : found.foreign()) {
                for (Map<String, Object> row : rows(report)) {
                    writeRow(page, report.view().name(), column -> row.getOrDefault(column.name(), Optional.empty()));
                }
            }
            return new FixedPageSource(List.of(page.build()));
        }
    }

    private void writeRow(PageBuilder page, SchemaTableName view, Function<Column<R>, Object> values)
    {
        page.declarePosition();
        write(VARCHAR, page.getBlockBuilder(0), view.getSchemaName());
        write(VARCHAR, page.getBlockBuilder(1), view.getTableName());
        for (int index = 0; index < columns.size(); index++) {
            write(metadata.getColumns().get(index + 2).getType(), page.getBlockBuilder(index + 2), values.apply(columns.get(index)));
        }
    }

    private static void write(Type type, BlockBuilder output, @Nullable Object value)
    {
        switch (value) {
            case Optional<?> optional -> write(type, output, optional.orElse(null));
            case OptionalLong optional -> write(type, output, optional.isPresent() ? optional.getAsLong() : null);
            case String text -> type.writeSlice(output, utf8Slice(text));
            case Enum<?> constant -> write(type, output, constant.name());
            case Instant instant -> write(type, output, packDateTimeWithZone(instant.toEpochMilli(), UTC_KEY));
            case Duration duration -> write(type, output, duration.toMillis());
            case Map<?, ?> map -> ((MapBlockBuilder) output).buildEntry((keys, values) -> map.forEach((key, entry) -> {
                write(((MapType) type).getKeyType(), keys, key);
                write(((MapType) type).getValueType(), values, entry);
            }));
            case null, default -> writeNativeValue(type, output, value);
        }
    }

    record Column<R>(String name, String type, Function<R, Object> value)
    {
        static <R> Column<R> text(String name, Function<R, Object> value)
        {
            return new Column<>(name, "varchar", value);
        }

        static <R> Column<R> number(String name, Function<R, Object> value)
        {
            return new Column<>(name, "bigint", value);
        }

        static <R> Column<R> time(String name, Function<R, Object> value)
        {
            return new Column<>(name, "timestamp(3) with time zone", value);
        }

        static <R> Column<R> interval(String name, Function<R, Object> value)
        {
            return new Column<>(name, "interval day to second", value);
        }
    }
}
