package io.trino.plugin.icebergmv.sandbox.benchmark;

import io.trino.plugin.icebergmv.sandbox.SandboxException;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Map;

import static java.lang.Double.NaN;
import static java.lang.Double.POSITIVE_INFINITY;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestInexactValues
{
    @Test
    void testToleratesLastBits()
    {
        assertThatCode(() -> {
            row("a", 0.1 + 0.2).checkCloseTo("a view", row("a", 0.3));
            row("a", NaN).checkCloseTo("a view", row("a", NaN));
        }).doesNotThrowAnyException();
    }

    @Test
    void testFindsDifferences()
    {
        assertDiffer(row("a", 1_000_000.01), row("a", 1_000_000));
        assertDiffer(row("a", 1), row("b", 1));
        assertDiffer(row("a", 0), row("a", NaN));
        assertDiffer(row("a", 1), row("a", POSITIVE_INFINITY));
    }

    private static void assertDiffer(InexactValues first, InexactValues second)
    {
        assertThatThrownBy(() -> first.checkCloseTo("a view", second)).isInstanceOf(SandboxException.class).hasMessageStartingWith("Wrong result from a view");
        assertThatThrownBy(() -> second.checkCloseTo("a view", first)).isInstanceOf(SandboxException.class);
    }

    private static InexactValues row(String text, double amount)
    {
        return new InexactValues(Map.of("amount", 1e-9), Map.of(text, List.of(amount)));
    }
}
