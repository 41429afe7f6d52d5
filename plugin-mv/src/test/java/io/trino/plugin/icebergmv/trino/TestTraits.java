package io.trino.plugin.icebergmv.trino;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;
import io.airlift.slice.Slice;
import io.trino.Session;
import io.trino.metadata.InternalFunctionBundle;
import io.trino.metadata.TestingFunctionResolution;
import io.trino.plugin.icebergmv.common.semantics.BuiltinFunctions;
import io.trino.plugin.icebergmv.common.semantics.CastTraits;
import io.trino.plugin.icebergmv.common.semantics.Dependency;
import io.trino.plugin.icebergmv.common.semantics.Grain;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.plugin.icebergmv.common.semantics.ZonedTruncation;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.LakeQueryRunner;
import io.trino.spi.Plugin;
import io.trino.spi.TrinoException;
import io.trino.spi.function.FunctionMetadata;
import io.trino.spi.function.InvocationConvention;
import io.trino.spi.function.LanguageFunctionEngine;
import io.trino.spi.function.ScalarFunction;
import io.trino.spi.function.ScalarFunctionImplementation;
import io.trino.spi.function.SqlType;
import io.trino.spi.session.PropertyMetadata;
import io.trino.spi.type.Type;
import io.trino.sql.InterpretedFunctionInvoker;
import io.trino.sql.PlannerContext;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.time.ZoneId;
import java.time.zone.ZoneOffsetTransition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.operator.scalar.timestamptz.DateTrunc.truncate;
import static io.trino.plugin.icebergmv.algebra.Sql.literal;
import static io.trino.plugin.icebergmv.common.semantics.Dependency.TIME_ZONE;
import static io.trino.plugin.icebergmv.common.semantics.Dependency.TODAY;
import static io.trino.plugin.icebergmv.incremental.Technique.APPEND_ONLY;
import static io.trino.spi.type.DateTimeEncoding.packDateTimeWithZone;
import static io.trino.spi.type.DateTimeEncoding.unpackMillisUtc;
import static io.trino.spi.type.TimeZoneKey.getTimeZoneKey;
import static io.trino.spi.type.TypeUtils.writeNativeValue;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static java.util.Locale.ENGLISH;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * The listed facts about SQL agree with what Trino does, and what is not listed is not trusted.
 */
@Tag("quick")
final class TestTraits
{
    @Test
    void testEveryFunctionIsClassified()
    {
        Set<String> shipped = new TestingFunctionResolution().listGlobalFunctions().stream()
                .map(FunctionMetadata::getNames)
                .flatMap(Set::stream)
                .map(name -> name.toLowerCase(ENGLISH))
                .collect(toImmutableSet());
        assertThat(Sets.symmetricDifference(shipped, BuiltinFunctions.names())).isEmpty();
    }

    @Test
    void testEveryTypeOfAFunctionIsKnown()
    {
        Lake lake = new Lake();
        List<String> types = lake.query("SELECT type_name FROM system.jdbc.types WHERE type_name NOT IN ('array', 'map', 'row', 'qdigest', 'function')")
                .getOnlyColumn().map(String.class::cast).toList();
        assertThat(types).hasSizeGreaterThan(20).allMatch(name -> TypeTraits.isKnown(lake.server().getPlannerContext().getTypeManager().fromSqlType(name)));
    }

    @Test
    void testListedCastsTakeTheGreatestValues()
    {
        PlannerContext context = new Lake().server().getPlannerContext();
        Map<String, String> greatest = new HashMap<>(Map.of(
                "tinyint", "127", "smallint", "32767", "integer", "2147483647", "bigint", "9223372036854775807",
                "real", "Infinity", "double", "NaN", "varchar", "text", "varchar(2)", "ab", "decimal(38, 2)", "9".repeat(36)));
        IntStream.of(2, 3, 5, 9, 10, 18, 19, 38).forEach(digits -> greatest.put("decimal(%s)".formatted(digits), "9".repeat(digits)));
        Session session = session("UTC", "2024-01-01T20:00:00Z");

        int safe = 0;
        for (Map.Entry<String, String> sample : greatest.entrySet()) {
            Type from = context.getTypeManager().fromSqlType(sample.getKey());
            Slice text = utf8Slice(sample.getValue());
            Object value = from.equals(VARCHAR) ? text : cast(context, session, text, VARCHAR, from).orElseThrow();
            for (Type to : greatest.keySet().stream().map(context.getTypeManager()::fromSqlType).toList()) {
                if (!from.equals(to) && !CastTraits.canFail(from, to)) {
                    assertThat(cast(context, session, value, from, to)).as("%s to %s", from, to).isPresent();
                    safe++;
                }
            }
        }
        assertThat(safe).isGreaterThan(50);
    }

