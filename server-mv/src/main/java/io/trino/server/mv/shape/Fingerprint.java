package io.trino.server.mv.shape;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Maps;
import io.trino.server.mv.expression.CanonicalPrinter;
import io.trino.server.mv.expression.Equivalences;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.expression.Ranges;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.Symbol;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

import static com.google.common.collect.Iterables.concat;
import static io.trino.server.mv.expression.CanonicalPrinter.compose;
import static io.trino.server.mv.expression.CanonicalPrinter.composeSet;
import static io.trino.server.mv.expression.CanonicalPrinter.digest;
import static io.trino.server.mv.expression.Columns.column;
import static io.trino.server.mv.expression.Columns.isColumn;
import static io.trino.server.mv.expression.Columns.leafOf;
import static io.trino.server.mv.expression.Columns.meaningOf;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.server.mv.expression.Expressions.term;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;

/**
 * Describes an operator over blocks in a way that does not depend on aliases, nor on the order of joins and predicates.
 * Equal descriptions prove equal rows. Where a symmetry leaves a choice of names, the choice can only lose a match.
 */
final class Fingerprint
{
    private final Planning planning;
    private final String operator;
    private final List<PlanBlock> inputs;
    private final List<Expression> traits;
    private final List<Expression> leafTerms = new ArrayList<>();
    private final List<Expression> statements;
    private final Map<String, String> positions = new HashMap<>();
    private final List<Symbol> parameters;
    private final Equivalences equivalences;

    /**
     * @param traits the set of all else that decides the rows
     * @param columns what the operator outputs
     */
    Fingerprint(Planning planning, String operator, List<PlanBlock> inputs, Collection<Expression> traits, Collection<Expression> columns)
    {
        this.planning = planning;
        this.operator = operator;
        this.inputs = inputs;
        this.traits = ImmutableList.copyOf(traits);
        inputs.forEach(input -> input.leaves().forEach(leaf -> leafTerms.add(leafTerm(leaf))));
        statements = ImmutableList.copyOf(concat(leafTerms, predicates(), traits));

        for (int input = 0; input < inputs.size(); input++) {
            List<Leaf> leaves = inCanonicalOrder(inputs.get(input).leaves());
            for (int leaf = 0; leaf < leaves.size(); leaf++) {
                positions.put(leaves.get(leaf).id(), input + "." + leaf);
            }
        }
        List<Symbol> free = symbols(ImmutableList.copyOf(concat(statements, columns))).stream().filter(symbol -> !isColumn(symbol)).toList();
        Map<Symbol, String> roles = Maps.toMap(free, parameter -> describe(equivalences(symbol -> String.valueOf(symbol.equals(parameter)))));
        parameters = free.stream().sorted(comparing(parameter -> requireNonNull(roles.get(parameter)))).toList();
        equivalences = equivalences(symbol -> String.valueOf(parameters.indexOf(symbol)));
    }

    static String keyOf(Planning planning, PlanBlock block)
    {
        return new Fingerprint(planning, "block", List.of(block), List.of(), List.of()).key();
    }

    String key()
    {
        return digest(compose(describe(equivalences), parameters.stream().map(parameter -> parameter.type().getTypeId().getId()).toList()));
    }

    List<Symbol> parameters()
    {
        return parameters;
    }

    String meaning(Expression column)
    {
        return digest(equivalences.printer().print(column));
    }

    private List<Expression> predicates()
    {
        return inputs.stream().flatMap(input -> input.predicates().stream()).toList();
    }

    private Equivalences equivalences(Function<Symbol, String> parameterNames)
    {
        return new Equivalences(
                planning,
                predicates(),
                symbol -> isColumn(symbol) ? positions.get(leafOf(symbol)) + ":" + meaningOf(symbol) : parameterNames.apply(symbol));
    }

    private String describe(Equivalences classes)
    {
        CanonicalPrinter printer = classes.printer();
        List<String> parts = new ArrayList<>();
        parts.add(composeSet("leaves", printer.print(leafTerms)));
        parts.add(composeSet("classes", classes.classes()));
        parts.add(composeSet("traits", printer.print(traits)));
        for (PlanBlock input : inputs) {
            parts.add(composeSet(
                    "where",
                    new Ranges(planning, printer).print(input.predicates().stream().filter(predicate -> !Equivalences.isEquivalence(predicate)).toList())));
        }
        return compose(operator, parts);
    }

    private static Expression leafTerm(Leaf leaf)
    {
        return term(leaf.key(), ImmutableList.copyOf(concat(List.of(column(leaf.id(), "", BOOLEAN).toSymbolReference()), leaf.arguments().values())));
    }

    // Leaves with the same key, as in a self join, are told apart by what is said of them, and failing that by position
    private List<Leaf> inCanonicalOrder(List<Leaf> leaves)
    {
        Map<String, String> colors = new HashMap<>();
        leaves.forEach(leaf -> colors.put(leaf.id(), leaf.key()));
        for (Optional<Leaf> tied = firstTied(leaves, colors); tied.isPresent(); tied = firstTied(leaves, colors)) {
            Map<String, String> refined = Maps.toMap(colors.keySet(), leaf -> refine(leaf, colors));
            if (Set.copyOf(refined.values()).size() > Set.copyOf(colors.values()).size()) {
                colors.putAll(refined);
            }
            else {
                colors.merge(tied.get().id(), String.valueOf(Set.copyOf(colors.values()).size()), String::concat);
            }
        }
        return byColor(leaves, colors);
    }

    private String refine(String leaf, Map<String, String> colors)
    {
        CanonicalPrinter printer = new CanonicalPrinter(
                planning,
                symbol -> isColumn(symbol) ? leafOf(symbol).equals(leaf) + colors.getOrDefault(leafOf(symbol), "") + meaningOf(symbol) : "");
        return digest(composeSet(requireNonNull(colors.get(leaf)), printer.print(statements)));
    }

    private static Optional<Leaf> firstTied(List<Leaf> leaves, Map<String, String> colors)
    {
        Set<String> seen = new HashSet<>();
        return byColor(leaves, colors).stream().filter(leaf -> !seen.add(requireNonNull(colors.get(leaf.id())))).findFirst();
    }

    private static List<Leaf> byColor(List<Leaf> leaves, Map<String, String> colors)
    {
        return leaves.stream().sorted(comparing(leaf -> requireNonNull(colors.get(leaf.id())))).toList();
    }
}
