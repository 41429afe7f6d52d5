package io.trino.server.mv.random;

import java.util.List;
import java.util.regex.Pattern;

/**
 * The functions and operators that queries are made of. A line has the kind of the result, and then SQL in which
 * {@code {KIND}} stands for an operand, {@code {=KIND}} for a literal, {@code @x} for the argument of a lambda,
 * and {@code @same} for the first operand again.
 */
final class Grammar
{
    static final Pattern HOLE = Pattern.compile("\\{(=?)([A-Z]+)}");

    static final List<Production> SCALARS = parse(
            """
            INTEGER ({INTEGER} + {INTEGER})
            INTEGER ({INTEGER} * {INTEGER})
            INTEGER ({INTEGER} % 2)
            INTEGER coalesce({INTEGER}, {=INTEGER})
            INTEGER (6 / nullif({INTEGER}, 0))
            INTEGER if({BOOLEAN}, {INTEGER}, {INTEGER})
            INTEGER length({TEXT})
            INTEGER try_cast({TEXT} AS integer)
            INTEGER year({DATE})
            INTEGER day_of_week({DATE})
            INTEGER year({TIMESTAMP})
            INTEGER hour({TIMESTAMP})
            INTEGER hour({ZONED})
            INTEGER day({ZONED})
            INTEGER timezone_minute({ZONED})
            INTEGER cardinality({ARRAY})
            INTEGER element_at({ARRAY}, 1)
            INTEGER reduce({ARRAY}, 0, (total, @x) -> total + @x * {INTEGER}, total -> total)
            INTEGER element_at({MAP}, 'a')
            INTEGER ({ROW}).a
            BIGINT ({BIGINT} / 2)
            BIGINT (- {BIGINT})
            DECIMAL ({DECIMAL} * {INTEGER})
            DECIMAL round({DECIMAL}, 1)
            WIDE (- {WIDE})
            WIDE CAST({BIGINT} AS decimal(38, 0))
            DOUBLE round({DOUBLE})
            DOUBLE ceil({DOUBLE})
            DOUBLE (- {DOUBLE})
            DOUBLE ({DOUBLE} * {INTEGER})
            DOUBLE CAST({DOUBLE} AS real)
            DOUBLE ({INTEGER} * -0.25e0)
            TEXT upper({TEXT})
            TEXT ({TEXT} || {TEXT})
            TEXT CAST({TEXT} AS varchar(1))
            TEXT CAST({INTEGER} AS varchar)
            TEXT CAST({DECIMAL} AS varchar)
            TEXT CAST({DOUBLE} AS varchar)
            TEXT CAST({ZONED} AS varchar)
            TEXT CAST({VARIANT} AS varchar)
            TEXT json_format(CAST({VARIANT} AS json))
            TEXT element_at(map_keys({MAP}), 1)
            TEXT ({ROW}).b
            TEXT JSON_VALUE({JSON}, 'lax $[0]')
            DATE CAST({TIMESTAMP} AS date)
            DATE CAST({ZONED} AS date)
            DATE date_trunc('month', {DATE})
            DATE date_trunc('week', {DATE})
            DATE date_add('day', {INTEGER}, {DATE})
            TIMESTAMP date_trunc('hour', {TIMESTAMP})
            TIMESTAMP date_trunc('day', {TIMESTAMP})
            TIMESTAMP CAST({TIMESTAMP} AS timestamp(3))
            TIMESTAMP CAST({TIMESTAMP} AS timestamp(9))
            TIMESTAMP CAST({ZONED} AS timestamp(6))
            TIMESTAMP CAST({DATE} AS timestamp(6))
            ZONED ({ZONED} AT TIME ZONE {=ZONE})
            ZONED at_timezone({ZONED}, {ZONE})
            ZONED at_timezone({ZONED}, if({INTEGER} > 0, {=ZONE}, {=ZONE}))
            ZONED date_trunc('hour', {ZONED})
            ZONED date_trunc('day', {ZONED})
            ZONED CAST({ZONED} AS timestamp(3) with time zone)
            ZONED CAST({TIMESTAMP} AS timestamp(6) with time zone)
            ZONED with_timezone({TIMESTAMP}, {=ZONE})
            ZONE if({BOOLEAN}, {=ZONE}, {=ZONE})
            ARRAY ARRAY[{INTEGER}, {INTEGER}]
            ARRAY filter({ARRAY}, @x -> @x = {INTEGER})
            ARRAY transform({ARRAY}, @x -> @x + {INTEGER})
            ARRAY array_sort({ARRAY})
            ARRAY map_values({MAP})
            MAP map_filter({MAP}, (name, @x) -> @x >= {INTEGER})
            MAP transform_values({MAP}, (name, @x) -> @x * {INTEGER})
            MAP if({BOOLEAN}, {MAP}, {=MAP})
            ROW CAST(ROW({INTEGER}, {TEXT}) AS row(a bigint, b varchar))
            VARIANT CAST({DECIMAL} AS variant)
            VARIANT if({BOOLEAN}, {VARIANT}, {=VARIANT})
            JSON JSON_ARRAY({INTEGER})
            JSON JSON_ARRAY({TEXT}, {BOOLEAN} NULL ON NULL)
            JSON JSON_OBJECT('k': {TEXT})
            JSON JSON_OBJECT('k': {JSON})
            JSON JSON_ARRAY({JSON})
            OTHER ROW({DOUBLE}, {INTEGER})
            OTHER ARRAY[{DOUBLE}]
            OTHER ARRAY[{ZONED}]
            OTHER ROW({MAP}, {TEXT})
            OTHER CAST({ZONED} AS time(6) with time zone)
            OTHER CAST({TIMESTAMP} AS time(3))
            OTHER ({TIMESTAMP} - {=TIMESTAMP})
            OTHER CAST({TEXT} AS char(3))
            OTHER to_utf8({TEXT})
            OTHER CAST({INTEGER} AS smallint)
            OTHER CAST({ARRAY} AS json)
            BOOLEAN (NOT {BOOLEAN})
            BOOLEAN ({BOOLEAN} OR {BOOLEAN})
            BOOLEAN ({INTEGER} < {INTEGER})
            BOOLEAN (1e0 / {DOUBLE} > 0)
            BOOLEAN is_nan({DOUBLE})
            BOOLEAN ({TEXT} LIKE 'a%')
            BOOLEAN ({TIMESTAMP} < {ZONED})
            BOOLEAN any_match({ARRAY}, @x -> @x > {INTEGER})
            BOOLEAN ({MAP} = {=MAP})
            BOOLEAN ({VARIANT} = {=VARIANT})
            """);