    @Test
    void testCastsReadNoMoreThanIsListed()
    {
        PlannerContext context = new Lake().server().getPlannerContext();
        Map<String, String> samples = Map.of(
                "date", "2024-03-01",
                "time(3)", "10:00:00",
                "time(3) with time zone", "10:00:00 +02:00",
                "timestamp(3)", "2024-03-01 10:00:00",
                "timestamp(3) with time zone", "2024-03-01 10:00:00 Europe/Oslo");
        Session winter = session("America/New_York", "2024-01-01T20:00:00Z");
        Session summer = session("America/New_York", "2024-07-01T20:00:00Z");
        Session elsewhere = session("Asia/Tokyo", "2024-01-01T20:00:00Z");

        int dependent = 0;
        for (Map.Entry<String, String> sample : samples.entrySet()) {
            Type sampleType = context.getTypeManager().fromSqlType(sample.getKey());
            Object text = utf8Slice(sample.getValue());
            Map<Type, Object> values = Map.of(VARCHAR, text, sampleType, cast(context, winter, text, VARCHAR, sampleType).orElseThrow());
            for (Map.Entry<Type, Object> from : values.entrySet()) {
                for (Type to : samples.keySet().stream().map(context.getTypeManager()::fromSqlType).toList()) {
                    List<Optional<String>> results = Stream.of(winter, summer, elsewhere)
                            .map(session -> cast(context, session, from.getValue(), from.getKey(), to).map(value -> String.valueOf(
                                    to.getObjectValue(writeNativeValue(to, value), 0))))
                            .toList();
                    ImmutableSet.Builder<Dependency> seen = ImmutableSet.builder();
                    if (!results.get(0).equals(results.get(1))) {
                        seen.add(TODAY);
                    }
                    if (!results.get(0).equals(results.get(2))) {
                        seen.add(TIME_ZONE);
                    }
                    assertThat(CastTraits.dependencies(from.getKey(), to)).as("%s to %s", from.getKey(), to).containsAll(seen.build());
                    dependent += seen.build().size();
                }
            }
        }
        assertThat(dependent).isGreaterThan(10);
    }

    @Test
    void testRegularTruncationsAreSoInTrino()
    {
        for (String name : List.of(
                "America/Havana", "America/New_York", "America/Sao_Paulo", "America/St_Johns", "Asia/Kolkata",
                "Australia/Lord_Howe", "Europe/Berlin", "Pacific/Apia", "Pacific/Chatham")) {
            ZoneId zone = ZoneId.of(name);
            for (Grain grain : List.of(Grain.HOUR, Grain.DAY, Grain.MONTH)) {
                boolean regular = zone.getRules().getTransitions().stream()
                        .map(ZoneOffsetTransition::getInstant)
                        .flatMap(change -> Stream.of(-4000, -1, 0, 600, 4000, 90_000).map(change::plusSeconds))
                        .allMatch(time -> truncatesRegularly(time, zone, grain));
                assertThat(ZonedTruncation.isRegular(zone, grain)).as("%s in %s", grain, zone).isEqualTo(regular);
            }
        }
    }

    @Test
    void testImpliedCastsAndZonedTimes()
    {
        Lake lake = new Lake();
        lake.run("CREATE TABLE t AS SELECT TIMESTAMP '2024-01-01 10:00:00.000000' AS at, TIMESTAMP '2024-01-01 10:00:00.000000 UTC' AS zoned");
        for (String value : List.of(
                "parse_datetime(format_datetime(at, 'yy'), 'yy')",
                "CAST(at AS time with time zone)",
                "CAST(zoned AS time with time zone) AT TIME ZONE 'Europe/Oslo'",
                "CAST(ARRAY[at] AS array(time with time zone))")) {
            lake.assertRows(
                    "SELECT code FROM TABLE(system.explain_mv(%s, '${schema}'))".formatted(literal("SELECT %s FROM t".formatted(value))),
                    "CLOCK_FUNCTION");
        }
        Lake.View routine = lake.createView("routine", "", """
                WITH FUNCTION same(a timestamp(6), b timestamp(6) with time zone) RETURNS integer BEGIN CASE a WHEN b THEN RETURN 1; END CASE; RETURN 0; END
                SELECT same(at, zoned) AS same FROM t""");
        Lake.View between = lake.createView("between_zones", "", "SELECT at BETWEEN zoned AND zoned AS same FROM t");
        lake.setTimeZone("Asia/Tokyo");
        routine.refreshFully("SESSION_CHANGED");
        between.refreshFully("SESSION_CHANGED");
    }

