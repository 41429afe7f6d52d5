package io.trino.server.mv.expression;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.plugin.icebergmv.common.semantics.Grain;
import io.trino.server.mv.expression.TimeOperation.Shift;
import io.trino.server.mv.expression.TimeOperation.Step;
import io.trino.spi.type.TimeZoneKey;
import io.trino.spi.type.TimestampType;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;

import java.time.LocalDate;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.server.mv.expression.CanonicalPrinter.compose;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.spi.function.OperatorType.SUBTRACT;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DateType.DATE;
import static io.trino.spi.type.TimestampType.TIMESTAMP_MICROS;
import static io.trino.spi.type.VarcharType.createVarcharType;
import static io.trino.sql.ir.IrUtils.preOrder;
import static java.util.Comparator.comparing;
import static java.util.Locale.ENGLISH;

/**
 * Computes, from the period that a time lies in, expressions that do not vary within that period.
 * It follows the cuts of an expression through casts, zones and shifts down to a stored time, and compares them with that one's periods.
 */
final class StoredPeriods
{
    // For a period, the fields that number its parts, finest first
    private static final Map<Grain, List<Grain>> PARTS = Map.of(
            Grain.YEAR, List.of(Grain.MONTH, Grain.QUARTER),
            Grain.MONTH, List.of(Grain.DAY),
            Grain.DAY, List.of(Grain.HOUR));

    private final Planning planning;
    private final CanonicalPrinter printer;
    private final TimeZoneKey session;
    // Most queries ask for none, so they are worked out when one does
    private final List<Runnable> offers = new ArrayList<>();
    private final ListMultimap<String, StoredPeriod> periods = ArrayListMultimap.create();
    private final Map<Expression, Expression> fields = new LinkedHashMap<>();

    StoredPeriods(Planning planning, CanonicalPrinter printer)
    {
        this.planning = planning;
        this.printer = printer;
        this.session = planning.session().getTimeZoneKey();
    }

    void offer(Expression meaning, Expression value)
    {
        if (Reading.isSmallField(meaning)) {
            fields.put(meaning, value);
        }
        Period.startedBy(meaning, session).forEach(period -> offers.add(() -> add(period, value)));
        Period.numberedYears(meaning, session).forEach(period -> offers.add(() -> add(period, firstDayOf(value))));
        Period.formattedBy(planning, meaning).ifPresent(period -> offers.add(() -> add(period, parse(value))));
    }

    private void add(Period period, Expression start)
    {
        StoredPeriod.of(planning, period, start).forEach(stored -> periods.put(keyOf(stored.time()), stored));
        addPart(period, start);
    }

    // A year and a month's number tell the month, and so on down
    private void addPart(Period period, Expression start)
    {
        if (Times.isZoned(start.type()) && !period.zone().equals(Zone.UTC)) {
            return;
        }
        for (Grain part : PARTS.getOrDefault(period.grain(), List.of())) {
            boolean isHour = part == Grain.HOUR;
            // A local hour can come twice
            Optional<Expression> number = fieldOf(period.time(), part).filter(_ -> !isHour || period.zone().isFixed());
            if (number.isPresent()) {
                Expression first = isHour && start.type().equals(DATE) ? planning.cast(start, TIMESTAMP_MICROS) : start;
                add(new Period(period.time(), part, period.zone()), nth(part, number.get(), isHour ? 0 : 1, first));
                return;
            }
        }
    }

    private Optional<Expression> fieldOf(Expression time, Grain field)
    {
        return fields.entrySet().stream()
                .filter(offer -> builtinName(offer.getKey()).equalsIgnoreCase(field.name()) && isSame(offer.getKey().children().getFirst(), time))
                .map(Map.Entry::getValue)
                .findFirst();
    }

    private Expression firstDayOf(Expression year)
    {
        return nth(Grain.YEAR, year, LocalDate.EPOCH.getYear(), new Constant(DATE, 0L));
    }

    /**
     * The start of the period with a number, given that of the one with another.
     */
    private Expression nth(Grain unit, Expression number, long knownNumber, Expression knownStart)
    {
        List<Expression> arguments = List.of(
                new Constant(createVarcharType(unit.name().length()), utf8Slice(unit.name().toLowerCase(ENGLISH))),
                planning.operator(SUBTRACT, number, new Constant(BIGINT, knownNumber)),
                knownStart);
        return new Call(planning.function("date_add", arguments), arguments);
    }

    // The end of 9999 rounds into a year of five digits. date_parse fails on that, and Trino's pushdown of a cast loses it
    private Expression parse(Expression text)
    {
        return new Call(planning.function("from_iso8601_date", List.of(text)), List.of(text));
    }

    boolean isEmpty()
    {
        return offers.isEmpty() && periods.isEmpty();
    }

    /**
     * The way that is wrong in the fewest rows, if any.
     */
    Optional<PeriodValue> compute(Expression expression)
    {
        return compute(expression, _ -> {});
    }

    /**
     * Why an expression cannot be computed, if that is because it reads a time of which only a period is stored.
     */
    Optional<Rejection> whyNot(Expression untranslated)
    {
        List<Rejection> reasons = new ArrayList<>();
        preOrder(untranslated).forEach(part -> compute(part, reasons::add));
        return reasons.stream().findFirst().or(() -> preOrder(untranslated)
                .filter(part -> Times.isTime(part.type()))
                .flatMap(time -> periodsOf(time).stream())
                .min(comparing(StoredPeriod::grain))
                .map(stored -> stored.tooCoarse(Optional.empty())));
    }

