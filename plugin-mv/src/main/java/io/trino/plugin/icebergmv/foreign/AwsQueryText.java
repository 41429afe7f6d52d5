package io.trino.plugin.icebergmv.foreign;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableSet;

import java.util.Set;
import java.util.regex.Pattern;

import static com.google.common.base.CharMatcher.whitespace;
import static java.util.Locale.ENGLISH;
import static java.util.regex.Pattern.CASE_INSENSITIVE;
import static java.util.regex.Pattern.UNICODE_CHARACTER_CLASS;

/**
 * Judges SQL of Spark or Redshift, which Trino cannot parse. Strings and comments count as code, since the dialects end them differently,
 * and a call of anything that is not listed is taken to read the clock.
 */
final class AwsQueryText
{
    private static final int FLAGS = CASE_INSENSITIVE | UNICODE_CHARACTER_CLASS;
    private static final Pattern CALL = Pattern.compile("(?<qualifier>\\.\\s*+)?(?<![\\w$])(?<name>[\\w$]++)\\s*+\\(", FLAGS);
    // A quote or a comment stands between the name and its arguments
    private static final Pattern HIDDEN_CALL = Pattern.compile("(?:[`\"\\]]|\\*/|--[^\\r\\n]*+)\\s*+\\(|\\.\\s*+(?:/\\*|--)", FLAGS);
    // These need no parentheses. Both dialects read some of them in a string as a time
    private static final Pattern CLOCK_OR_SESSION = Pattern.compile(
            "\\b(?:current_(?:date|time|timestamp|timezone|user|user_id|role|schema|database|catalog|aws_account|namespace)"
                    + "|localtime|localtimestamp|sysdate|user|session_user|now|today|tomorrow|yesterday|tablesample)\\b|\\$\\{",
            FLAGS);

    private static final Set<String> SYNTAX = words(
            """
            all and any array as between by case cube distinct else except exists filter from group grouping having in intersect is join lateral like
            map minus not on or over rollup row select sets some struct then union using values when where
            bpchar char character decimal numeric nvarchar varchar varying
            """);
    private static final Set<String> DETERMINISTIC = words(
            """
            avg bit_and bit_or bool_and bool_or corr count count_if covar_pop covar_samp every max median min percentile percentile_cont percentile_disc
            stddev stddev_pop stddev_samp sum var_pop var_samp variance
            cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank row_number
            cast coalesce convert decode greatest if ifnull isnotnull isnull least nullif nvl nvl2 try_cast
            abs cbrt ceil ceiling exp floor ln log log10 log2 mod pmod pow power round sign sqrt trunc
            btrim char_length concat concat_ws initcap instr lcase left len length lower lpad ltrim md5 position regexp_extract regexp_replace regexp_substr
            repeat replace reverse right rpad rtrim sha1 sha2 split split_part strpos substr substring translate trim ucase upper
            add_months date date_add date_format date_part date_sub date_trunc dateadd datediff day dayofmonth dayofweek dayofyear extract hour last_day
            make_date minute month months_between quarter second to_char to_date to_timestamp weekofyear year
            array_contains cardinality element_at explode get_json_object json_extract_path_text named_struct size
            """);

    private AwsQueryText() {}

    /**
     * Whether the same sources are sure to give the same rows.
     */
    static boolean isDeterministic(String sql)
    {
        if (CLOCK_OR_SESSION.matcher(sql).find() || HIDDEN_CALL.matcher(sql).find()) {
            return false;
        }
        return CALL.matcher(sql).results().allMatch(call -> {
            String name = call.group("name").toLowerCase(ENGLISH);
            return call.group("qualifier") == null && (SYNTAX.contains(name) || DETERMINISTIC.contains(name));
        });
    }

    private static Set<String> words(String text)
    {
        return ImmutableSet.copyOf(Splitter.on(whitespace()).omitEmptyStrings().split(text));
    }
}
