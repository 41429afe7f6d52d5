package io.trino.server.mv.expression;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.FieldReference;
import io.trino.sql.ir.In;
import io.trino.sql.ir.IsNull;
import io.trino.sql.ir.Logical;

import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.hasOwnNull;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.sql.ir.Logical.Operator.AND;

public final class Nulls
{
    private Nulls() {}

    /**
     * Expressions that are not NULL on any row for which all the predicates are true.
     */
    public static Set<Expression> nonNullWhenTrue(Collection<Expression> predicates)
    {
        return predicates.stream().flatMap(predicate -> nonNullWhenTrue(predicate).stream()).collect(toImmutableSet());
    }

    /**
     * The expression and those of its parts that make it NULL if they are.
     */
    public static Set<Expression> nonNullWith(Expression expression)
    {
        ImmutableSet.Builder<Expression> parts = ImmutableSet.<Expression>builder().add(expression);
        strictOperands(expression).forEach(operand -> parts.addAll(nonNullWith(operand)));
        return parts.build();
    }

    /**
     * The value that the predicate tests with {@code IS NOT NULL}.
     */
    public static Optional<Expression> testedForNotNull(Expression predicate)
    {
        if (builtinName(predicate).equals("$not") && predicate.children().getFirst() instanceof IsNull(Expression value)) {
            return Optional.of(value);
        }
        return Optional.empty();
    }

    private static Set<Expression> nonNullWhenTrue(Expression predicate)
    {
        if (predicate instanceof Logical(Logical.Operator operator, List<Expression> terms)) {
            return operator == AND ? nonNullWhenTrue(terms) : terms.stream()
                    .map(Nulls::nonNullWhenTrue)
                    .reduce((left, right) -> Sets.intersection(left, right).immutableCopy())
                    .orElseThrow();
        }
        return nonNullWith(testedForNotNull(predicate).orElse(predicate));
    }

    private static List<Expression> strictOperands(Expression expression)
    {
        return switch (expression) {
            case Call call -> IntStream.range(0, call.arguments().size())
                    .filter(index -> !call.function().functionNullability().isArgumentNullable(index))
                    .mapToObj(call.arguments()::get)
                    .toList();
            case Cast cast when !hasOwnNull(cast.type()) -> List.of(cast.expression());
            case FieldReference field -> List.of(field.base());
            case In in -> List.of(in.value());
            default -> List.of();
        };
    }
}
