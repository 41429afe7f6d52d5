package io.trino.server.mv.workload;

import io.trino.Session;
import io.trino.plugin.icebergmv.common.semantics.CastTraits;
import io.trino.plugin.icebergmv.common.semantics.Grain;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.shape.AggregateCall;
import io.trino.server.mv.workload.Shape.Key;
import io.trino.server.mv.workload.Shape.Measure;
import io.trino.server.mv.workload.Shape.Period;
import io.trino.server.mv.workload.Shape.State;
import io.trino.server.mv.workload.Shape.Use;
import io.trino.spi.type.Type;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Case;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Coalesce;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.In;
import io.trino.sql.ir.IrExpressions.Comparison;
import io.trino.sql.ir.Reference;
import io.trino.sql.ir.WhenClause;
import io.trino.sql.planner.Symbol;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isExactNumber;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isFloat;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.DateType.DATE;
import static io.trino.sql.ir.IrExpressions.matchComparison;
import static io.trino.sql.ir.IrUtils.preOrder;

/**
 * Gathers the keys and the measures from which a block's expressions can be computed, whatever their constants are.
 */
final class Needs
{
    private final Session session;
    private final Map<Symbol, Term.Column> columns;
    private final TermPrinter printer;
    private final Map<List<Object>, Key> keys = new LinkedHashMap<>();
    private final List<Measure> measures = new ArrayList<>();
    private final List<Term> inputs = new ArrayList<>();
    private final List<Term> hazards = new ArrayList<>();
    private boolean opaque;

    /**
     * The one time that a value reads.
     *
     * @param value with the column in place of the time
     */
    private record Time(Term term, Expression value, Reference column)
    {
        Optional<Period> period()
        {
            return Periods.readBy(value).map(this::period);
        }

        Period period(Grain grain)
        {
            return new Period(term, type().equals(DATE) && grain.compareTo(Grain.DAY) < 0 ? Grain.DAY : grain);
        }

        Type type()
        {
            return column.type();
        }
    }

    Needs(Session session, Map<Symbol, Term.Column> columns)
    {
        this.session = session;
        this.columns = columns;
        this.printer = new TermPrinter(columns);
    }

    List<Key> keys()
    {
        return List.copyOf(keys.values());
    }

    List<Measure> measures()
    {
        return measures;
    }

    List<Term> inputs()
    {
        return inputs;
    }

    List<Term> hazards()
    {
        return hazards;
    }

    boolean isOpaque()
    {
        return opaque;
    }

    void add(Expression value, Use use)
    {
        opaque |= preOrder(value).anyMatch(part -> part instanceof Call call && !call.function().deterministic() && !builtinName(call).equals("$try"));
        addParts(value, use);
    }

    void add(AggregateCall call)
    {
        Optional<Term> filter = call.filter().flatMap(printer::print);
        if (filter.isEmpty()) {
            call.filter().ifPresent(condition -> add(condition, Use.OTHER));
        }
        else {
            call.filter().ifPresent(this::addInput);
        }
        if (!call.ordering().isEmpty()) {
            opaque = true;
        }
        else if (call.arguments().isEmpty()) {
            addMeasure(Measure.ROW_COUNT.call(), filter, State.NONE, Optional.empty());
        }
        else {
            addAggregate(call, call.arguments().getFirst(), filter);
        }
    }

    private void addParts(Expression value, Use use)
    {
        Set<Symbol> read = symbols(value);
        if (Collections.disjoint(read, columns.keySet())) {
            return;
        }
        Optional<Time> time = read.size() == 1 ? timeIn(value) : Optional.empty();
        Optional<Term> term = printer.print(value);
        if (term.isPresent()) {
            Optional<Period> period = time.flatMap(Time::period);
            addKey(new Key(term.get(), use, period, period.isPresent() && Periods.roundsAlikeInEverySession(value)));
            addHazards(value);
            return;
        }
        if (time.isPresent() && addBound(time.get())) {
            addHazards(value);
            return;
        }
        // A shift is a constant like any other, but a period can be had without it
        Optional<Period> shifted = time.filter(_ -> !value.type().equals(BOOLEAN)).flatMap(Time::period);
        if (shifted.isPresent()) {
            addKey(new Key(shifted.get().term(), Use.OTHER, shifted, false));
            addHazards(value);
            return;
        }
        boolean isLookup = use == Use.CONDITION && (value instanceof In || matchComparison(value) instanceof Comparison.Equal) && read.size() == 1;
        List<? extends Expression> operands = value.children().stream().filter(operand -> !(operand instanceof Constant)).toList();
        boolean meetsOnlyConstants = operands.size() == 1;
        operands.forEach(operand -> addParts(meetsOnlyConstants ? withoutCoercion(operand) : operand, isLookup ? Use.EQUALITY : Use.OTHER));
    }

    // Such a cast has the type of a constant, which the next query writes with other digits
    private static Expression withoutCoercion(Expression value)
    {
        if (value instanceof Cast cast) {
            Type from = cast.expression().type();
            if (CastTraits.widens(from, cast.type()) || (isExactNumber(from) && isFloat(cast.type()))) {
                return withoutCoercion(cast.expression());
            }
        }
        return value;
    }

    private Optional<Time> timeIn(Expression value)
    {
        return Periods.onlyTimeIn(value).flatMap(time -> printer.print(time).map(term -> {
            Reference column = new Reference(time.type(), "time");
            return new Time(term, Expressions.replace(value, part -> Optional.<Expression>of(column).filter(_ -> part.equals(time))), column);
        })).filter(time -> symbols(time.value()).equals(symbols(time.column())));
    }

