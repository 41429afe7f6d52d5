package io.trino.server.mv.report;

/**
 * What a query takes, or a view saves.
 *
 * @param elapsedMillis leaves out the time in a queue
 */
public record Effort(double cpuMillis, double elapsedMillis)
{
    static final Effort NONE = new Effort(0, 0);

    Effort plus(Effort other)
    {
        return new Effort(cpuMillis + other.cpuMillis, elapsedMillis + other.elapsedMillis);
    }

    Effort minus(Effort other)
    {
        return plus(other.times(-1));
    }

    Effort times(double factor)
    {
        return new Effort(cpuMillis * factor, elapsedMillis * factor);
    }
}
