package io.trino.plugin.icebergmv.common.semantics;

import java.util.Set;
import java.util.stream.Stream;

import static java.util.stream.Collectors.toUnmodifiableSet;

/**
 * Every global function that Trino ships, by what decides its result. A function that is not listed may read anything.
 */
public final class BuiltinFunctions
{
    static final Set<String> READING_THE_CLOCK = words("now current_date $current_time $current_timestamp $localtime $localtimestamp");
    static final Set<String> NON_DETERMINISTIC = words("rand random shuffle uuid");
    static final Set<String> READING_THE_CALLER = words("current_groups version $current_catalog $current_path $current_schema $current_user");

    // Whether these read the time zone or the language depends on their arguments
    static final Set<String> READING_SETTINGS = words("""
            current_timezone from_unixtime from_unixtime_nanos from_iso8601_timestamp from_iso8601_timestamp_nanos parse_datetime date_parse
            date_format format_datetime $format at_timezone $at_timezone""");

    private static final Set<String> PURE_SCALARS = words("""
            abs acos all_match any_match array_distinct array_except array_first array_histogram array_intersect array_join array_last
            array_max array_min array_position array_remove array_sort array_union arrays_overlap asin atan atan2 bar beta_cdf bit_count
            bitwise_and bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift bitwise_right_shift_arithmetic bitwise_xor cardinality
            cbrt ceil ceiling chr codepoint color combinations combine_hash concat concat_ws contains contains_sequence cos cosh
            cosine_distance cosine_similarity crc32 date date_add date_diff date_trunc day day_of_month day_of_week day_of_year
            decode_variant degrees dot_product dow doy e element_at empty_approx_set ends_with euclidean_distance exp fail filter flatten
            floor format_number from_base from_base32 from_base64 from_base64url from_big_endian_32 from_big_endian_64 from_hex
            from_ieee754_32 from_ieee754_64 from_iso8601_date from_utf8 greatest hamming_distance hash_counts hmac_md5 hmac_sha1 hmac_sha256
            hmac_sha512 hour human_readable_seconds infinity intersection_cardinality inverse_beta_cdf inverse_normal_cdf is_finite
            is_infinite is_json_scalar is_nan jaccard_index json_array_contains json_array_get json_array_length json_extract
            json_extract_scalar json_format json_parse json_size last_day_of_month least length levenshtein_distance ln log log10 log2 lower
            lpad ltrim luhn_check map map_concat map_entries map_filter map_from_entries map_keys map_values map_zip_with md5 millisecond
            minute mod month multimap_from_entries murmur3 nan ngrams none_match normal_cdf normalize parse_data_size parse_duration
            parse_presto_data_size pi pow power quantile_at_value quarter radians reduce regexp_count regexp_extract regexp_extract_all
            regexp_like regexp_position regexp_replace regexp_split render repeat replace reverse rgb round rpad rtrim second sequence sha1
            sha256 sha512 sign sin sinh slice soundex split split_part split_to_map split_to_multimap spooky_hash_v2_32 spooky_hash_v2_64
            sqrt starts_with strpos substr substring t_cdf t_pdf tan tanh timezone timezone_hour timezone_minute title_case to_base
            to_base32 to_base64 to_base64url to_big_endian_32 to_big_endian_64 to_hex to_ieee754_32 to_ieee754_64 to_iso8601 to_milliseconds
            to_unixtime to_utf8 transform transform_keys transform_values translate trim trim_array truncate typeof upper url_decode
            url_encode url_extract_fragment url_extract_host url_extract_parameter url_extract_path url_extract_port url_extract_protocol
            url_extract_query value_at_quantile values_at_quantiles variant_is_null week week_of_year width_bucket wilson_interval_lower
            wilson_interval_upper with_timezone word_stem xxhash64 year year_of_week yow zip zip_with $internal$dynamic_filter_function
            $internal$dynamic_filter_nullable_function $internal$json_string_array_extract_scalar $internal$json_string_to_array_cast
            $internal$json_string_to_map_cast $internal$json_string_to_row_cast $json_array $json_exists $json_object $json_query
            $json_to_varbinary $json_to_varbinary_utf16 $json_to_varbinary_utf32 $json_to_varbinary_utf8 $json_to_varchar $json_value $like
            $like_pattern $not $operator$add $operator$cast $operator$comparison_unordered_first $operator$comparison_unordered_last
            $operator$divide $operator$equal $operator$hash_code $operator$identical $operator$indeterminate $operator$less_than
            $operator$less_than_or_equal $operator$modulo $operator$multiply $operator$negation $operator$read_value
            $operator$saturated_floor_cast $operator$subscript $operator$subtract $operator$xx_hash_64 $overlay $space_trimmed_length $try
            $try_cast $varbinary_to_json $varbinary_utf16_to_json $varbinary_utf32_to_json $varbinary_utf8_to_json $varchar_to_json""");

