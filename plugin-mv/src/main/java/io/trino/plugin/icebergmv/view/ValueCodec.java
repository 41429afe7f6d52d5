package io.trino.plugin.icebergmv.view;

import io.airlift.slice.Slice;
import io.trino.spi.TrinoException;
import io.trino.spi.block.Block;
import io.trino.spi.block.VariableWidthBlock;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.ValueSet;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.BigintType;
import io.trino.spi.type.BooleanType;
import io.trino.spi.type.CharType;
import io.trino.spi.type.Chars;
import io.trino.spi.type.DateType;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.DoubleType;
import io.trino.spi.type.IntegerType;
import io.trino.spi.type.LongTimestampWithTimeZone;
import io.trino.spi.type.MapType;
import io.trino.spi.type.RealType;
import io.trino.spi.type.RowType;
import io.trino.spi.type.SmallintType;
import io.trino.spi.type.StandardTypes;
import io.trino.spi.type.TimeType;
import io.trino.spi.type.TimeWithTimeZoneType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.TinyintType;
import io.trino.spi.type.Type;
import io.trino.spi.type.TypeOperators;
import io.trino.spi.type.UuidType;
import io.trino.spi.type.VarbinaryType;
import io.trino.spi.type.VarcharType;
import io.trino.spi.type.VariantType;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.DateTimeEncoding.packDateTimeWithZone;
import static io.trino.spi.type.DateTimeEncoding.unpackMillisUtc;
import static io.trino.spi.type.DateTimeEncoding.unpackZoneKey;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.TimeType.TIME_MICROS;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static io.trino.spi.type.TimestampType.TIMESTAMP_MICROS;
import static io.trino.spi.type.TimestampWithTimeZoneType.TIMESTAMP_TZ_MICROS;
import static io.trino.spi.type.VarbinaryType.VARBINARY;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static java.util.Locale.ENGLISH;
import static java.util.function.Function.identity;

/**
 * How values of any Trino type are held in an Iceberg type.
 *
 * @param keepsValues whether a value's stack form is the same in both types, so that predicates carry over
 * @param losesZone whether decoding gives UTC for every zoned timestamp
 */
public record ValueCodec(BlockConverter encoder, BlockConverter decoder, boolean keepsValues, boolean losesZone)
{
    private static final int ICEBERG_PRECISION = 6;

    /**
     * The form that other engines understand best. It is exact, but for the zone of a timestamp.
     */
    public static ValueCodec forReaders(Type type, TypeOperators operators)
    {
        return of(type, Zones.DROP, operators);
    }

    public static ValueCodec exact(Type type, TypeOperators operators)
    {
        return of(type, Zones.KEEP, operators);
    }

    public static ValueCodec unchanged(Type type)
    {
        return relabeled(type, type, true);
    }

    public Type storedType()
    {
        return encoder.to();
    }

    public Optional<Domain> toStored(Domain domain)
    {
        if (domain.getType().equals(storedType())) {
            return Optional.of(domain);
        }
        if (!keepsValues) {
            return Optional.empty();
        }
        List<Range> ranges = domain.getValues().getRanges().getOrderedRanges().stream().map(this::toStored).collect(toImmutableList());
        return Optional.of(Domain.create(ValueSet.copyOfRanges(storedType(), ranges), domain.isNullAllowed()));
    }

    private Range toStored(Range range)
    {
        Type type = storedType();
        Range above = range.getLowValue()
                .map(low -> range.isLowInclusive() ? Range.greaterThanOrEqual(type, low) : Range.greaterThan(type, low))
                .orElse(Range.all(type));
        Range below = range.getHighValue()
                .map(high -> range.isHighInclusive() ? Range.lessThanOrEqual(type, high) : Range.lessThan(type, high))
                .orElse(Range.all(type));
        return above.intersect(below).orElseThrow();
    }

    /**
     * Whether a value has a timestamp outside UTC anywhere in it.
     */
    public static boolean hasZone(Type type, Block block, int position)
    {
        return NestedValues.anyMatch(type, block, position, (part, values, index) -> switch (part) {
            case TimestampWithTimeZoneType zoned when zoned.isShort() -> !unpackZoneKey(zoned.getLong(values, index)).equals(UTC_KEY);
            case TimestampWithTimeZoneType zoned -> ((LongTimestampWithTimeZone) zoned.getObject(values, index)).getTimeZoneKey() != UTC_KEY.getKey();
            default -> false;
        });
    }

