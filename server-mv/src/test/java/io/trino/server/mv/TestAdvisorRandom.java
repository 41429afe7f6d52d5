package io.trino.server.mv;

import com.google.common.collect.Lists;
import io.trino.server.mv.Trips.Advised;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

import static io.trino.server.mv.Trips.advice;
import static io.trino.server.mv.Trips.assertAnswered;
import static io.trino.server.mv.Trips.omissions;
import static io.trino.server.mv.Trips.withViews;

/**
 * Random workloads, whose advised views must answer new literals with the right rows. {@code -Dadvisor.seed} and {@code -Dadvisor.workloads} run others.
 */
final class TestAdvisorRandom
{
    private static final long SEED = Long.getLong("advisor.seed", 1);
    private static final int WORKLOADS = Integer.getInteger("advisor.workloads", 1);
    private static final int TEMPLATES = 5;

    // Each # is a digit from 1 to 4. Any one key, filter and measure leave few enough groups to be advised
    private static final List<String> KEYS = List.of(
            "tier",
            "district",
            "upper(tier)",
            "year(started)",
            "date_trunc('month', CAST(started AS timestamp))",
            "date_format(started, '%Y-%m')",
            "quarter(booked)",
            "CASE WHEN riders > # THEN 'many' ELSE 'few' END",
            "coalesce(name, 'unknown #')",
            "ROLLUP (tier, t.firm)");
    private static final List<String> FILTERS = List.of(
            "true",
            "riders IN (0, #)",
            "t.firm <> #",
            "district LIKE '%#'",
            "(tier = 'gold' OR t.firm = #)",
            "started >= TIMESTAMP '2025-01-1# 00:00:00'",
            "started BETWEEN TIMESTAMP '2025-01-0# 07:1#:00' AND TIMESTAMP '2025-03-2# 23:59:59'",
            "CAST(started AS date) < DATE '2025-03-0#'",
            "booked > DATE '2025-01-2#' - INTERVAL '#' DAY",
            "booked < CAST(started AS date)",
            "discount > 0",
            "t.firm IN (SELECT firm FROM firms WHERE name <> 'firm #')");
    private static final List<String> MEASURES = List.of(
            "count(*)",
            "sum(fare)",
            "avg(fare)",
            "min(fare), max(started)",
            "sum(fare * (1 - discount))",
            "sum(riders * 3#)",
            "sum(coalesce(fare, 4#))",
            "sum(CASE WHEN t.firm = # THEN fare ELSE 0 END)",
            "sum(CASE WHEN t.firm > # THEN 1 ELSE 0 END)",
            "count_if(t.firm < #)",
            "avg(fare) FILTER (WHERE t.firm <> #)",
            "round(stddev(fare), 3)",
            "count(DISTINCT t.firm)",
            "approx_distinct(t.firm)");

    @Test
    void testAdvisedViewsAnswerNewLiterals()
    {
        Trips trips = new Trips("random_advice");
        SoftAssertions failures = new SoftAssertions();
        for (long seed = SEED; seed < SEED + WORKLOADS; seed++) {
            Random random = new Random(seed);
            Client user = trips.as("seed_" + seed);
            List<String> templates = Stream.generate(() -> template(random)).limit(TEMPLATES).toList();
            templates.forEach(template -> Stream.of("1", "2").forEach(digit -> user.run(template.replace("#", digit))));
            List<Advised> views = advice(user);
            String context = "seed %s: %s".formatted(seed, Lists.transform(views, Advised::query));
            failures.assertThat(omissions(user)).as(context).allMatch(omission -> omission.startsWith("NOT_AGGREGATED"));
            withViews(user, views, () -> templates.forEach(template ->
                    failures.assertThatCode(() -> assertAnswered(user, template.replace("#", "3"))).as(context).doesNotThrowAnyException()));
        }
        failures.assertAll();
    }

    private static String template(Random random)
    {
        String key = pick(random, KEYS);
        String filter = pick(random, FILTERS);
        String joins = ((key + filter).contains("district") ? " JOIN zones z ON z.zone = t.zone" : "")
                + (key.contains("name") ? " LEFT JOIN firms f ON f.firm = t.firm" : "");
        String shown = key.startsWith("ROLLUP") ? "tier, t.firm" : key;
        return "SELECT %s, %s FROM trips t%s WHERE %s GROUP BY %s".formatted(shown, pick(random, MEASURES), joins, filter, key);
    }

    private static String pick(Random random, List<String> choices)
    {
        return choices.get(random.nextInt(choices.size()));
    }
}
