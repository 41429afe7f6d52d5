package io.trino.plugin.icebergmv.sandbox.awscheck;

import io.trino.plugin.icebergmv.sandbox.SandboxException;

record Verdict(Outcome outcome, String why)
{
    enum Outcome
    {
        HOLDS("holds"),
        DOES_NOT_HOLD("does not hold"),
        /**
         * It was not asked for, or the account has nothing to try it on.
         */
        SKIPPED("not checked"),
        /**
         * It was tried, and something else stood in the way.
         */
        BLOCKED("not checked");

        private final String text;

        Outcome(String text)
        {
            this.text = text;
        }

        String text()
        {
            return text;
        }
    }

    static Verdict holds(String why)
    {
        return new Verdict(Outcome.HOLDS, why);
    }

    static Verdict doesNotHold(String why)
    {
        return new Verdict(Outcome.DOES_NOT_HOLD, why);
    }

    static Verdict holdsIf(boolean condition, String observed)
    {
        return condition ? holds(observed) : doesNotHold(observed);
    }

    static Verdict skipped(String why)
    {
        return new Verdict(Outcome.SKIPPED, why);
    }

    static Verdict blocked(String why)
    {
        return new Verdict(Outcome.BLOCKED, why);
    }

    /**
     * Ends a check as one that does not hold.
     */
    static void expect(String what, Object actual, Object expected)
    {
        if (!actual.equals(expected)) {
            throw new SandboxException("%s: %s, not %s".formatted(what, actual, expected));
        }
    }
}
