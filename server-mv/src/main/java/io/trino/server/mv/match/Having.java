package io.trino.server.mv.match;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.trino.server.mv.expression.CanonicalPrinter;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.expression.Facts;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.shape.AggregateCall;
import io.trino.server.mv.shape.Grouping;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.Reference;
import io.trino.sql.planner.Symbol;

import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;

import static io.trino.server.mv.expression.Simplifier.conjuncts;

/**
 * The conditions on aggregates by which a view dropped groups.
 *
 * @param aggregates for each symbol of the predicates
 */
record Having(List<Expression> predicates, Map<Symbol, AggregateCall> aggregates)
{
    boolean isEmpty()
    {
        return predicates.isEmpty();
    }

    Having map(UnaryOperator<Expression> mapping)
    {
        return new Having(predicates, ImmutableMap.copyOf(Maps.transformValues(aggregates, call -> call.map(mapping))));
    }

    /**
     * Whether the filters above a subplan with the view's very groups drop each one that the view did.
     */
    boolean isImpliedAt(Planning planning, Subplan subplan, Grouping grouping)
    {
        CanonicalPrinter printer = subplan.facts().get().printer();
        Function<AggregateCall, Expression> name = call -> new Reference(call.type(), CanonicalPrinter.digest(printer.print(call.termInGroup())));
        Map<Symbol, Expression> ofQuery = Maps.transformValues(
                grouping.node().getAggregations(),
                call -> name.apply(AggregateCall.of(planning, call, subplan.block())));
        Map<Symbol, Expression> ofView = Maps.transformValues(aggregates, name::apply);
        Facts facts = new Facts(
                planning,
                subplan.required().filters().stream().flatMap(filter -> conjuncts(planning, Expressions.substitute(filter, ofQuery)).stream()).toList());
        return predicates.stream().allMatch(predicate -> facts.implies(Expressions.substitute(predicate, ofView)));
    }
}
