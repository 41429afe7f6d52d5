package io.trino.server.mv.report;

import io.trino.plugin.icebergmv.common.protocol.StoredView;
import io.trino.plugin.icebergmv.common.protocol.StoredView.Declaration;
import io.trino.plugin.icebergmv.common.protocol.StoredView.History;
import io.trino.plugin.icebergmv.common.protocol.StoredView.Refresh;
import io.trino.server.mv.choice.Verdicts.Verdict;
import io.trino.server.mv.saved.SavedDocumentsConfig;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.SchemaTableName;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

import static org.assertj.core.api.Assertions.assertThat;

@Tag("quick")
final class TestUsageLog
{
    private static final Instant NOW = Instant.now().plus(Duration.ofDays(10));

    @Test
    void testSavingsSurviveARestart(@TempDir Path directory)
    {
        SavedDocumentsConfig config = new SavedDocumentsConfig().setDirectory(directory.toString());
        UsageLog first = new UsageLog(config);
        first.finished("known", new Effort(900, 400), List.of());
        first.finished("known", new Effort(1100, 600), List.of());
        first.considered(use("a"), NOW);
        first.finished("known", new Effort(100, 50), List.of(use("a")));
        first.stop();

        UsageLog second = new UsageLog(config);
        second.finished("known", new Effort(200, 100), List.of(use("a"), use("b")));
        second.finished("unknown", new Effort(10, 20), List.of(use("a")));
        Refresh full = new Refresh(NOW, Duration.ofMillis(3010), Duration.ofMillis(1020));
        Balance balance = second.balance("lake", view(new History(List.of(full), Optional.empty(), Optional.of(full))), NOW);
        assertThat(balance.usage().lastUsed()).contains(NOW);
        assertThat(balance.usage().measured()).isEqualTo(2);
        assertThat(balance.saved()).contains(new Effort(900 + 400 + 3000, 450 + 200 + 1000));
        assertThat(balance.costsMoreThanItSaves()).contains(false);
        assertThat(second.balance("lake", view(new History(List.of(), Optional.empty(), Optional.empty())), NOW).saved()).isEmpty();
    }

    @Test
    void testForgottenRefreshesAreExtrapolated()
    {
        Refresh refresh = new Refresh(NOW.minus(Duration.ofDays(1)), Duration.ofSeconds(3), Duration.ZERO);
        StoredView view = view(new History(List.of(refresh), Optional.of(refresh.start()), Optional.empty()));
        assertThat(new UsageLog(new SavedDocumentsConfig().setDirectory(null)).balance("lake", view, NOW).refreshCpu()).isEqualTo(Duration.ofSeconds(12));
    }

    @Test
    void testFormLeavesOutLiteralsAndLayout()
    {
        String form = StatementForm.of("t", "SELECT sum(x1) FROM t WHERE k IN ('a') AND n > 1");
        assertThat(StatementForm.of("t", "/* it's 7 */ select SUM( \"x1\" )\r\nfrom t where k in ('b''--', 'ü') and n > 2.5e3 -- 8")).isEqualTo(form);
        assertThat(StatementForm.of("t", "SELECT sum(x2) FROM t WHERE k IN ('a') AND n > 1")).isNotEqualTo(form);
        assertThat(StatementForm.of("u", "SELECT sum(x1) FROM t WHERE k IN ('a') AND n > 1")).isNotEqualTo(form);
    }

    private static Verdict use(String id)
    {
        return new Verdict(new CatalogSchemaTableName("lake", "s", id), id, true, "FRESH", "", Optional.empty());
    }

    private static StoredView view(History history)
    {
        Declaration declaration = new Declaration("1", NOW.minus(Duration.ofDays(4)), "owner", "", Optional.empty(), Optional.empty(), false);
        return new StoredView(new SchemaTableName("s", "a"), "a", declaration, 0, true, 0, history);
    }
}
