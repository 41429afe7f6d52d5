package io.trino.server.mv;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;

import static java.util.stream.Collectors.joining;

/**
 * A fact table whose joins each keep every row once: a snowflake, a table in two roles and a composite key.
 * It generates views and queries over some of the joins, and changes that break and mend them.
 */
final class StarSchema
{
    /**
     * @param parent the alias that the join hangs from
     */
    private record Join(String alias, String parent, String text, List<String> columns) {}

    private static final List<Join> JOINS = List.of(
            new Join("f", "r", "firms f ON r.firm = f.firm", List.of("f.firm_name", "f.firm")),
            new Join("c", "f", "countries c ON f.country = c.country", List.of("c.continent")),
            new Join("p", "r", "zones p ON r.pickup = p.zone", List.of("p.district", "p.zone")),
            new Join("d", "r", "zones d ON r.dropoff = d.zone", List.of("d.district")),
            new Join("t", "r", "tariffs t ON r.firm = t.firm AND r.night = t.night", List.of("t.rate")));

    private static final Map<String, String> FACT_KEYS = Map.of("f.firm", "r.firm", "p.zone", "r.pickup");
    private static final List<String> NESTED_JOINS = List.of(
            "(firms f LEFT JOIN countries c ON f.country = c.country)",
            "(countries c RIGHT JOIN firms f ON f.country = c.country)",
            "((SELECT * FROM firms) f LEFT JOIN (SELECT * FROM countries) c ON c.country = f.country)");
    // Each is followed by what undoes it
    private static final List<List<String>> BREAKS = List.of(
            List.of("INSERT INTO rides VALUES (900, 7, 1, 1, true, 5)", "DELETE FROM rides WHERE id = 900"),
            List.of("INSERT INTO rides VALUES (901, 1, NULL, 8, false, 5)", "UPDATE rides SET pickup = 1, dropoff = 2 WHERE id = 901"),
            List.of("UPDATE firms SET firm = 2 WHERE firm = 0", "UPDATE firms SET firm = 0 WHERE firm_name = 'Arrow'"),
            List.of("INSERT INTO zones VALUES (1, 'twin')", "DELETE FROM zones WHERE district = 'twin'"),
            List.of("INSERT INTO zones VALUES (8, 'spare'), (8, 'spare'), (NULL, 'spare')", "DELETE FROM zones WHERE district = 'spare'"),
            List.of("UPDATE countries SET country = 'xx' WHERE country = 'de'", "UPDATE countries SET country = 'de' WHERE country = 'xx'"),
            List.of("INSERT INTO tariffs VALUES (1, true, 99)", "DELETE FROM tariffs WHERE rate = 99"));

    private static final List<String> HARMLESS = List.of(
            "INSERT INTO rides SELECT id + 100, firm, dropoff, pickup, night, minutes + 1 FROM rides WHERE id < 4",
            "DELETE FROM rides WHERE id IN (SELECT max(id) FROM rides WHERE id < 100)",
            "UPDATE rides SET minutes = minutes + 2 WHERE id % 5 = 0",
            "INSERT INTO zones SELECT max(zone) + 10, 'new' FROM zones");

    private final Random random;
    private final List<Join> joins;
    private final boolean grouped;
    private Optional<String> mend = Optional.empty();

    StarSchema(Random random)
    {
        this.random = random;
        this.joins = Stream.generate(() -> some(JOINS, 0.75)).filter(chosen -> chosen.size() > 1).findFirst().orElseThrow();
        this.grouped = random.nextInt(4) > 0;
    }