    private static ValueCodec of(Type type, Zones zones, TypeOperators operators)
    {
        return switch (type) {
            case BooleanType _, IntegerType _, BigintType _, RealType _, DoubleType _, DecimalType _ -> unchanged(type);
            case DateType _, VarbinaryType _, UuidType _, VariantType _ -> unchanged(type);
            case TinyintType _, SmallintType _ -> new ValueCodec(
                    BlockConverter.ofValues(type, INTEGER, identity()),
                    BlockConverter.ofValues(INTEGER, type, identity()),
                    true,
                    false);
            case VarcharType _ -> relabeled(type, VARCHAR, true);
            case CharType charType -> converted(
                    type,
                    VARCHAR,
                    value -> Chars.padSpaces((Slice) value, charType),
                    value -> Chars.trimTrailingSpaces((Slice) value));
            case TimeType time when time.getPrecision() <= ICEBERG_PRECISION -> relabeled(type, TIME_MICROS, true);
            case TimestampType timestamp when timestamp.getPrecision() <= ICEBERG_PRECISION -> relabeled(type, TIMESTAMP_MICROS, true);
            case TimestampWithTimeZoneType zoned when zones == Zones.DROP && zoned.getPrecision() <= ICEBERG_PRECISION -> instant(zoned);
            case TimeType _, TimeWithTimeZoneType _, TimestampType _, TimestampWithTimeZoneType _ ->
                    converted(
                            type,
                            VARCHAR,
                            value -> utf8Slice(TemporalText.format(type, value)),
                            value -> TemporalText.parse(type, ((Slice) value).toStringUtf8()));
            case ArrayType array -> {
                ValueCodec element = of(array.getElementType(), zones, operators);
                yield nested(type, new ArrayType(element.storedType()), List.of(element));
            }
            case MapType map -> {
                ValueCodec key = of(map.getKeyType(), zones, operators);
                ValueCodec value = of(map.getValueType(), zones, operators);
                yield nested(type, new MapType(key.storedType(), value.storedType(), operators), List.of(key, value));
            }
            case RowType row -> {
                List<ValueCodec> fields = row.getFields().stream().map(field -> of(field.getType(), zones, operators)).collect(toImmutableList());
                yield nested(type, storedRow(row, fields), fields);
            }
            default -> opaque(type);
        };
    }

    private static ValueCodec opaque(Type type)
    {
        if (type.getBaseName().equals(StandardTypes.JSON)) {
            return relabeled(type, VARCHAR, false);
        }
        if (type.getValueBlockType() == VariableWidthBlock.class) {
            return relabeled(type, VARBINARY, false);
        }
        // Intervals, addresses, and the type of NULL
        Type stored = Map.<Class<?>, Type>of(long.class, BIGINT, Slice.class, VARBINARY, boolean.class, BOOLEAN).get(type.getJavaType());
        if (stored == null) {
            throw new TrinoException(NOT_SUPPORTED, "A materialized view cannot store a value of type " + type.getDisplayName());
        }
        return converted(type, stored, identity(), identity());
    }

    private static ValueCodec instant(TimestampWithTimeZoneType type)
    {
        if (!type.isShort()) {
            return new ValueCodec(BlockConverter.none(type, TIMESTAMP_TZ_MICROS), BlockConverter.none(TIMESTAMP_TZ_MICROS, type), true, true);
        }
        return new ValueCodec(
                BlockConverter.ofValues(
                        type,
                        TIMESTAMP_TZ_MICROS,
                        value -> LongTimestampWithTimeZone.fromEpochMillisAndFraction(unpackMillisUtc((long) value), 0, UTC_KEY)),
                BlockConverter.ofValues(
                        TIMESTAMP_TZ_MICROS,
                        type,
                        value -> packDateTimeWithZone(((LongTimestampWithTimeZone) value).getEpochMillis(), UTC_KEY)),
                false,
                true);
    }

    // Iceberg needs each field to have a name of its own
    private static RowType storedRow(RowType row, List<ValueCodec> fields)
    {
        long names = row.getFields().stream().flatMap(field -> field.getName().stream()).map(name -> name.toLowerCase(ENGLISH)).distinct().count();
        return RowType.from(IntStream.range(0, fields.size())
                .mapToObj(index -> RowType.field(
                        names == fields.size() ? row.getFields().get(index).getName().orElseThrow() : "field" + index,
                        fields.get(index).storedType()))
                .collect(toImmutableList()));
    }

    private static ValueCodec nested(Type type, Type stored, List<ValueCodec> parts)
    {
        return new ValueCodec(
                BlockConverter.ofParts(type, stored, parts.stream().map(ValueCodec::encoder).collect(toImmutableList())),
                BlockConverter.ofParts(stored, type, parts.stream().map(ValueCodec::decoder).collect(toImmutableList())),
                false,
                parts.stream().anyMatch(ValueCodec::losesZone));
    }

    private static ValueCodec relabeled(Type type, Type stored, boolean keepsValues)
    {
        return new ValueCodec(BlockConverter.none(type, stored), BlockConverter.none(stored, type), keepsValues, false);
    }

    private static ValueCodec converted(Type type, Type stored, Function<Object, Object> encode, Function<Object, Object> decode)
    {
        return new ValueCodec(BlockConverter.ofValues(type, stored, encode), BlockConverter.ofValues(stored, type, decode), false, false);
    }

    private enum Zones
    {
        KEEP,
        DROP,
    }
}
