package io.trino.server.mv.shape;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.common.semantics.CastTraits;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.Int128;
import io.trino.spi.type.Type;
import io.trino.sql.ir.Case;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Coalesce;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.IsNull;
import io.trino.sql.ir.WhenClause;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

import static com.google.common.collect.Iterables.concat;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isInteger;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.RealType.REAL;

/**
 * A value that an aggregate is given on some of its rows.
 *
 * @param rows in the order in which the query tests them, so that each guards the later ones and the value
 */
public record Selection(Expression value, List<Condition> rows)
{
    // Each branch repeats the conditions before it
    private static final int MAX_BRANCHES = 32;

    /**
     * The same for a function that skips NULL, with the conditions of a CASE that has only one other result among the rows.
     */
    public Selection lifted()
    {
        List<Selection> branches = branches();
        return branches.size() == 1 ? branches.getFirst() : this;
    }

    /**
     * The values that are not always NULL, on rows that do not overlap.
     */
    public List<Selection> branches()
    {
        return switch (value) {
            case Constant constant when constant.value() == null -> List.of();
            case Case(List<WhenClause> clauses, Expression otherwise) when clauses.size() <= MAX_BRANCHES -> branchesOf(clauses, otherwise);
            case Coalesce(List<Expression> operands) when operands.size() <= MAX_BRANCHES -> branchesOf(
                    operands.subList(0, operands.size() - 1),
                    operand -> Condition.of(new IsNull(operand), false),
                    operand -> Condition.of(new IsNull(operand), true),
                    operand -> operand,
                    operands.getLast());
            case Cast cast when cast.expression().type().equals(BOOLEAN) && isInteger(cast.type()) -> List.of(
                    with(new Constant(cast.type(), 1L)).where(Condition.of(cast.expression(), true)),
                    with(new Constant(cast.type(), 0L)).where(Condition.of(cast.expression(), false)).where(Condition.notNull(cast.expression())));
            case Cast cast when Condition.keepsNulls(cast) -> with(cast.expression()).branches().stream()
                    .map(branch -> branch.with(new Cast(branch.value(), cast.type(), cast.kind())))
                    .toList();
            default -> List.of(this);
        };
    }

    private List<Selection> branchesOf(List<WhenClause> clauses, Expression otherwise)
    {
        return branchesOf(
                clauses,
                clause -> Condition.of(clause.getOperand(), true),
                clause -> Condition.of(clause.getOperand(), false),
                WhenClause::getResult,
                otherwise);
    }

    private <T> List<Selection> branchesOf(
            List<T> choices,
            Function<T, List<Condition>> taken,
            Function<T, List<Condition>> passed,
            Function<T, Expression> result,
            Expression otherwise)
    {
        List<Selection> branches = new ArrayList<>();
        Selection rest = this;
        for (T choice : choices) {
            branches.addAll(rest.where(taken.apply(choice)).with(result.apply(choice)).branches());
            rest = rest.where(passed.apply(choice));
        }
        branches.addAll(rest.with(otherwise).branches());
        return branches;
    }

    /**
     * The only branch that adds anything to a sum, if there is just one.
     */
    public Optional<Selection> onlyAddend()
    {
        List<Selection> addends = branches().stream().filter(branch -> !branch.is(0)).toList();
        return addends.size() == 1 ? Optional.of(addends.getFirst()) : Optional.empty();
    }

    /**
     * The rows that a count of the value counts.
     */
    public List<Condition> counted()
    {
        return where(Condition.notNull(value)).rows();
    }

    /**
     * Whether the value is this constant, in any type of number.
     */
    public boolean is(int number)
    {
        return constant().filter(constant -> constant.compareTo(BigDecimal.valueOf(number)) == 0).isPresent();
    }

    /**
     * Present if the value is a finite constant.
     */
    public Optional<BigDecimal> constant()
    {
        if (value instanceof Cast cast) {
            Type from = cast.expression().type();
            return with(cast.expression()).constant().filter(_ -> CastTraits.widens(from, cast.type()) || (isInteger(from) && cast.type().equals(DOUBLE)));
        }
        return switch (value) {
            case Constant(DecimalType type, Long unscaled) -> Optional.of(BigDecimal.valueOf(unscaled, type.getScale()));
            case Constant(DecimalType type, Int128 unscaled) -> Optional.of(new BigDecimal(unscaled.toBigInteger(), type.getScale()));
            case Constant(Type type, Long number) when isInteger(type) -> Optional.of(BigDecimal.valueOf(number));
            case Constant(Type type, Long bits) when type.equals(REAL) && bits == 0 -> Optional.of(BigDecimal.ZERO);
            case Constant(_, Double number) when Double.isFinite(number) -> Optional.of(new BigDecimal(number));
            default -> Optional.empty();
        };
    }

    public Selection with(Expression other)
    {
        return new Selection(other, rows);
    }

    public Selection where(List<Condition> more)
    {
        return new Selection(value, ImmutableList.copyOf(concat(rows, more)));
    }
}