    private Optional<PeriodValue> compute(Expression expression, Consumer<Rejection> failures)
    {
        Optional<Reading> reading = isEmpty() ? Optional.empty() : Reading.of(expression, session);
        Optional<PeriodValue> best = Optional.empty();
        // A column comes last, and wins a tie: a range of it prunes files
        for (Optional<Expression> time = reading.map(Reading::time);
                time.isPresent();
                time = TimeOperation.of(time.get(), session).map(TimeOperation::operand)) {
            List<StoredPeriod> known = periodsOf(time.get());
            for (StoredPeriod stored : known) {
                try {
                    PeriodValue value = compute(expression, stored);
                    if (value.isAlwaysRight()) {
                        return Optional.of(value);
                    }
                    if (canBeReadAgain(stored.time()) && best.filter(other -> other.grain().compareTo(stored.grain()) < 0).isEmpty()) {
                        best = Optional.of(value);
                    }
                }
                catch (Rejection e) {
                    if (known.stream().noneMatch(other -> other.grain().compareTo(stored.grain()) < 0)) {
                        failures.accept(e);
                    }
                }
            }
        }
        return best;
    }

    private List<StoredPeriod> periodsOf(Expression time)
    {
        offers.forEach(Runnable::run);
        offers.clear();
        return periods.get(keyOf(time));
    }

    // The periods in which a value is wrong are read from the tables, by a range of the time
    private static boolean canBeReadAgain(Expression time)
    {
        return Times.isCountable(time.type())
                && symbols(time).stream().allMatch(column -> Columns.tableColumnName(column.toSymbolReference()).isPresent())
                && preOrder(time).noneMatch(StoredPeriods::roundsIntoAZone);
    }

    // Trino takes such a cast off a comparison as if it did not round, so a range of it would select other rows than the view has in it
    private static boolean roundsIntoAZone(Expression time)
    {
        return time instanceof Cast cast
                && cast.expression().type() instanceof TimestampType source
                && Times.isZoned(cast.type())
                && Times.precision(cast.type()) < source.getPrecision();
    }

    private PeriodValue compute(Expression expression, StoredPeriod stored)
    {
        List<Cuts> cuts = new ArrayList<>();
        follow(expression, stored, cuts);
        Expression value = Expressions.replace(expression, part -> Optional.of(stored.sample()).filter(_ -> isTimeOf(stored, part)));
        PeriodValue computed = new PeriodValue(expression, value, stored, cuts);
        boolean hasOnlyPeriods = computed.isAlwaysRight() && cuts.stream().allMatch(cut -> cut.spans().isEmpty());
        if (stored.isRegular() && hasOnlyPeriods) {
            return computed;
        }

        // The sample, and where periods start, are known only while the zone's rules are plain
        long since = stored.zone().plainSince(stored.grain());
        if (!computed.isAlwaysRight() && stored.zone().alignedSince(Grain.MINUTE) != Zone.NEVER) {
            since = Math.max(since, stored.zone().alignedSince(Grain.MINUTE));
        }
        cuts.add(Cuts.at(List.of()).notBefore(since, stored).map(span -> span.map(time -> time - stored.shift())));
        return new PeriodValue(expression, value, stored, cuts);
    }

    /**
     * Adds the expression's cuts in the stored time.
     *
     * @throws Rejection if they fall within stored periods again and again
     */
    private void follow(Expression expression, StoredPeriod stored, List<Cuts> found)
    {
        Reading reading = Reading.of(expression, session).orElseThrow(() -> stored.tooCoarse(Optional.empty()));
        Cuts cuts = reading.cuts();
        for (Expression time = reading.time(); !isTimeOf(stored, time); ) {
            TimeOperation operation = TimeOperation.of(time, session).orElseThrow(() -> stored.tooCoarse(Optional.empty()));
            operation.fields().forEach(field -> follow(field, stored, found));
            for (Step step : operation.steps()) {
                cuts = cuts.through(step, stored);
            }
            time = operation.operand();
        }

        if (cuts.grain().filter(grain -> !stored.grain().divides(grain)).isPresent()) {
            throw stored.tooCoarse(cuts.grain());
        }
        if (cuts.grain().isPresent() && stored.shift() != 0) {
            // Unless the view rounds just as the query does
            if (cuts.lead() != stored.shift()) {
                throw stored.shifted(Optional.empty());
            }
            cuts = cuts.withLead(0);
        }
        long step = Times.step(stored.time().type());
        found.add(cuts.in(stored.zone(), stored).map(span -> span.map(time -> Times.ceil(time, step))));
    }

    private boolean isTimeOf(StoredPeriod stored, Expression expression)
    {
        return isSame(expression, stored.time());
    }

    private boolean isSame(Expression expression, Expression time)
    {
        return expression.type().equals(time.type()) && keyOf(expression).equals(keyOf(time));
    }

    // A fixed shift is the same whether an interval or date_add spells it
    private String keyOf(Expression time)
    {
        return TimeOperation.of(time, session)
                .filter(operation -> operation.steps().size() == 1 && operation.steps().getFirst() instanceof Shift shift && shift.isFixed())
                .map(operation -> compose("shift", List.of(time.type().toString(), operation.steps().toString(), keyOf(operation.operand()))))
                .orElseGet(() -> printer.print(time));
    }
}
