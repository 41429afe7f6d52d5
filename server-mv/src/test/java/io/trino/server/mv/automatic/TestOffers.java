package io.trino.server.mv.automatic;

import io.trino.server.mv.advisor.Recommendation;
import io.trino.server.mv.automatic.Journal.Acquaintance;
import io.trino.server.mv.automatic.Situation.Proposal;
import io.trino.spi.connector.CatalogSchemaTableName;
import org.junit.jupiter.api.Test;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;

import static io.trino.server.mv.automatic.Simulation.LIMITS;
import static org.assertj.core.api.Assertions.assertThat;

final class TestOffers
{
    private static final Instant NOW = Instant.parse("2025-01-01T00:00:00Z");

    @Test
    void testSavingIsSpreadOverTheLifeOfItsOwnQueries()
    {
        Offers offers = new Offers(List.of(savingOneSecondDaily(2, "young"), savingOneSecondDaily(128, "old")), List.of(), Set.of("young", "old"));
        assertThat(offers.proposals(Map.of(), LIMITS, NOW)).extracting(Proposal::worth).containsExactly(1_000L, 1_000L);
    }

    @Test
    void testMergedViewNeedsOnlyTheShapesThatStillRun()
    {
        Map<String, Acquaintance> views = Map.of(
                "partly_idle", new Acquaintance("a", 1, Set.of("first", "stopped")),
                "idle", new Acquaintance("b", 1, Set.of("stopped")),
                "needed", new Acquaintance("c", 1, Set.of("second", "third")));
        Offers offers = new Offers(List.of(), List.of(savingOneSecondDaily(1, "first", "second")), Set.of("first", "second", "third"));
        assertThat(offers.proposals(views, LIMITS, NOW)).extracting(Proposal::supersedes).containsExactly(Set.of("partly_idle"));
    }

    private static Recommendation savingOneSecondDaily(int days, String... shapes)
    {
        CatalogSchemaTableName table = new CatalogSchemaTableName("lake", "s", "t");
        String query = "SELECT %s FROM t".formatted(String.join(", ", shapes));
        Instant firstSeen = NOW.minus(Duration.ofDays(days));
        return new Recommendation(table, query, "", List.of(table), Set.of(shapes), days, firstSeen, Duration.ofSeconds(days), 10, 1_000, Duration.ZERO);
    }
}
