package io.trino.server.mv.random;

import com.google.common.collect.Multiset;
import com.google.common.collect.TreeMultiset;
import io.airlift.log.Logger;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

import static java.util.Comparator.comparingInt;
import static java.util.stream.Collectors.joining;

/**
 * What all the scenarios of a run did, and their failures by symptom.
 */
final class Report
{
    static final String REFRESHES = "refreshes";
    static final String REWRITES = "rewrites";
    static final String NOT_REWRITTEN = "not rewritten";

    private static final Logger log = Logger.get(Report.class);

    private final Map<String, Multiset<String>> counts = new TreeMap<>();
    private final Map<String, List<Failure>> failures = new TreeMap<>();

    private record Failure(long seed, String text) {}

    synchronized void count(String topic, String outcome)
    {
        outcomes(topic).add(outcome);
    }

    synchronized int total(String topic)
    {
        return outcomes(topic).size();
    }

    synchronized int total(String topic, String prefix)
    {
        return (int) outcomes(topic).stream().filter(outcome -> outcome.startsWith(prefix)).count();
    }

    /**
     * For a generated statement that the server refused, which wastes time and is no fault.
     */
    void note(String sql, StatementFailure failure)
    {
        log.info("Refused %s: %s", sql, failure.getMessage());
    }

    synchronized void fail(long seed, String symptom, String detail, String statements)
    {
        String text = "-- Seed %s, %s\n%s-- %s\n".formatted(seed, symptom, statements, detail);
        log.error("\n%s", text);
        failures.computeIfAbsent(symptom, _ -> new ArrayList<>()).add(new Failure(seed, text));
    }

    synchronized String counts()
    {
        return counts.entrySet().stream().map(entry -> "%s %s: %s".formatted(entry.getValue().size(), entry.getKey(), entry.getValue())).collect(joining("\n"));
    }

    synchronized List<String> symptoms()
    {
        return failures.entrySet().stream()
                .map(entry -> "%s x %s, seeds %s".formatted(
                        entry.getValue().size(),
                        entry.getKey(),
                        entry.getValue().stream().map(Failure::seed).distinct().limit(5).toList()))
                .toList();
    }

    /**
     * The shortest of each symptom.
     */
    synchronized String examples()
    {
        return failures.values().stream()
                .map(group -> group.stream().map(Failure::text).min(comparingInt(String::length)).orElseThrow())
                .collect(joining("\n"));
    }

    private Multiset<String> outcomes(String topic)
    {
        return counts.computeIfAbsent(topic, _ -> TreeMultiset.create());
    }
}
