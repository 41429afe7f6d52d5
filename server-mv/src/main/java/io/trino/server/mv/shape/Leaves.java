package io.trino.server.mv.shape;

import com.google.common.collect.Maps;
import io.trino.server.mv.expression.Columns;
import io.trino.server.mv.expression.Equivalences;
import io.trino.server.mv.expression.Facts;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.expression.Translator;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.PlanNode;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static io.trino.server.mv.expression.CanonicalPrinter.compose;
import static io.trino.server.mv.expression.Columns.column;
import static io.trino.server.mv.expression.Columns.tableColumn;
import static io.trino.server.mv.expression.Expressions.symbols;

/**
 * Makes the leaves of one plan.
 */
final class Leaves
{
    private final Planning planning;
    private final String idPrefix;
    private int count;

    /**
     * @param above predicates over the operator's own symbols
     */
    record Lifted(PlanBlock input, List<Expression> above) {}

    Leaves(Planning planning, String idPrefix)
    {
        this.planning = planning;
        this.idPrefix = idPrefix;
    }

    Leaf table(BaseScan scan)
    {
        String id = nextId();
        String key = compose("table", List.of(scan.tableId()));
        Map<Symbol, Symbol> columns = new LinkedHashMap<>();
        scan.columnNames(planning).forEach((symbol, name) -> columns.put(symbol, tableColumn(id, name, symbol.type())));
        return new Leaf(id, key, Map.of(), columns, List.of(scan), scan.node(), new Leaf.Table(scan));
    }

    Leaf unique(PlanNode node)
    {
        String id = nextId();
        return new Leaf(
                id,
                id,
                Map.of(),
                Maps.toMap(node.getOutputSymbols(), symbol -> column(id, "$" + symbol.name(), symbol.type())),
                List.of(),
                node,
                new Leaf.Unique());
    }

    /**
     * @param traits the set of all that decides the rows, beside the operator's name and its inputs
     * @param columns the meaning of each symbol in terms of the inputs
     */
    Leaf operator(PlanNode node, String name, List<PlanBlock> inputs, Collection<Expression> traits, Map<Symbol, Expression> columns)
    {
        String id = nextId();
        Fingerprint fingerprint = new Fingerprint(planning, name, inputs, traits, columns.values());
        return new Leaf(
                id,
                fingerprint.key(),
                Maps.toMap(fingerprint.parameters(), Symbol::toSymbolReference),
                Maps.transformValues(columns, meaning -> column(id, fingerprint.meaning(meaning), meaning.type())),
                inputs.stream().flatMap(input -> input.leaves().stream()).flatMap(leaf -> leaf.scans().stream()).toList(),
                node,
                new Leaf.Whole());
    }

    /**
     * Moves above an operator the predicates that keep or drop whole groups of its input, so that the operator
     * is the same leaf whichever groups are asked for.
     */
    Lifted lift(PlanBlock input, Map<Symbol, Expression> keys)
    {
        if (keys.isEmpty() || input.predicates().isEmpty()) {
            return new Lifted(input, List.of());
        }
        Translator translator = new Translator(planning, new Facts(planning, input.predicates().stream().filter(Equivalences::isEquivalence).toList()));
        keys.forEach((symbol, meaning) -> translator.offerKey(meaning, symbol));
        List<Expression> below = new ArrayList<>();
        List<Expression> above = new ArrayList<>();
        for (Expression predicate : input.predicates()) {
            Optional.of(predicate)
                    .filter(_ -> !Equivalences.isEquivalence(predicate) && symbols(predicate).stream().allMatch(Columns::isColumn))
                    .flatMap(translator::translate)
                    .ifPresentOrElse(above::add, () -> below.add(predicate));
        }
        return new Lifted(input.withPredicates(below), above);
    }

    private String nextId()
    {
        return idPrefix + count++;
    }
}
