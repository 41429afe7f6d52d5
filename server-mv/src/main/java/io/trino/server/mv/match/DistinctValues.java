package io.trino.server.mv.match;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Maps;
import io.trino.plugin.icebergmv.common.semantics.StateFunctions;
import io.trino.server.mv.expression.CanonicalPrinter;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.expression.Facts;
import io.trino.server.mv.expression.GroupKeys;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.expression.Translator;
import io.trino.server.mv.shape.AggregateCall;
import io.trino.server.mv.shape.Condition;
import io.trino.server.mv.shape.Selection;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.IsNull;
import io.trino.sql.ir.Lambda;
import io.trino.sql.ir.Reference;
import io.trino.sql.planner.Symbol;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static com.google.common.collect.Iterables.concat;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.server.mv.expression.Nulls.nonNullWith;
import static io.trino.server.mv.match.Numbers.withoutLosslessCasts;
import static io.trino.sql.ir.Booleans.TRUE;
import static io.trino.sql.ir.IrExpressions.ifExpression;
import static java.util.Objects.requireNonNull;

/**
 * The distinct values that a view stores for its groups. Each comes as a further row with the group's keys, on which counts are zero and other aggregates NULL.
 * They stand for the group's rows wherever repeated values make no difference.
 */
final class DistinctValues
{
    private final Planning planning;
    private final Facts facts;
    private final Translator translator;
    private final StoredParts parts;
    private final Map<String, Store> stores = new LinkedHashMap<>();
    private final Map<String, Expression> presences = new HashMap<>();

    private record Store(Selection selection, Expression column, String key) {}

    DistinctValues(Planning planning, Facts facts, Translator translator, StoredParts parts)
    {
        this.planning = planning;
        this.facts = facts;
        this.translator = translator;
        this.parts = parts;
    }

    /**
     * For a call that describes a column of these rows, that column as a key by which to group the rows of the base tables.
     */
    static Optional<Expression> asKey(AggregateCall call)
    {
        Optional<Expression> key = switch (call.name()) {
            case StateFunctions.EACH_VALUE -> Optional.of(call.arguments().getFirst());
            case StateFunctions.HAS_VALUE -> Optional.of(TRUE);
            default -> Optional.empty();
        };
        return key.map(value -> call.filter().map(filter -> ifExpression(filter, value)).orElse(value));
    }

    /**
     * For each store that has the values of all rows, its rows as finer groups with no aggregates. The view's other rows are their padding.
     */
    static List<ViewPattern> asGroups(ViewPattern view)
    {
        ViewPattern.Groups groups = view.groups().orElseThrow();
        Map<Symbol, AggregateCall> unfiltered = Maps.filterValues(groups.aggregates(), call -> call.filter().isEmpty() && groups.having().isEmpty());
        Map<Expression, Symbol> markers = firstColumns(unfiltered, StateFunctions.HAS_VALUE);
        List<ViewPattern> patterns = new ArrayList<>();
        Maps.filterKeys(firstColumns(unfiltered, StateFunctions.EACH_VALUE), markers::containsKey).forEach((value, column) -> {
            Symbol marker = requireNonNull(markers.get(value));
            Map<Symbol, Expression> keys = new LinkedHashMap<>(view.rows().outputs());
            keys.put(column, value);
            keys.put(marker, TRUE);
            List<Expression> keysWithValue = ImmutableList.copyOf(concat(groups.keys(), List.of(value)));
            patterns.add(new ViewPattern(
                    view.rows().withOutputs(keys),
                    Optional.of(new ViewPattern.Groups(keysWithValue, Map.of(), groups.having(), groups.mergesColumns())),
                    List.of(new ViewPattern.Padding(List.of(marker), Set.of(), Optional.empty(), Optional.empty())),
                    view.joins()));
        });
        return patterns;
    }

    private static Map<Expression, Symbol> firstColumns(Map<Symbol, AggregateCall> calls, String function)
    {
        Map<Expression, Symbol> byArgument = new LinkedHashMap<>();
        Maps.filterValues(calls, call -> call.name().equals(function)).forEach((column, call) -> byArgument.putIfAbsent(call.arguments().getFirst(), column));
        return byArgument;
    }

    void offer(AggregateCall call, Expression column)
    {
        // Of stores that the query cannot tell apart, only the first is paired with its marker
        if (call.name().equals(StateFunctions.EACH_VALUE)) {
            stores.computeIfAbsent(keyOf(call), key -> new Store(call.selection(), column, key));
        }
        if (call.name().equals(StateFunctions.HAS_VALUE)) {
            presences.putIfAbsent(keyOf(call), column);
        }
    }