    // A sum of extreme bigints has one sign, or whether it overflows would depend on the order of the rows.
    // Adding pi keeps a moment from lying midway between two roundings. A key that ends in the value leaves no ties
    static final List<Production> AGGREGATES = parse(
            """
            INTEGER sum({INTEGER})
            INTEGER sum({INTEGER}) FILTER (WHERE {BOOLEAN})
            INTEGER count_if({BOOLEAN})
            INTEGER sum(DISTINCT {INTEGER})
            OTHER avg({INTEGER})
            BIGINT sum(abs({BIGINT} / 2))
            DECIMAL sum({DECIMAL})
            DECIMAL avg({DECIMAL})
            WIDE sum({WIDE})
            WIDE avg({WIDE})
            DOUBLE sum({DOUBLE})
            OTHER avg({DOUBLE})
            OTHER round(pi() + var_samp({DOUBLE}), 4)
            OTHER round(pi() + var_pop({INTEGER}) FILTER (WHERE {BOOLEAN}), 4)
            OTHER round(pi() + stddev({INTEGER}), 4)
            OTHER round(pi() + stddev_pop({DOUBLE}), 4)
            OTHER round(pi() + geometric_mean({DOUBLE}), 4)
            OTHER round(pi() + covar_samp({INTEGER} * 1e0, {INTEGER} * 1e0), 4)
            OTHER round(pi() + covar_pop({INTEGER} * 1e0, {INTEGER} * 1e0), 4)
            OTHER round(pi() + corr({DOUBLE} * 1e0, {INTEGER} * 1e0), 4)
            OTHER round(pi() + regr_slope({DOUBLE} * 1e0, {INTEGER} * 1e0), 4)
            OTHER round(pi() + regr_intercept({INTEGER} * 1e0, {INTEGER} * 1e0), 4)
            TEXT max_by({TEXT}, ROW({INTEGER}, @same))
            INTEGER min_by({INTEGER}, ROW({DOUBLE}, {ZONED}, @same))
            ARRAY max({INTEGER}, 2)
            BOOLEAN (any_value({ARRAY}) IS NULL)
            INTEGER approx_distinct({TEXT})
            INTEGER approx_distinct({ZONED}, 0.05)
            INTEGER cardinality(approx_set({INTEGER}))
            INTEGER approx_percentile({INTEGER}, 1)
            OTHER value_at_quantile(tdigest_agg({INTEGER}), 0)
            BOOLEAN bool_and({BOOLEAN})
            BOOLEAN bool_or({BOOLEAN})
            ARRAY array_sort(array_agg({INTEGER}))
            """);

    record Production(Kind result, String template)
    {
        boolean takes(Kind operand)
        {
            return template.contains("{" + operand + "}");
        }
    }

    private Grammar() {}

    private static List<Production> parse(String lines)
    {
        return lines.lines()
                .map(line -> new Production(Kind.valueOf(line.substring(0, line.indexOf(' '))), line.substring(line.indexOf(' ') + 1)))
                .toList();
    }
}