    static void createTables(Client client)
    {
        client.run("CREATE TABLE firms AS SELECT * FROM (VALUES (0, 'Arrow', 'de'), (1, 'Bolt', 'de'), (2, 'Comet', 'jp')) t(firm, firm_name, country)");
        client.run("CREATE TABLE countries AS SELECT * FROM (VALUES ('de', 'Europe'), ('jp', 'Asia')) t(country, continent)");
        client.run("CREATE TABLE zones AS SELECT n AS zone, 'district ' || CAST(n % 2 AS varchar) AS district FROM UNNEST(sequence(0, 4)) u(n)");
        client.run("CREATE TABLE tariffs AS SELECT CAST(n % 3 AS integer) AS firm, n < 3 AS night, n AS rate FROM UNNEST(sequence(0, 5)) u(n)");
        client.run("""
                CREATE TABLE rides AS
                SELECT n AS id, CAST(n % 3 AS integer) AS firm, n % 5 AS pickup, CAST(n * 2 % 5 AS integer) AS dropoff, n % 4 = 0 AS night,
                    CAST(n % 7 AS integer) AS minutes
                FROM UNNEST(sequence(1, 60)) u(n)
                """);
    }

    String view()
    {
        List<String> keys = columnsOf(joins).stream().flatMap(this::eitherOrBothSides).distinct().toList();
        String named = keys.stream().map(key -> key + " AS " + key.replace('.', '_')).collect(joining(", "));
        String from = from(joins) + (random.nextInt(4) == 0 ? " WHERE r.minutes > 0" : "");
        return grouped
                ? "SELECT %s, %s sum(r.minutes) AS minutes, max(r.minutes) AS longest FROM %s GROUP BY %s"
                .formatted(named, random.nextBoolean() ? "count(*) AS n," : "count(r.id) AS n,", from, String.join(", ", keys))
                : "SELECT %s, r.id, r.minutes FROM %s".formatted(named, from);
    }

    String query(String view)
    {
        List<Join> used = some(joins, 0.4);
        List<String> available = columnsOf(used);
        columnsOf(joins).stream().filter(FACT_KEYS::containsKey).map(FACT_KEYS::get).forEach(available::add);
        String key = available.get(random.nextInt(available.size()));
        String count = view.contains("count(*)") ? "count(*)" : "count(r.id)";
        return "SELECT %s, %s, %s FROM %s%s GROUP BY 1".formatted(
                key,
                count,
                random.nextBoolean() ? "sum(r.minutes)" : "max(r.minutes)",
                random.nextBoolean() ? from(used) : nested(used),
                view.contains("WHERE") ? " WHERE r.minutes > 0" : "");
    }

    String change()
    {
        if (mend.isPresent() && random.nextInt(3) > 0) {
            String statement = mend.get();
            mend = Optional.empty();
            return statement;
        }
        if (mend.isPresent() || random.nextInt(3) == 0) {
            return HARMLESS.get(random.nextInt(HARMLESS.size()));
        }
        List<String> pair = BREAKS.get(random.nextInt(BREAKS.size()));
        mend = Optional.of(pair.getLast());
        return pair.getFirst();
    }

    private Stream<String> eitherOrBothSides(String key)
    {
        String factKey = FACT_KEYS.getOrDefault(key, key);
        return switch (random.nextInt(6)) {
            case 0, 1 -> Stream.of(factKey);
            case 2 -> Stream.of(key, factKey);
            default -> Stream.of(key);
        };
    }

    private List<Join> some(List<Join> among, double share)
    {
        List<Join> chosen = new ArrayList<>();
        for (Join join : among) {
            if (random.nextDouble() < share && (join.parent().equals("r") || chosen.stream().anyMatch(parent -> parent.alias().equals(join.parent())))) {
                chosen.add(join);
            }
        }
        return chosen;
    }

    private String from(List<Join> used)
    {
        return "rides r" + joinsTo(used);
    }

    private String nested(List<Join> used)
    {
        if (!used.containsAll(JOINS.subList(0, 2))) {
            return from(used);
        }
        String snowflake = NESTED_JOINS.get(random.nextInt(NESTED_JOINS.size()));
        return "rides r%s LEFT JOIN %s ON r.firm = f.firm".formatted(joinsTo(used.subList(2, used.size())), snowflake);
    }

    private String joinsTo(List<Join> used)
    {
        return used.stream().map(join -> (random.nextInt(3) == 0 ? " LEFT JOIN " : " JOIN ") + join.text()).collect(joining());
    }

    private static List<String> columnsOf(List<Join> used)
    {
        List<String> columns = new ArrayList<>(List.of("r.night"));
        used.forEach(join -> columns.addAll(join.columns()));
        return columns;
    }
}