    /**
     * The call over the stored rows, for one that ignores repeated values.
     */
    Optional<AggregateCall> translate(AggregateCall call)
    {
        return stores.values().stream().flatMap(store -> skippingNulls(call, store).or(() -> onMarkedRows(call, store)).stream()).findFirst();
    }

    // It needs no FILTER, with which Trino has only its slower plans for DISTINCT
    private Optional<AggregateCall> skippingNulls(AggregateCall call, Store store)
    {
        List<Expression> others = call.arguments().stream().skip(1).toList();
        if (!call.traits().skipsNullValues() || !call.ordering().isEmpty() || !others.stream().allMatch(Constant.class::isInstance)) {
            return Optional.empty();
        }
        Selection stored = store.selection().lifted();
        Selection wanted = call.selection().lifted();
        UnaryOperator<Expression> substitution = substitution(stored.value(), store.column());
        Set<String> applied = parts.reduce(stored.rows(), List.of(stored.value())).stream().map(parts::print).collect(toImmutableSet());
        List<Condition> rows = parts.reduce(wanted.rows(), List.of(stored.value()));

        // The other rows have NULL for the value too, so they must not count
        Expression value = substitution.apply(wanted.value());
        if (!nonNullWith(value).contains(store.column()) || !rows.stream().map(parts::print).toList().containsAll(applied)) {
            return Optional.empty();
        }
        for (Condition condition : rows.reversed()) {
            if (!applied.contains(parts.print(condition))) {
                value = condition.testing(substitution.apply(condition.tested())).guard(value);
            }
        }
        Expression argument = value instanceof Reference ? value : new Condition(new IsNull(store.column()), false).guard(value);
        return translate(argument, call, stored.value(), store.column()).map(translated -> new AggregateCall(
                call.name(),
                call.function(),
                ImmutableList.copyOf(concat(List.of(translated), others)),
                call.distinct(),
                Optional.empty(),
                List.of()));
    }

    private Optional<AggregateCall> onMarkedRows(AggregateCall call, Store store)
    {
        Expression presence = presences.get(store.key());
        Set<String> applied = parts.reduce(store.selection().rows(), List.of()).stream().map(parts::print).collect(toImmutableSet());
        List<Condition> rows = parts.reduce(Condition.of(call.filter()), List.of());
        boolean takesLambda = call.arguments().stream().anyMatch(Lambda.class::isInstance);
        if (presence == null || takesLambda || !rows.stream().map(parts::print).toList().containsAll(applied)) {
            return Optional.empty();
        }
        Expression meaning = store.selection().value();
        UnaryOperator<Expression> substitution = substitution(meaning, store.column());
        Expression filter = TRUE;
        for (Condition condition : rows.reversed()) {
            if (!applied.contains(parts.print(condition))) {
                filter = condition.guard(filter);
            }
        }
        AggregateCall marked = new AggregateCall(call.name(), call.function(), call.arguments(), call.distinct(), Optional.of(filter), call.ordering())
                .map(input -> ifExpression(presence, substitution.apply(input)));
        Function<Expression, Optional<Expression>> translation = input -> translate(input, call, meaning, store.column());
        if (!marked.inputs().stream().allMatch(input -> translation.apply(input).isPresent())) {
            return Optional.empty();
        }
        return Optional.of(marked.map(input -> translation.apply(input).orElseThrow()));
    }

    private UnaryOperator<Expression> substitution(Expression meaning, Expression column)
    {
        Expression narrow = withoutLosslessCasts(meaning);
        Map<String, Expression> columns = new HashMap<>();
        columns.put(facts.printer().print(narrow), planning.cast(column, narrow.type()));
        columns.put(facts.printer().print(meaning), column);
        return expression -> Expressions.replace(expression, part -> Optional.ofNullable(columns.get(facts.printer().print(part))));
    }

    // A stored value stands for all that equal it, as a key does
    private Optional<Expression> translate(Expression input, AggregateCall call, Expression meaning, Expression column)
    {
        Set<Symbol> inexact = GroupKeys.hasInexactEquality(meaning) ? symbols(column) : Set.of();
        return translator.translate(input).filter(translated -> call.distinct()
                ? GroupKeys.isEqualInGroup(translated, inexact)
                : GroupKeys.isIdenticalInGroup(translated, inexact) && translator.isIdentical(translated));
    }

    private String keyOf(AggregateCall call)
    {
        return CanonicalPrinter.compose("values", facts.printer().print(call.inputs()));
    }
}
