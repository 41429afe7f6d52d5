package io.trino.plugin.icebergmv.incremental;

import com.google.common.collect.Comparators;
import com.google.common.collect.Maps;
import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.spi.connector.CatalogSchemaTableName;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static java.util.stream.Collectors.joining;

/**
 * What refreshes of a query will read, found by deriving the update for a change to each of its tables in turn.
 *
 * @param whyRecomputed present if each of those changes needs a full refresh
 * @param reads a clause for each table
 */
public record Forecast(Optional<Reason> whyRecomputed, String reads)
{
    private enum Extent
    {
        CHANGE("changed rows only"),
        MATCHES_AFTER_DELETES("changed rows, and after deletes the rows with the same keys"),
        MATCHES("changed rows, and the rows with the same keys"),
        ALL_ON_OCCASION("changed rows, and all rows whenever those are not enough"),
        ALL("all rows");

        private final String text;

        Extent(String text)
        {
            this.text = text;
        }
    }

    public static Forecast of(Maintenance rules, SourceFacts facts)
    {
        Set<CatalogSchemaTableName> tables = rules.scannedColumns().keySet();
        Map<CatalogSchemaTableName, Extent> extents = new LinkedHashMap<>(Maps.toMap(tables, _ -> Extent.CHANGE));
        Map<CatalogSchemaTableName, Reason> recomputing = new LinkedHashMap<>();
        for (CatalogSchemaTableName changed : tables) {
            for (boolean removes : List.of(false, true)) {
                switch (rules.update(new SupposedInputs(rules.writeColumns().rows(), facts, changed, removes))) {
                    case Outcome.Possible(Maintenance.Update update) ->
                            extents.replaceAll((table, known) -> Comparators.max(known, extent(update.reads(), table, removes)));
                    case Outcome.Blocked(Reason reason) when !removes -> recomputing.put(changed, reason);
                    case Outcome.Blocked<Maintenance.Update> _ -> {}
                }
            }
        }
        if (!tables.isEmpty() && recomputing.size() == tables.size()) {
            return inFull(recomputing.values().iterator().next());
        }
        String reads = extents.entrySet().stream()
                .map(table -> "%s: %s".formatted(
                        table.getKey().getSchemaTableName(),
                        recomputing.containsKey(table.getKey()) ? "a change to it recomputes the query" : table.getValue().text))
                .collect(joining("; "));
        return new Forecast(Optional.empty(), reads);
    }

    public static Forecast inFull(Reason reason)
    {
        return new Forecast(Optional.of(reason), "All that the query reads");
    }

    private static Extent extent(Maintenance.Reads reads, CatalogSchemaTableName table, boolean removes)
    {
        if (reads.wholeTables().contains(table)) {
            return Extent.ALL;
        }
        if (reads.scans().containsKey(SupposedInputs.signedName(Sql.name(table)))) {
            return Extent.ALL_ON_OCCASION;
        }
        if (reads.scans().containsKey(Sql.name(table))) {
            return removes ? Extent.MATCHES_AFTER_DELETES : Extent.MATCHES;
        }
        return Extent.CHANGE;
    }
}
