package io.trino.plugin.icebergmv.common.semantics;

import java.time.DayOfWeek;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.time.temporal.IsoFields;
import java.time.temporal.TemporalUnit;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A unit of {@code date_trunc}, from fine to coarse.
 */
public enum Grain
{
    SECOND(ChronoUnit.SECONDS),
    MINUTE(ChronoUnit.MINUTES),
    HOUR(ChronoUnit.HOURS),
    DAY(ChronoUnit.DAYS),
    WEEK(ChronoUnit.WEEKS),
    MONTH(ChronoUnit.MONTHS),
    QUARTER(IsoFields.QUARTER_YEARS),
    YEAR(ChronoUnit.YEARS);

    @SuppressWarnings("ImmutableEnumChecker") // the JDK's units are enums
    private final TemporalUnit unit;

    Grain(TemporalUnit unit)
    {
        this.unit = unit;
    }

    public static Optional<Grain> named(String name)
    {
        return Stream.of(values()).filter(grain -> grain.name().equalsIgnoreCase(name)).findFirst();
    }

    /**
     * Whether each period of this grain lies within one period of the other. A week can span two months.
     */
    public boolean divides(Grain other)
    {
        return this == other || (compareTo(other) < 0 && this != WEEK);
    }

    /**
     * The coarsest grain that divides both.
     */
    public Grain meet(Grain other)
    {
        if (divides(other)) {
            return this;
        }
        return other.divides(this) ? other : DAY;
    }

    /**
     * Empty where periods differ in length, on a calendar whose clocks never change.
     */
    public Optional<Duration> length()
    {
        return compareTo(WEEK) <= 0 ? Optional.of(unit.getDuration()) : Optional.empty();
    }

    public LocalDateTime floor(LocalDateTime time)
    {
        return switch (this) {
            case SECOND, MINUTE, HOUR, DAY -> time.truncatedTo(unit);
            case WEEK -> DAY.floor(time).with(DayOfWeek.MONDAY);
            case MONTH -> DAY.floor(time).withDayOfMonth(1);
            case QUARTER -> DAY.floor(time).with(IsoFields.DAY_OF_QUARTER, 1);
            case YEAR -> DAY.floor(time).withDayOfYear(1);
        };
    }

    public boolean startsAt(LocalDateTime time)
    {
        return floor(time).equals(time);
    }

    /**
     * The first start of a period after the time.
     */
    public LocalDateTime next(LocalDateTime time)
    {
        return floor(time).plus(1, unit);
    }
}
