package io.trino.server.mv.advisor;

import io.trino.spi.Page;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.FixedPageSource;
import io.trino.spi.connector.SourcePage;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.concurrent.CompletableFuture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestAwaitedPageSource
{
    @Test
    void testGivesUpItsThreadUntilTheRowsAreThere()
    {
        CompletableFuture<ConnectorPageSource> rows = new CompletableFuture<>();
        AwaitedPageSource source = new AwaitedPageSource(rows);
        assertThat(source.getNextSourcePage()).isNull();
        assertThat(source.isFinished()).isFalse();

        rows.complete(new FixedPageSource(List.of(new Page(3))));
        assertThat(source.getNextSourcePage()).extracting(SourcePage::getPositionCount).isEqualTo(3);
        assertThat(source.isFinished()).isTrue();
    }

    @Test
    void testFailureReachesTheReader()
    {
        TrinoException failure = new OwnQueries.AbortedException("kept queued");
        assertThatThrownBy(new AwaitedPageSource(CompletableFuture.failedFuture(failure))::getNextSourcePage).isSameAs(failure);
    }
}