    @Test
    void testOtherPluginsFunctionsAreTrustedOnlyIfNamed()
            throws IOException
    {
        Lake wary = Lake.incremental();
        wary.server().addFunctions(InternalFunctionBundle.builder().scalars(Doubling.class).build());
        Map<String, String> properties = new HashMap<>(
                LakeQueryRunner.embeddedCatalog(Files.createDirectories(LakeQueryRunner.warehouse(wary.server()).resolve("trusting"))));
        properties.put("mv.pure-functions", "Doubled, other");
        wary.server().createCatalog("trusting", "iceberg_mv", properties);
        Lake trusting = new Lake(wary.server(), "trusting");
        trusting.set("refresh_policy", "INCREMENTAL");

        wary.run("CREATE TABLE t AS SELECT BIGINT '1' AS n");
        wary.createView("SELECT doubled(n) AS n FROM t").refreshFully("NON_DETERMINISTIC_FUNCTION");
        assertThat(wary.freshness("mv")).isEqualTo("UNKNOWN");
        wary.createView("buckets", "", "SELECT lake.system.bucket(n, 4) AS bucket FROM t").assertFresh();

        trusting.run("CREATE TABLE t AS SELECT BIGINT '1' AS n");
        Lake.View view = trusting.createView("SELECT doubled(n) AS n FROM t");
        trusting.run("INSERT INTO t VALUES 2");
        view.refresh(APPEND_ONLY);
        view.assertFresh();

        wary.server().installPlugin(new Plugin()
        {
            @Override
            public Iterable<LanguageFunctionEngine> getLanguageFunctionEngines()
            {
                return List.of(new DoublingLanguage());
            }
        });
        String explain =
                "SELECT incremental FROM TABLE(system.explain_mv(" +
                        "'WITH FUNCTION other(n bigint) RETURNS bigint LANGUAGE doubling AS $$\n$$ SELECT other(n) FROM t', " +
                "'${schema}'))";
        wary.assertRows(explain, "false");
        trusting.assertRows(explain, "true");
    }

    private static boolean truncatesRegularly(Instant time, ZoneId zone, Grain grain)
    {
        long value = packDateTimeWithZone(time.toEpochMilli(), zone.getId());
        long start = truncate(utf8Slice(grain.name()), value);
        boolean samePeriod = grain.floor(Instant.ofEpochMilli(unpackMillisUtc(start)).atZone(zone).toLocalDateTime())
                .equals(grain.floor(time.atZone(zone).toLocalDateTime()));
        return samePeriod && Stream.of(Grain.values())
                .filter(grain::divides)
                .allMatch(coarser -> truncate(utf8Slice(coarser.name()), start) == truncate(utf8Slice(coarser.name()), value));
    }

    private static Session session(String zone, String start)
    {
        return Session.builder(LakeQueryRunner.session()).setTimeZoneKey(getTimeZoneKey(zone)).setStart(Instant.parse(start)).build();
    }

    private static Optional<Object> cast(PlannerContext context, Session session, Object value, Type from, Type to)
    {
        try {
            return Optional.of(
                    new InterpretedFunctionInvoker(context.getFunctionManager())
                            .invoke(context.getMetadata().getCoercion(from, to), session.toConnectorSession(), value));
        }
        catch (TrinoException _) {
            return Optional.empty();
        }
    }

    private static final class DoublingLanguage
            implements LanguageFunctionEngine
    {
        @Override
        public String getLanguage()
        {
            return "DOUBLING";
        }

        @Override
        public List<PropertyMetadata<?>> getFunctionProperties()
        {
            return List.of();
        }

        @Override
        public void validateScalarFunction(Type result, List<Type> arguments, String definition, Map<String, Object> properties) {}

        @Override
        public ScalarFunctionImplementation getScalarFunctionImplementation(
                Type result,
                List<Type> arguments,
                String definition,
                Map<String, Object> properties,
                InvocationConvention convention)
        {
            throw new UnsupportedOperationException("The test only analyzes its calls");
        }
    }

    public static final class Doubling
    {
        private Doubling() {}

        @ScalarFunction
        @SqlType("bigint")
        public static long doubled(@SqlType("bigint") long value)
        {
            return 2 * value;
        }
    }
}
