package io.trino.server.mv.expression;

import io.trino.sql.ir.Expression;
import io.trino.sql.ir.IrExpressions.Comparison;
import io.trino.sql.ir.Reference;
import io.trino.sql.planner.Symbol;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.equalMeansIdentical;
import static io.trino.server.mv.expression.CanonicalPrinter.composeSet;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.sql.ir.IrExpressions.matchComparison;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.partitioningBy;

/**
 * The classes of expressions that equality predicates make interchangeable.
 */
public final class Equivalences
{
    private final Map<String, String> parents = new HashMap<>();
    private final CanonicalPrinter printer;

    public Equivalences(Planning planning, Collection<Expression> predicates, Function<Symbol, String> names)
    {
        Map<Boolean, List<Expression>> equalities = predicates.stream()
                .filter(Equivalences::isEquivalence)
                .collect(partitioningBy(equality -> equality.children().stream().allMatch(Reference.class::isInstance)));
        // Columns go first, since their classes decide the text of larger expressions
        for (boolean ofColumns : List.of(true, false)) {
            CanonicalPrinter sides = new CanonicalPrinter(planning, names, this::find);
            equalities.getOrDefault(ofColumns, List.of()).stream()
                    .map(equality -> sides.print(equality.children()))
                    .toList()
                    .forEach(texts -> unite(texts.getFirst(), texts.getLast()));
        }
        printer = new CanonicalPrinter(planning, names, this::find);
    }

    public static boolean isEquivalence(Expression predicate)
    {
        return matchComparison(predicate) instanceof Comparison.Equal(Expression left, Expression right)
                && left.type().equals(right.type())
                && equalMeansIdentical(left.type())
                && readsOnlyColumns(left)
                && readsOnlyColumns(right);
    }

    /**
     * Prints the members of a class alike.
     */
    public CanonicalPrinter printer()
    {
        return printer;
    }

    /**
     * A text for each class.
     */
    public List<String> classes()
    {
        return parents.keySet().stream().collect(groupingBy(this::find)).values().stream()
                .map(members -> composeSet("class", members))
                .toList();
    }

    private static boolean readsOnlyColumns(Expression expression)
    {
        Set<Symbol> symbols = symbols(expression);
        return !symbols.isEmpty() && symbols.stream().allMatch(Columns::isColumn);
    }

    private void unite(String left, String right)
    {
        List<String> roots = List.of(find(left), find(right));
        String least = roots.stream().sorted().findFirst().orElseThrow();
        roots.forEach(root -> parents.put(root, least));
    }

    private String find(String text)
    {
        String parent = parents.getOrDefault(text, text);
        return parent.equals(text) ? text : find(parent);
    }
}
