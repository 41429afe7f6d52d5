package io.trino.server.mv.shape;

import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.expression.Facts;
import io.trino.spi.type.Type;
import io.trino.spi.type.VarcharType;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Case;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Coalesce;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.IsNull;
import io.trino.sql.ir.Logical;
import io.trino.sql.ir.WhenClause;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.metadata.GlobalFunctionCatalog.builtinFunctionName;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isExactNumber;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isFloat;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Nulls.nonNullWhenTrue;
import static io.trino.server.mv.expression.Nulls.nonNullWith;
import static io.trino.spi.function.OperatorType.ADD;
import static io.trino.spi.function.OperatorType.EQUAL;
import static io.trino.spi.function.OperatorType.IDENTICAL;
import static io.trino.spi.function.OperatorType.MULTIPLY;
import static io.trino.spi.function.OperatorType.SUBTRACT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.sql.ir.Booleans.FALSE;
import static io.trino.sql.ir.Booleans.TRUE;
import static io.trino.sql.ir.IrExpressions.constantNull;
import static io.trino.sql.ir.IrExpressions.ifExpression;
import static io.trino.sql.ir.Logical.Operator.AND;

/**
 * A test by which an aggregate picks its rows, in one form for FILTER, CASE, count_if and a count of values. It is never NULL.
 *
 * @param isTrue whether it picks the rows on which the expression is true, or all others
 */
public record Condition(Expression tested, boolean isTrue)
{
    public static List<Condition> of(Optional<Expression> filter)
    {
        return filter.map(predicate -> of(predicate, true)).orElse(List.of());
    }

    /**
     * The conditions that together say that the predicate is true, or that it is not.
     */
    public static List<Condition> of(Expression predicate, boolean isTrue)
    {
        return switch (predicate) {
            case Constant constant when constant.equals(TRUE) == isTrue -> List.of();
            case Logical logical when (logical.operator() == AND) == isTrue ->
                    logical.terms().stream().flatMap(term -> of(term, isTrue).stream()).toList();
            case Coalesce(List<Expression> operands) when operands.size() == 2 && operands.getLast().equals(FALSE) -> of(operands.getFirst(), isTrue);
            case Case(List<WhenClause> clauses, Constant otherwise)
                    when clauses.size() == 1 && clauses.getFirst().getResult().equals(TRUE) && !otherwise.equals(TRUE) ->
                    of(clauses.getFirst().getOperand(), isTrue);
            case Call call when builtinName(call).equals("$not") && isNeverNull(call.arguments().getFirst()) -> of(call.arguments().getFirst(), !isTrue);
            case Call call when testsEquality(call) && call.arguments().getLast().equals(TRUE) -> of(call.arguments().getFirst(), isTrue);
            case Call call when testsEquality(call) && call.arguments().getFirst().equals(TRUE) -> of(call.arguments().getLast(), isTrue);
            case IsNull(Cast cast) when keepsNulls(cast) -> of(new IsNull(cast.expression()), isTrue);
            case IsNull(Call call) when isArithmetic(call) && isNeverNull(call.arguments().getLast()) -> of(new IsNull(call.arguments().getFirst()), isTrue);
            case IsNull(Call call) when isArithmetic(call) && isNeverNull(call.arguments().getFirst()) -> of(new IsNull(call.arguments().getLast()), isTrue);
            case IsNull(Case value) when !isTrue -> {
                List<Selection> branches = new Selection(value, List.of()).branches();
                yield branches.size() == 1 ? branches.getFirst().counted() : List.of(new Condition(predicate, false));
            }
            default -> List.of(new Condition(predicate, isTrue));
        };
    }

    public static List<Condition> notNull(Expression value)
    {
        return isNeverNull(value) ? List.of() : of(new IsNull(value), false);
    }

    /**
     * Without those that the others imply, and without a test for NULL of these values.
     */
    public static List<Condition> reduce(List<Condition> conditions, List<Expression> nonNullValues)
    {
        List<Expression> truths = conditions.stream().filter(Condition::isTrue).map(Condition::tested).toList();
        Set<Condition> implied = Stream.concat(nonNullValues.stream().flatMap(value -> nonNullWith(value).stream()), nonNullWhenTrue(truths).stream())
                .flatMap(value -> notNull(value).stream())
                .collect(toImmutableSet());
        return IntStream.range(0, conditions.size())
                .filter(index -> index == conditions.size() - 1 || !conditions.get(index + 1).restates(conditions.get(index)))
                .mapToObj(conditions::get)
                .distinct()
                .filter(condition -> !implied.contains(condition))
                .toList();
    }

    // As WHEN NOT c does after WHEN c, which then guards nothing
    private boolean restates(Condition earlier)
    {
        return isTrue && !earlier.isTrue && builtinName(tested).equals("$not") && tested.children().getFirst().equals(earlier.tested);
    }

    public static boolean isNeverNull(Expression value)
    {
        return switch (value) {
            case Constant constant -> constant.value() != null;
            case IsNull _ -> true;
            case Cast cast -> keepsNulls(cast) && isNeverNull(cast.expression());
            case Coalesce coalesce -> coalesce.operands().stream().anyMatch(Condition::isNeverNull);
            case Case choice -> isNeverNull(choice.defaultValue()) && choice.whenClauses().stream().allMatch(clause -> isNeverNull(clause.getResult()));
            default -> false;
        };
    }

    /**
     * Whether the result is NULL just where the operand is.
     */
    static boolean keepsNulls(Cast cast)
    {
        Type from = cast.expression().type();
        return cast.type() instanceof VarcharType ? from instanceof VarcharType || isNumeric(from) : isNumeric(from) && isNumeric(cast.type());
    }

    private static boolean isNumeric(Type type)
    {
        return isExactNumber(type) || isFloat(type) || type.equals(BOOLEAN);
    }

    private static boolean isArithmetic(Call call)
    {
        return isNumeric(call.type()) && Stream.of(ADD, SUBTRACT, MULTIPLY).anyMatch(operator -> call.function().name().equals(builtinFunctionName(operator)));
    }

    private static boolean testsEquality(Call call)
    {
        return call.function().name().equals(builtinFunctionName(EQUAL)) || call.function().name().equals(builtinFunctionName(IDENTICAL));
    }

    public List<Condition> opposite()
    {
        return of(tested, !isTrue);
    }

    public boolean followsFrom(Facts facts)
    {
        return isTrue ? facts.implies(tested) : tested instanceof IsNull(Expression value) && facts.isNonNull(value);
    }

    public Condition testing(Expression other)
    {
        return new Condition(other, isTrue);
    }

    /**
     * The value on the rows that it picks. On others that is not computed, and the result is NULL.
     */
    public Expression guard(Expression value)
    {
        return isTrue ? ifExpression(tested, value) : ifExpression(tested, constantNull(value.type()), value);
    }

    public Expression term()
    {
        return Expressions.term(isTrue ? "true" : "not true", List.of(tested));
    }
}