    private boolean addBound(Time compared)
    {
        Comparison comparison = matchComparison(compared.value());
        if (!(comparison instanceof Comparison.LessThan || comparison instanceof Comparison.LessThanOrEqual)) {
            return false;
        }
        boolean isLower = comparison.left() instanceof Constant;
        Expression time = isLower ? comparison.right() : comparison.left();
        Optional<Grain> kept = Periods.keptBy(time);
        if (kept.isEmpty() || !((isLower ? comparison.left() : comparison.right()) instanceof Constant bound)) {
            return false;
        }
        Period period = compared.period(Periods.ofBound(bound, compared.type(), session).meet(kept.get()));
        addKey(new Key(period.column(), Use.BOUND, Optional.of(period), false));
        return true;
    }

    private void addKey(Key key)
    {
        keys.merge(List.of(key.term(), key.use()), key, Key::meet);
    }

    // A FILTER is no guard: Trino computes an argument on the rows that it rejects too
    private void addInput(Expression value)
    {
        printer.print(value).ifPresent(inputs::add);
        addHazards(value);
    }

    private void addHazards(Expression value)
    {
        Hazards.in(value).forEach(hazard -> printer.print(hazard).ifPresent(hazards::add));
    }

    private void addAggregate(AggregateCall call, Expression value, Optional<Term> filter)
    {
        Optional<Term> argument = printer.print(value);
        if (argument.isPresent()) {
            addWhole(call, argument.get(), filter);
            addInput(value);
            call.arguments().stream().skip(1).forEach(this::addInput);
            return;
        }
        if (call.arguments().size() > 1 && stateOf(call) == State.NONE) {
            opaque = true;
            return;
        }
        switch (value) {
            case Constant _ -> addMeasure(Measure.ROW_COUNT.call(), filter, State.NONE, Optional.empty());
            case Case choice -> {
                for (WhenClause clause : choice.whenClauses()) {
                    add(clause.getOperand(), Use.OTHER);
                    addAggregate(call, clause.getResult(), filter);
                }
                addAggregate(call, choice.defaultValue(), filter);
            }
            case Cast cast when isExactNumber(cast.type()) && isExactNumber(cast.expression().type()) -> addAggregate(call, cast.expression(), filter);
            case Coalesce(List<Expression> operands) when operands.size() == 2 && operands.getLast() instanceof Constant ->
                    addAggregate(call, operands.getFirst(), filter);
            case Call product when scalesExactly(call) && builtinName(product).equals("$operator$multiply")
                    && product.arguments().getLast() instanceof Constant ->
                    addAggregate(call, product.arguments().getFirst(), filter);
            default -> {
                // The values and their number of rows give these
                opaque |= !(call.distinct() || call.traits().isIdempotent() || call.traits().countsRows() || stateOf(call) == State.DISTINCT_SKETCH
                        || (isExactNumber(value.type()) && Set.of("sum", "avg").contains(call.name())));
                add(value, Use.OTHER);
                addMeasure(Measure.ROW_COUNT.call(), filter, State.NONE, Optional.empty());
            }
        }
    }

    private void addWhole(AggregateCall call, Term argument, Optional<Term> filter)
    {
        State state = stateOf(call);
        List<Expression> others = call.arguments().subList(1, call.arguments().size());
        Optional<Term> whole = switch (state) {
            case DISTINCT_VALUES -> Optional.of(Term.concat("count(DISTINCT ", argument, ")"));
            // One digest serves every percentage
            case QUANTILE_SKETCH -> Optional.of(Term.concat("approx_percentile(", argument, ", 0.5)"));
            case DISTINCT_SKETCH -> standardError(others).map(error -> Term.concat("approx_distinct(", argument, error, ")"));
            case NONE -> {
                List<Term> arguments = Stream.concat(Stream.of(argument), others.stream().flatMap(other -> printer.print(other).stream())).toList();
                boolean isKnown = arguments.size() == call.arguments().size() && !builtinName(call.function()).isEmpty() && !call.distinct();
                yield Optional.of(TermPrinter.call(builtinName(call.function()), arguments)).filter(_ -> isKnown);
            }
        };
        whole.ifPresent(term -> addMeasure(term, filter, state, Optional.of(argument)));
        opaque |= whole.isEmpty();
    }

    private void addMeasure(Term call, Optional<Term> filter, State state, Optional<Term> argument)
    {
        measures.add(new Measure(filter.map(condition -> Term.concat(call, " FILTER (WHERE ", condition, ")")).orElse(call), state, argument));
    }

    private static Optional<String> standardError(List<Expression> arguments)
    {
        if (arguments.isEmpty()) {
            return Optional.of("");
        }
        return arguments.getFirst() instanceof Constant(_, Double error) ? Optional.of(", " + error) : Optional.empty();
    }

    private static boolean scalesExactly(AggregateCall call)
    {
        return Set.of("sum", "avg").contains(call.name()) && !call.distinct() && isExactNumber(call.type());
    }

    private static State stateOf(AggregateCall call)
    {
        String name = builtinName(call.function());
        if (call.distinct() && call.arguments().size() == 1) {
            return State.DISTINCT_VALUES;
        }
        if (name.equals("approx_percentile") && call.arguments().size() == 2) {
            return State.QUANTILE_SKETCH;
        }
        return name.equals("approx_distinct") ? State.DISTINCT_SKETCH : State.NONE;
    }
}
