package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;
import io.trino.spi.type.Type;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;
import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * A typed expression over the columns of one row.
 */
public sealed interface Scalar
        permits Column, Scalar.Clock, Scalar.Equal, Scalar.Fragment
{
    Type type();

    default List<Scalar> arguments()
    {
        return ImmutableList.of();
    }

    default Scalar withArguments(List<Scalar> arguments)
    {
        return this;
    }

    default Set<Column> columns()
    {
        return columnsOf(arguments());
    }

    /**
     * Whether some row can make this raise an error.
     */
    default boolean canFail()
    {
        return arguments().stream().anyMatch(Scalar::canFail);
    }

    default boolean readsClock()
    {
        return this instanceof Clock || arguments().stream().anyMatch(Scalar::readsClock);
    }

    /**
     * Replaces each column and each clock function.
     */
    default Scalar replace(UnaryOperator<Scalar> replacement)
    {
        if (this instanceof Column || this instanceof Clock) {
            return replacement.apply(this);
        }
        return withArguments(arguments().stream().map(argument -> argument.replace(replacement)).collect(toImmutableList()));
    }

    default Scalar replace(Map<Column, ? extends Scalar> definitions)
    {
        return replace(leaf -> leaf instanceof Column column && definitions.containsKey(column) ? definitions.get(column) : leaf);
    }

    /**
     * The present date or timestamp.
     */
    record Clock(String sql, Type type)
            implements Scalar {}

    /**
     * SQL's {@code =}, on operands of one type.
     */
    record Equal(Scalar left, Scalar right)
            implements Scalar
    {
        @Override
        public Type type()
        {
            return BOOLEAN;
        }

        @Override
        public List<Scalar> arguments()
        {
            return ImmutableList.of(left, right);
        }

        @Override
        public Scalar withArguments(List<Scalar> arguments)
        {
            return new Equal(arguments.get(0), arguments.get(1));
        }

        /**
         * The equalities among these conjuncts that compare one set of columns with another, each turned to have the first set on its left.
         */
        public static List<Equal> between(List<Scalar> conjuncts, Collection<Column> leftColumns, Collection<Column> rightColumns)
        {
            return conjuncts.stream()
                    .flatMap(conjunct -> conjunct instanceof Equal equal ? Stream.of(equal, new Equal(equal.right(), equal.left())) : Stream.empty())
                    .filter(equal -> readsOnly(equal.left(), leftColumns) && readsOnly(equal.right(), rightColumns))
                    .collect(toImmutableList());
        }

        private static boolean readsOnly(Scalar operand, Collection<Column> columns)
        {
            return !operand.columns().isEmpty() && columns.containsAll(operand.columns()) && !operand.readsClock();
        }
    }

    /**
     * SQL that needs no parentheses around it, with an argument between each two pieces of text.
     */
    record Fragment(List<String> text, List<Scalar> arguments, Type type, Kind kind)
            implements Scalar
    {
        public enum Kind
        {
            SAFE,
            FALLIBLE,
            /**
             * Never fails, is never true for a NULL argument, and cannot tell equal values apart.
             */
            COMPARISON,
            /**
             * Catches the errors of its arguments.
             */
            GUARDED,
        }

        public Fragment
        {
            text = ImmutableList.copyOf(text);
            arguments = ImmutableList.copyOf(arguments);
            checkArgument(text.size() == arguments.size() + 1, "%s does not take %s arguments", text, arguments.size());
        }

        @Override
        public Scalar withArguments(List<Scalar> replaced)
        {
            return new Fragment(text, replaced, type, kind);
        }

        @Override
        public boolean canFail()
        {
            return kind == Kind.FALLIBLE || (kind != Kind.GUARDED && Scalar.super.canFail());
        }
    }
}
