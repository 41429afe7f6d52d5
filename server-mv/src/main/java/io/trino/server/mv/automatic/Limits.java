package io.trino.server.mv.automatic;

import java.time.Duration;

/**
 * @param budget the bytes that all automatic views may take together
 * @param retention how long a view stays when no cluster finds it worth keeping
 */
record Limits(long budget, Duration retention, Duration interval)
{
    /**
     * New views fill no more than this, so that data can grow before one has to go.
     */
    long fill()
    {
        return budget - budget / 5;
    }

    /**
     * How long it takes to learn what a view is worth: a day, by default.
     */
    Duration trial()
    {
        return retention.dividedBy(7);
    }

    /**
     * An hour, by default.
     */
    Duration hour()
    {
        return trial().dividedBy(24);
    }

    /**
     * What a saving over this period comes to in one trial. A shorter period is not scaled up, or a burst would outweigh a week of steady use.
     */
    long perTrial(Duration saving, Duration period)
    {
        return (long) (saving.toMillis() * Math.min(1, (double) trial().toMillis() / Math.max(1, period.toMillis())));
    }
}
