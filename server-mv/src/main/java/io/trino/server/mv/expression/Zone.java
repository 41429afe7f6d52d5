package io.trino.server.mv.expression;

import io.trino.plugin.icebergmv.common.semantics.Grain;
import io.trino.spi.TrinoException;
import io.trino.spi.type.TimeZoneKey;
import io.trino.spi.type.VarcharType;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import org.joda.time.DateTimeZone;

import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.server.mv.expression.Columns.tableColumnName;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Expressions.text;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static io.trino.spi.type.TimeZoneKey.getTimeZoneKey;
import static io.trino.spi.type.TimeZoneKey.getTimeZoneKeyForOffset;
import static io.trino.spi.type.TimestampWithTimeZoneType.TIMESTAMP_TZ_MICROS;
import static io.trino.spi.type.Timestamps.MICROSECONDS_PER_DAY;
import static io.trino.spi.type.Timestamps.MICROSECONDS_PER_MILLISECOND;
import static io.trino.spi.type.Timestamps.MILLISECONDS_PER_MINUTE;
import static io.trino.type.IntervalDayTimeType.INTERVAL_DAY_TIME;
import static io.trino.util.DateTimeZoneIndex.getDateTimeZone;
import static java.lang.Math.abs;
import static java.lang.Math.floorDiv;
import static java.lang.Math.floorMod;

/**
 * A time zone, with the rules that Trino's functions apply. UTC also stands for the calendar of a time that has no zone.
 */
record Zone(TimeZoneKey key)
{
    static final Zone UTC = new Zone(UTC_KEY);
    static final long ALWAYS = Long.MIN_VALUE;
    static final long NEVER = Long.MAX_VALUE;

    // What still happens after the first of these recurs, and has shown itself by the second
    private static final long RECURRING = Times.micros(LocalDateTime.of(2090, 1, 1, 0, 0));
    private static final long LAST_CHECKED = Times.micros(LocalDateTime.of(2120, 1, 1, 0, 0));
    // Clocks have changed by a day at most
    private static final long MARGIN = 2 * MICROSECONDS_PER_DAY;
    // Zones and grains are few
    private static final Map<Question, Long> KNOWN = new ConcurrentHashMap<>();
    private static final Map<Zone, Long> KNOWN_MIDNIGHTS = new ConcurrentHashMap<>();

    private record Question(Zone zone, Grain grain, boolean inUtc) {}

    private record Change(long instant, long before, long after) {}

    /**
     * The zone that the time has on every row. An Iceberg column with a time zone is always read in UTC.
     */
    static Optional<Zone> of(Expression time, TimeZoneKey session)
    {
        if (!Times.isZoned(time.type())) {
            return Optional.of(UTC).filter(_ -> Times.isTime(time.type()));
        }
        if (time instanceof Cast cast) {
            Expression operand = cast.expression();
            return Times.isZoned(operand.type()) ? of(operand, session) : Optional.of(new Zone(session)).filter(_ -> Times.isTime(operand.type()));
        }
        return switch (builtinName(time)) {
            case "at_timezone", "with_timezone" -> named(time.children().getLast());
            case "from_unixtime" -> time.children().size() == 1 ? Optional.of(new Zone(session)) : named(time.children().getLast());
            case "date_trunc", "date_add", "$operator$add", "$operator$subtract" ->
                    time.children().stream().filter(operand -> Times.isZoned(operand.type())).findFirst().flatMap(operand -> of(operand, session));
            default -> Optional.of(UTC).filter(_ -> time.type().equals(TIMESTAMP_TZ_MICROS) && tableColumnName(time).isPresent());
        };
    }

    private static Optional<Zone> named(Expression zone)
    {
        try {
            if (zone instanceof Constant(_, Long millis) && zone.type().equals(INTERVAL_DAY_TIME) && millis % MILLISECONDS_PER_MINUTE == 0) {
                return Optional.of(new Zone(getTimeZoneKeyForOffset(millis / MILLISECONDS_PER_MINUTE)));
            }
            return text(zone).filter(name -> !name.isEmpty()).map(name -> new Zone(getTimeZoneKey(name)));
        }
        catch (TrinoException _) {
            // The query fails by itself if it has a row
            return Optional.empty();
        }
    }

    Constant name()
    {
        return new Constant(VarcharType.createVarcharType(key.getId().length()), utf8Slice(key.getId()));
    }

    boolean isFixed()
    {
        return rules().isFixed();
    }

    /**
     * The start of the period that a time lies in, which is right from {@link #plainSince} on.
     */
    long floor(long time, Grain grain)
    {
        long offset = offsetAt(time);
        long start = Times.micros(grain.floor(Times.dateTime(time + offset)));
        return grain.compareTo(Grain.DAY) < 0 ? start - offset : instantOf(start);
    }

