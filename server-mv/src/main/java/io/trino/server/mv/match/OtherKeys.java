package io.trino.server.mv.match;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.Maps;
import com.google.common.collect.SetMultimap;
import io.trino.plugin.icebergmv.common.protocol.JoinUse;
import io.trino.server.mv.expression.Equivalences;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.shape.Leaf;
import io.trino.server.mv.shape.OuterJoins;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.Symbol;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

import static io.trino.plugin.icebergmv.common.protocol.JoinUse.Kind.OTHER_KEY;
import static io.trino.server.mv.expression.Expressions.symbols;

/**
 * Takes the key that a view stores of one side of a join for that of the other side, where the view or the query has a left join.
 * The two are equal only if the refresh has proved that each row finds a match.
 */
final class OtherKeys
{
    private final Set<String> wantedColumns;
    private final Set<String> optionalTables;

    OtherKeys(PlanBlock query)
    {
        Stream<Expression> filters = query.predicates().stream().filter(predicate -> !Equivalences.isEquivalence(predicate));
        this.wantedColumns = new JoinUses(query).columnsBehind(Stream.concat(query.outputs().values().stream(), filters).toList());
        this.optionalTables = JoinForms.optionalTablesOf(query);
    }

    /**
     * Empty unless the query seems to read a key of which the view stores only the other side.
     */
    Optional<ViewPattern> in(ViewPattern view)
    {
        JoinUses joins = new JoinUses(view.rows());
        Set<Symbol> stored = symbols(view.rows().outputs().values());
        ViewPattern result = view;
        for (Leaf leaf : view.rows().leaves()) {
            Map<Expression, Expression> swaps = new HashMap<>();
            keysOf(leaf, joins).forEach((key, value) -> {
                boolean storesKey = stored.containsAll(symbols(key));
                Expression other = storesKey ? value : key;
                if (storesKey != stored.containsAll(symbols(value)) && wantedColumns.containsAll(joins.columnsBehind(List.of(other)))) {
                    swaps.put(storesKey ? key : value, other);
                }
            });
            if (!swaps.isEmpty()) {
                ViewPattern before = result;
                Optional<List<JoinUse>> uses = leaf.content() instanceof Leaf.Table ? joins.ofInnerJoin(leaf, OTHER_KEY) : joins.ofLeftJoin(leaf, OTHER_KEY);
                result = uses.map(proof -> swapped(before, swaps).using(proof)).orElse(before);
            }
        }
        return Optional.of(result).filter(changed -> changed.joins().size() > view.joins().size());
    }

    private SetMultimap<Expression, Expression> keysOf(Leaf leaf, JoinUses joins)
    {
        SetMultimap<Expression, Expression> keys = LinkedHashMultimap.create(OuterJoins.keysOf(leaf));
        if (optionalTables.contains(leaf.key())) {
            joins.equalValues(leaf).forEach((column, value) -> keys.put(column.toSymbolReference(), value));
        }
        return keys;
    }

    private static ViewPattern swapped(ViewPattern view, Map<Expression, Expression> swaps)
    {
        UnaryOperator<Expression> mapping = expression -> Expressions.replace(expression, part -> Optional.ofNullable(swaps.get(part)));
        return view.converted(new OuterJoins.Conversion(view.rows().withOutputs(Maps.transformValues(view.rows().outputs(), mapping::apply)), mapping));
    }
}
