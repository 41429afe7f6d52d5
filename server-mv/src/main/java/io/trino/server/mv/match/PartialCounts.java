package io.trino.server.mv.match;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.common.semantics.AggregateTraits.Split;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.match.StoredParts.Measure;
import io.trino.server.mv.shape.AggregateCall;
import io.trino.server.mv.shape.Condition;
import io.trino.server.mv.shape.Selection;
import io.trino.sql.ir.Coalesce;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

import static com.google.common.collect.Iterables.concat;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Failures.canFail;
import static io.trino.spi.function.OperatorType.ADD;
import static io.trino.spi.function.OperatorType.LESS_THAN;
import static io.trino.spi.function.OperatorType.SUBTRACT;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.RealType.REAL;
import static io.trino.sql.ir.IrExpressions.ifExpression;

/**
 * How many of a stored group's rows meet some conditions. NULL stands for none.
 */
final class PartialCounts
{
    private static final Constant ZERO = new Constant(BIGINT, 0L);

    private final Planning planning;
    private final StoredParts parts;
    private final boolean groupMayBeEmpty;

    PartialCounts(Planning planning, StoredParts parts, boolean groupMayBeEmpty)
    {
        this.planning = planning;
        this.parts = parts;
        this.groupMayBeEmpty = groupMayBeEmpty;
    }

    static Expression orZero(Expression count)
    {
        return new Coalesce(count, ZERO);
    }

    void offer(AggregateCall call, Expression value)
    {
        call.countedRows().ifPresent(rows -> parts.offer(Measure.ROWS, rows, value));
        if (call.traits().split() == Split.SUM && !call.distinct() && !call.type().equals(REAL)) {
            call.selection().onlyAddend()
                    .filter(addend -> addend.is(1))
                    .ifPresent(ones -> parts.offer(Measure.ROWS, ones.rows(), planning.cast(value, BIGINT)));
        }
    }

    Optional<Expression> ofRows(List<Condition> rows)
    {
        return parts.find(Measure.ROWS, rows).or(() -> byDifference(parts.reduce(rows, List.of())));
    }

    /**
     * Of the rows on which the value is not NULL.
     */
    Optional<Expression> ofValues(Selection selection)
    {
        return ofRows(selection.counted()).or(() -> {
            List<Expression> counts = new ArrayList<>();
            for (Selection branch : selection.branches()) {
                Optional<Expression> count = ofRows(branch.counted());
                if (count.isEmpty()) {
                    return Optional.empty();
                }
                counts.add(count.get());
            }
            return Optional.of(counts.stream().reduce((left, right) -> planning.operator(ADD, orZero(left), orZero(right))).orElse(ZERO));
        });
    }

    /**
     * The result for a group that has a row on which the value is not NULL, and NULL for any other.
     */
    Optional<Expression> ifAnyValue(Selection selection, Expression result)
    {
        return parts.onlyIn(selection.counted(), result)
                .filter(_ -> !groupMayBeEmpty)
                .or(() -> ofValues(selection).map(count -> ifPositive(count, result)));
    }

    Expression ifPositive(Expression count, Expression result)
    {
        return ifExpression(planning.operator(LESS_THAN, ZERO, count), result);
    }

    // The rows that meet a condition are all but those that do not
    private Optional<Expression> byDifference(List<Condition> rows)
    {
        for (Condition condition : rows.reversed()) {
            List<Condition> others = rows.stream().filter(other -> !other.equals(condition)).toList();
            // Without it, nothing would guard a later condition that can fail
            if (rows.subList(rows.indexOf(condition) + 1, rows.size()).stream().anyMatch(later -> canFail(planning.plannerContext(), later.tested()))) {
                break;
            }
            Optional<Expression> count = difference(others, List.of(), condition.opposite());
            if (count.isEmpty() && condition.isTrue() && builtinName(condition.tested()).equals("$not")) {
                Expression negated = condition.tested().children().getFirst();
                count = difference(others, Condition.notNull(negated), Condition.of(negated, true));
            }
            if (count.isPresent()) {
                return count;
            }
        }
        return Optional.empty();
    }

    private Optional<Expression> difference(List<Condition> common, List<Condition> all, List<Condition> unwanted)
    {
        return parts.find(Measure.ROWS, ImmutableList.copyOf(concat(common, unwanted)))
                .flatMap(less -> parts.find(Measure.ROWS, ImmutableList.copyOf(concat(common, all)))
                        .map(more -> planning.operator(SUBTRACT, orZero(more), orZero(less))));
    }
}
