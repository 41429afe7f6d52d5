package io.trino.server.mv.expression;

import io.trino.spi.type.CharType;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.TimeType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.Type;
import io.trino.spi.type.VarcharType;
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

import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.server.mv.expression.Printer.composeSet;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.DateType.DATE;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.SmallintType.SMALLINT;
import static io.trino.spi.type.TinyintType.TINYINT;
import static io.trino.spi.type.UuidType.UUID;
import static io.trino.spi.type.VarbinaryType.VARBINARY;
import static io.trino.sql.ir.IrExpressions.matchComparison;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.partitioningBy;

/**
 * The classes of expressions that equality predicates make interchangeable.
 */
public final class Equivalences
{
    private static final Set<Type> EXACT_TYPES = Set.of(BOOLEAN, TINYINT, SMALLINT, INTEGER, BIGINT, DATE, UUID, VARBINARY);

    private final Map<String, String> parents = new HashMap<>();
    private final Printer printer;

    public Equivalences(Planning planning, Collection<Expression> predicates, Function<Symbol, String> names)
    {
        Map<Boolean, List<Expression>> equalities = predicates.stream()
                .filter(Equivalences::isEquivalence)
                .collect(partitioningBy(equality -> equality.children().stream().allMatch(Reference.class::isInstance)));
        // Columns go first, since their classes decide the text of larger expressions
        for (boolean ofColumns : List.of(true, false)) {
            Printer sides = new Printer(planning, names, this::find);
            equalities.getOrDefault(ofColumns, List.of()).stream()
                    .map(equality -> sides.print(equality.children()))
                    .toList()
                    .forEach(texts -> unite(texts.getFirst(), texts.getLast()));
        }
        printer = new Printer(planning, names, this::find);
    }

    public static boolean isEquivalence(Expression predicate)
    {
        return matchComparison(predicate) instanceof Comparison.Equal(Expression left, Expression right)
                && left.type().equals(right.type())
                && equalMeansSame(left.type())
                && readsOnlyColumns(left)
                && readsOnlyColumns(right);
    }

    /**
     * False where equal values can be told apart, as can 0.0 and -0.0, or one instant in two zones.
     */
    public static boolean equalMeansSame(Type type)
    {
        return EXACT_TYPES.contains(type)
                || type instanceof DecimalType
                || type instanceof VarcharType
                || type instanceof CharType
                || type instanceof TimeType
                || type instanceof TimestampType;
    }

    /**
     * Prints the members of a class alike.
     */
    public Printer printer()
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