    private static final Set<String> AGGREGATES = words("""
            any_value approx_distinct approx_most_frequent approx_percentile approx_set arbitrary array_agg avg bitwise_and_agg
            bitwise_or_agg bitwise_xor_agg bool_and bool_or checksum corr count count_if covar_pop covar_samp every geometric_mean histogram
            kurtosis listagg make_set_digest map_agg map_union max max_by merge merge_set_digest min min_by multimap_agg numeric_histogram
            qdigest_agg reduce_agg regr_intercept regr_slope skewness stddev stddev_pop stddev_samp sum tdigest_agg var_pop var_samp
            variance $approx_set $internal$max_data_size_for_stats $internal$sum_data_size_for_stats""");

    private static final Set<String> WINDOW_FUNCTIONS = words("""
            cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank row_number""");

    // A server may lack these, which come with the geospatial, MongoDB and Teradata plugins
    private static final Set<String> PURE_IN_PLUGINS = words("""
            bing_tile bing_tile_at bing_tile_coordinates bing_tile_polygon bing_tile_quadkey bing_tile_zoom_level bing_tiles_around
            convex_hull_agg from_encoded_polyline from_geojson_geometry geometry_from_hadoop_shape geometry_invalid_reason
            geometry_nearest_points geometry_to_bing_tiles geometry_union geometry_union_agg great_circle_distance line_interpolate_point
            line_interpolate_points line_locate_point simplify_geometry st_area st_asbinary st_astext st_boundary st_buffer st_centroid
            st_contains st_convexhull st_coorddim st_crosses st_difference st_dimension st_disjoint st_distance st_endpoint st_envelope
            st_envelopeaspts st_equals st_exteriorring st_geometries st_geometryfromtext st_geometryn st_geometrytype st_geomfrombinary
            st_geomfromkml st_interiorringn st_interiorrings st_intersection st_intersects st_isclosed st_isempty st_isring st_issimple
            st_isvalid st_length st_linefromtext st_linestring st_multipoint st_numgeometries st_numinteriorring st_numpoints st_overlaps
            st_point st_pointn st_points st_polygon st_relate st_startpoint st_symdifference st_touches st_union st_within st_x st_xmax
            st_xmin st_y st_ymax st_ymin to_encoded_polyline to_geojson_geometry to_geometry to_spherical_geography objectid_timestamp
            timestamp_objectid char2hexint index""");
    static final Set<String> READING_SETTINGS_IN_PLUGINS = words("to_char to_date to_timestamp");

    private static final Set<String> PURE = union(PURE_SCALARS, AGGREGATES, WINDOW_FUNCTIONS);
    private static final Set<String> ALL = union(PURE, READING_THE_CLOCK, NON_DETERMINISTIC, READING_THE_CALLER, READING_SETTINGS);

    private BuiltinFunctions() {}

    /**
     * Those that the engine has with no plugin installed, hidden ones and aliases included.
     */
    public static Set<String> names()
    {
        return ALL;
    }

    static boolean isPure(String name)
    {
        return PURE.contains(name) || PURE_IN_PLUGINS.contains(name) || StateFunctions.names().contains(name);
    }

    static Set<String> words(String text)
    {
        return Set.of(text.split("\\s+"));
    }

    @SafeVarargs
    private static Set<String> union(Set<String>... sets)
    {
        return Stream.of(sets).flatMap(Set::stream).collect(toUnmodifiableSet());
    }
}