    /**
     * The first start of a period after the time.
     */
    long next(long time, Grain grain)
    {
        long offset = offsetAt(time);
        long start = Times.micros(grain.next(Times.dateTime(time + offset)));
        return grain.compareTo(Grain.DAY) < 0 ? start - offset : instantOf(start);
    }

    long ceil(long time, Grain grain)
    {
        return floor(time, grain) == time ? time : next(time, grain);
    }

    /**
     * Exact, except near a change of clocks, where times do not keep their order and the result is wider.
     */
    Span toInstants(Span local)
    {
        Span instants = local.map(this::instantOf);
        return new Span(instants.low() - slackAt(instants.low()), instants.high() + slackAt(instants.high()));
    }

    /**
     * The reverse of {@link #toInstants}.
     */
    Span toLocal(Span instants)
    {
        Span local = instants.map(instant -> instant + offsetAt(instant));
        return new Span(local.low() - slackAt(instants.low()), local.high() + slackAt(instants.high()));
    }

    /**
     * The time from which no change of clocks splits a local period of the grain, or moves a part of it into another.
     */
    long plainSince(Grain grain)
    {
        return KNOWN.computeIfAbsent(new Question(this, grain, false), Zone::answer);
    }

    /**
     * The time from which each local period of the grain, an hour at most, is also one in UTC.
     */
    long alignedSince(Grain grain)
    {
        return KNOWN.computeIfAbsent(new Question(this, grain, true), Zone::answer);
    }

    /**
     * The time from which clocks never go back just as they reach midnight.
     */
    long reachesMidnightOnceSince()
    {
        return KNOWN_MIDNIGHTS.computeIfAbsent(
                this,
                _ -> afterLast(change -> change.after() < change.before() && (change.instant() + change.before()) % MICROSECONDS_PER_DAY == 0));
    }

    private static long answer(Question question)
    {
        Zone zone = question.zone();
        long length = Times.length(question.grain().meet(Grain.DAY)).orElseThrow();
        if (question.inUtc() && zone.offsetAt(LAST_CHECKED) % length != 0) {
            return NEVER;
        }
        return zone.afterLast(change -> !isPlain(change, length) || (question.inUtc() && (change.before() % length != 0 || change.after() % length != 0)));
    }

    private long afterLast(Predicate<Change> isOdd)
    {
        return changes(Times.FIRST, LAST_CHECKED).reversed().stream()
                .filter(isOdd)
                .findFirst()
                .map(change -> change.instant() > RECURRING ? NEVER : change.instant() + MARGIN)
                .orElse(ALWAYS);
    }

    private static boolean isPlain(Change change, long length)
    {
        long from = change.instant() + change.before();
        long to = change.instant() + change.after();
        if (length < MICROSECONDS_PER_DAY) {
            return from % length == 0 && to % length == 0;
        }
        // A skipped time is taken for one that much later, and a repeated midnight starts its day twice
        return to >= from
                ? floorMod(from, length) + 2 * (to - from) <= length
                : Times.ceil(to, length) >= from;
    }

    private long slackAt(long instant)
    {
        long slack = 0;
        for (Change change : changes(instant - MARGIN, instant + MARGIN)) {
            long size = abs(change.after() - change.before());
            if (abs(instant - change.instant()) <= size) {
                slack += 3 * size;
            }
        }
        return slack;
    }

    private List<Change> changes(long from, long until)
    {
        List<Change> changes = new ArrayList<>();
        long millis = floorDiv(from, MICROSECONDS_PER_MILLISECOND);
        for (long next = rules().nextTransition(millis); next > millis && next <= until / MICROSECONDS_PER_MILLISECOND; next = rules().nextTransition(millis)) {
            long instant = next * MICROSECONDS_PER_MILLISECOND;
            if (offsetAt(instant - 1) != offsetAt(instant)) {
                changes.add(new Change(instant, offsetAt(instant - 1), offsetAt(instant)));
            }
            millis = next;
        }
        return changes;
    }

    private long instantOf(long local)
    {
        long millis = rules().convertLocalToUTC(floorDiv(local, MICROSECONDS_PER_MILLISECOND), false);
        return millis * MICROSECONDS_PER_MILLISECOND + floorMod(local, MICROSECONDS_PER_MILLISECOND);
    }

    private long offsetAt(long instant)
    {
        return (long) rules().getOffset(floorDiv(instant, MICROSECONDS_PER_MILLISECOND)) * MICROSECONDS_PER_MILLISECOND;
    }

    private DateTimeZone rules()
    {
        return getDateTimeZone(key);
    }
}
