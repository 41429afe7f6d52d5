package io.trino.plugin.icebergmv.sandbox.awscheck;

import com.google.common.base.CharMatcher;
import com.google.common.collect.ImmutableMultiset;
import com.google.common.collect.Multiset;
import io.trino.plugin.icebergmv.sandbox.SandboxException;
import io.trino.plugin.icebergmv.sandbox.awscheck.Verdict.Outcome;
import software.amazon.awssdk.core.exception.SdkException;

import java.io.PrintStream;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.regex.Pattern;

import static com.google.common.base.Strings.nullToEmpty;
import static com.google.common.base.Throwables.getCausalChain;
import static com.google.common.base.Throwables.getRootCause;

/**
 * Runs checks, and prints each verdict as it is reached.
 */
final class Verdicts
{
    // These say nothing about the assumption. Trino's errors arrive as text, so all are told by their text
    private static final Pattern OBSTACLE = Pattern.compile(
            "AccessDenied|Access Denied|not authorized|Insufficient Lake Formation|Status Code: (403|5\\d\\d)|ExpiredToken|" +
                    "Rate exceeded|Unable to execute HTTP request");

    private final PrintStream out;
    private final Map<Assumption, Outcome> outcomes = new EnumMap<>(Assumption.class);
    private final BooleanSupplier isCancelled;

    Verdicts(PrintStream out, BooleanSupplier isCancelled)
    {
        this.out = out;
        this.isCancelled = isCancelled;
    }

    /**
     * @return whether the assumption holds
     */
    boolean check(Assumption assumption, Supplier<Verdict> check)
    {
        Verdict verdict;
        try {
            verdict = check.get();
        }
        catch (SandboxException | SdkException e) {
            verdict = preventsCheck(e) ? Verdict.blocked(explain(e)) : Verdict.doesNotHold(explain(e));
        }
        record(assumption, verdict);
        return verdict.outcome() == Outcome.HOLDS;
    }

    /**
     * Gives this verdict to each assumption in the range that has none yet.
     */
    void settle(Assumption first, Assumption last, Verdict verdict)
    {
        EnumSet.range(first, last).stream().filter(assumption -> !outcomes.containsKey(assumption)).forEach(assumption -> record(assumption, verdict));
    }

    /**
     * @return the exit status
     */
    int finish()
    {
        for (Assumption assumption : Assumption.values()) {
            assumption.whyNeverChecked().ifPresent(why -> record(assumption, Verdict.skipped(why)));
        }
        Multiset<Outcome> counts = ImmutableMultiset.copyOf(outcomes.values());
        out.printf(
                "%nHolds: %s. Does not hold: %s. Not checked: %s.%n",
                counts.count(Outcome.HOLDS),
                counts.count(Outcome.DOES_NOT_HOLD),
                counts.count(Outcome.SKIPPED) + counts.count(Outcome.BLOCKED));
        if (counts.contains(Outcome.DOES_NOT_HOLD)) {
            return 1;
        }
        return counts.contains(Outcome.BLOCKED) ? 3 : 0;
    }

    static boolean preventsCheck(RuntimeException failure)
    {
        return getCausalChain(failure).stream().anyMatch(cause -> preventsCheck(cause.toString()));
    }

    static boolean preventsCheck(String error)
    {
        return OBSTACLE.matcher(error).find();
    }

    private void record(Assumption assumption, Verdict verdict)
    {
        if (isCancelled.getAsBoolean()) {
            throw new SandboxException("Cancelled");
        }
        outcomes.put(assumption, verdict.outcome());
        out.printf("%-13s  %s: %s%n", verdict.outcome().text(), assumption.text(), CharMatcher.whitespace().collapseFrom(verdict.why(), ' '));
    }

    // Trino's own message seldom has the answer of AWS
    private static String explain(RuntimeException failure)
    {
        String message = String.valueOf(failure.getMessage());
        String cause = nullToEmpty(getRootCause(failure).getMessage());
        return message.contains(cause) ? message : "%s (%s)".formatted(message, cause);
    }
}
