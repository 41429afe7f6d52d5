package io.trino.server.mv.random;

import com.google.common.collect.Multiset;
import com.google.common.collect.Multisets;
import io.trino.server.mv.random.Script.Settings;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

import static java.util.stream.Collectors.joining;

/**
 * What queries give on the base tables, for as long as those do not change.
 */
final class Oracle
{
    // Trino's split of distinct aggregates into subqueries loses the NULL group
    private static final Settings SETTINGS = Settings.PLAIN.with("distinct_aggregations_strategy", "SINGLE_STEP");

    private final Script script;
    private final Report report;
    private final Map<Question, Result> answers = new HashMap<>();

    private record Question(String zone, String sql) {}

    record Difference(String summary, String detail) {}

    Oracle(Script script, Report report)
    {
        this.script = script;
        this.report = report;
    }

    void forgetAnswers()
    {
        answers.clear();
    }

    Result answer(Query query, String zone)
            throws StatementFailure
    {
        Question question = new Question(zone, query.sql());
        if (!answers.containsKey(question)) {
            answers.put(question, script.read(SETTINGS.inZone(zone), query.sql()));
        }
        return answers.get(question);
    }

    /**
     * Pairs columns by name, since a view keeps its declared ones when its query gains more.
     */
    Optional<Difference> compare(Result actual, Query query, String zone)
            throws StatementFailure
    {
        Result expected = answer(query, zone).select(actual.names());
        if (actual.text(Cell::exact).equals(expected.text(Cell::exact))) {
            return Optional.empty();
        }
        boolean equal = actual.text(Cell::canonical).equals(expected.text(Cell::canonical));
        if (equal && hasRepresentatives(actual, expected, query, zone)) {
            return Optional.empty();
        }
        // Trino prunes some files and row groups of plain tables wrongly, as by NaN and the two zeros
        Result unpruned = script.read(SETTINGS.inZone(zone).with("allow_pushdown_into_connectors", "false"), query.sql()).select(actual.names());
        if (!unpruned.text(Cell::canonical).equals(expected.text(Cell::canonical))) {
            report.count("not compared", "Trino's answer depends on pushdown");
            return Optional.empty();
        }
        return Optional.of(describe(actual, expected, equal));
    }

    private boolean hasRepresentatives(Result actual, Result expected, Query query, String zone)
            throws StatementFailure
    {
        Optional<String> representatives = query.representatives();
        if (representatives.isEmpty()) {
            return false;
        }
        Set<Cell> allowed = new HashSet<>();
        expected.rows().forEach(allowed::addAll);
        script.read(SETTINGS.inZone(zone), representatives.get()).rows().forEach(allowed::addAll);
        return actual.rows().stream().allMatch(allowed::containsAll);
    }

    private static Difference describe(Result actual, Result expected, boolean equal)
    {
        String types = IntStream.range(0, actual.types().size())
                .filter(position -> !actual.column(position).equals(expected.column(position)))
                .mapToObj(position -> actual.types().get(position).getBaseName())
                .distinct()
                .sorted()
                .collect(joining(", "));
        String summary =
                actual.rows().size() != expected.rows().size() ? "other number of rows" : (equal ? "equal but not the same " : "other values of ") + types;
        Multiset<List<String>> got = actual.text(Cell::exact);
        Multiset<List<String>> wanted = expected.text(Cell::exact);
        return new Difference(summary, "has %s and lacks %s".formatted(Multisets.difference(got, wanted), Multisets.difference(wanted, got)));
    }
}
