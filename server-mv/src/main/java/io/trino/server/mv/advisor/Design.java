package io.trino.server.mv.advisor;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableSortedMap;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.trino.plugin.icebergmv.common.semantics.Grain;
import io.trino.server.mv.workload.Shape.Measure;
import io.trino.server.mv.workload.Shape.Period;
import io.trino.server.mv.workload.Term;
import io.trino.server.mv.workload.UniqueNames;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Comparator.comparing;
import static java.util.Locale.ENGLISH;
import static java.util.stream.Collectors.joining;

/**
 * A view that could be advised: the groups of a star.
 *
 * @param periods for each time column that is a key, its period
 */
record Design(Star star, Set<Term> values, Map<Term, Grain> periods, Set<Measure> measures)
{
    private static final Comparator<Term> BY_TEXT = comparing(Term::toString);
    private static final int MAX_NAME_LENGTH = 48;
    private static final int NAMED_KEYS = 2;
    private static final Pattern NOT_ASCII_WORD = Pattern.compile("[^a-z0-9]+");
    private static final Pattern NOT_WORD = Pattern.compile("[^\\p{L}\\p{M}0-9]+");
    private static final Pattern FIRST_FUNCTION = Pattern.compile("\\b(?!nullif|coalesce|decimal|varchar|timestamp)([a-z_0-9]+)\\(");

    /**
     * Leaves out the keys and the measures that follow from other keys.
     */
    Design
    {
        Set<Term> plain = values.stream().filter(value -> value.asColumn().isPresent()).collect(toImmutableSet());
        values = values.stream()
                .filter(value -> plain.contains(value) || !value.columns().stream().map(Term::of).allMatch(plain::contains))
                .sorted(BY_TEXT)
                .collect(toImmutableSet());
        periods = ImmutableSortedMap.copyOf(Maps.filterKeys(periods, column -> !plain.contains(column)), BY_TEXT);
        measures = Stream.concat(Stream.of(Measure.ROW_COUNT), measures.stream().sorted(comparing(measure -> measure.call().toString())))
                .filter(measure -> !(measure.readsOnlyDistinctValues() && measure.argument().filter(plain::contains).isPresent()))
                .collect(toImmutableSet());
    }

    Design union(Design other)
    {
        Map<Term, Grain> finer = new HashMap<>(periods);
        other.periods.forEach((column, grain) -> finer.merge(column, grain, Grain::meet));
        return new Design(star.union(other.star), Sets.union(values, other.values), finer, Sets.union(measures, other.measures));
    }

    List<Term> keys()
    {
        return Stream.concat(periods.entrySet().stream().map(period -> new Period(period.getKey(), period.getValue()).term()), values.stream())
                .distinct()
                .toList();
    }

    /**
     * Those whose distinct values decide its size.
     */
    Set<Term> sizingTerms()
    {
        return Stream.concat(keys().stream(), measures.stream().filter(Measure::readsOnlyDistinctValues).flatMap(measure -> measure.argument().stream()))
                .collect(toImmutableSet());
    }

    String query()
    {
        UnaryOperator<String> aliases = star.aliases();
        UniqueNames names = new UniqueNames();
        List<Term> keys = keys();
        String columns = Stream.concat(keys.stream(), measures.stream().map(Measure::call))
                .map(term -> "    " + term.sql(aliases) + " AS " + Term.quote(names.take(nameOf(term))))
                .collect(joining(",\n"));
        String positions = IntStream.rangeClosed(1, keys.size()).mapToObj(Integer::toString).collect(joining(", "));
        return "SELECT\n" + columns + "\n" + star.from("") + (keys.isEmpty() ? "" : "\nGROUP BY " + positions);
    }

    String name()
    {
        String table = star.fact().table().getSchemaTableName().getTableName();
        String keys = keys().stream()
                .map(Design::nameOf)
                .filter(CharMatcher.ascii()::matchesAllOf)
                .limit(NAMED_KEYS)
                .collect(joining("_"));
        return plain(keys.isEmpty() ? table + "_totals" : table + "_by_" + keys, NOT_ASCII_WORD, "summary");
    }

    // Other engines read the view as a table, and some take only plain names. Letters of any script are kept, since the table has them already
    private static String nameOf(Term term)
    {
        if (term.columns().isEmpty()) {
            return "row_count";
        }
        String column = plain(term.columns().getFirst().name(), NOT_WORD, "value");
        String text = term.text().getFirst();
        if (term.asColumn().isPresent()) {
            return column;
        }
        if (text.startsWith("date_trunc('")) {
            return column + "_" + Splitter.on('\'').splitToList(text).get(1).toLowerCase(ENGLISH);
        }
        return FIRST_FUNCTION.matcher(text).results().findFirst().map(function -> function.group(1) + "_" + column).orElse(column + "_value");
    }

    private static String plain(String name, Pattern separators, String fallback)
    {
        String plain = CharMatcher.is('_').trimFrom(separators.matcher(name.toLowerCase(ENGLISH)).replaceAll("_"));
        return plain.isEmpty() ? fallback : Ascii.truncate(Character.isDigit(plain.charAt(0)) ? fallback + "_" + plain : plain, MAX_NAME_LENGTH, "");
    }
}
