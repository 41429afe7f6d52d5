package io.trino.server.mv.expression;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Maps;
import io.airlift.slice.Slice;
import io.trino.metadata.ResolvedFunction;
import io.trino.plugin.icebergmv.common.semantics.AggregateTraits;
import io.trino.plugin.icebergmv.common.semantics.Invocation;
import io.trino.spi.function.BoundSignature;
import io.trino.spi.type.Type;
import io.trino.spi.type.VarcharType;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.ExpressionRewriter;
import io.trino.sql.ir.ExpressionTreeRewriter;
import io.trino.sql.ir.Lambda;
import io.trino.sql.ir.Reference;
import io.trino.sql.ir.Row;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.SymbolAllocator;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.metadata.GlobalFunctionCatalog.isBuiltinFunctionName;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static io.trino.sql.ir.IrUtils.preOrder;
import static io.trino.sql.planner.ExpressionSymbolInliner.inlineSymbols;
import static io.trino.sql.planner.SymbolsExtractor.extractAll;

public final class Expressions
{
    private static final int MAX_OPERATIONS = 10_000;
    private static final Expression TERM_MARK = new Constant(VARCHAR, utf8Slice("term"));

    private Expressions() {}

    public static Expression substitute(Expression expression, Map<Symbol, ? extends Expression> values)
    {
        return substitute(expression, symbol -> {
            Expression value = values.get(symbol);
            return value == null ? symbol.toSymbolReference() : value;
        });
    }

    public static Expression substitute(Expression expression, Function<Symbol, Expression> values)
    {
        Expression result = inlineSymbols(values, expression);
        checkSize(result);
        return result;
    }

    /**
     * Replaces the outermost parts for which there is a replacement.
     */
    public static Expression replace(Expression expression, Function<Expression, Optional<Expression>> replacement)
    {
        return ExpressionTreeRewriter.rewriteWith(
                new ExpressionRewriter<>()
                {
                    @Override
                    protected Expression rewriteExpression(Expression node, Void context, ExpressionTreeRewriter<Void> rewriter)
                    {
                        return replacement.apply(node).orElseGet(() -> rewriter.defaultRewrite(node, context));
                    }
                },
                expression);
    }

    /**
     * The symbols that the expressions read, in order of appearance.
     */
    public static Set<Symbol> symbols(Collection<? extends Expression> expressions)
    {
        return expressions.stream().flatMap(expression -> extractAll(expression).stream()).collect(toImmutableSet());
    }

    public static Set<Symbol> symbols(Expression expression)
    {
        return symbols(List.of(expression));
    }

    public static List<Expression> references(Collection<Symbol> symbols)
    {
        return symbols.stream().map(Symbol::toSymbolReference).collect(toImmutableList());
    }

    /**
     * Stands for something that is no scalar expression, such as a window function, so that it can be printed
     * and substituted into like one. It never enters a plan.
     */
    public static Expression term(String tag, Type type, Collection<? extends Expression> operands)
    {
        return new Cast(new Row(ImmutableList.<Expression>builder().add(TERM_MARK, new Constant(VARCHAR, utf8Slice(tag))).addAll(operands).build()), type);
    }

    public static Expression term(String tag, Collection<? extends Expression> operands)
    {
        return term(tag, BOOLEAN, operands);
    }

    @SuppressWarnings("ReferenceEquality") // a query could spell an equal constant
    public static boolean hasTerm(Expression expression)
    {
        return preOrder(expression).anyMatch(part -> part == TERM_MARK);
    }

    /**
     * Empty for a function that is not built in.
     */
    public static String builtinName(ResolvedFunction function)
    {
        return isBuiltinFunctionName(function.name()) ? function.name().functionName() : "";
    }

    public static String builtinName(Expression expression)
    {
        return expression instanceof Call call ? builtinName(call.function()) : "";
    }

    /**
     * A function that is not built in has no name there, and so no known trait.
     */
    public static Invocation invocation(Call call)
    {
        BoundSignature signature = call.function().signature();
        return new Invocation(builtinName(call), signature.getArgumentTypes(), signature.getReturnType(), position -> text(call.arguments().get(position)));
    }

    public static AggregateTraits aggregateTraits(ResolvedFunction function)
    {
        return new AggregateTraits(builtinName(function), function.signature().getArgumentTypes());
    }

    /**
     * The value of a string constant.
     */
    public static Optional<String> text(Expression expression)
    {
        return expression instanceof Constant(VarcharType _, Slice value) ? Optional.of(value.toStringUtf8()) : Optional.empty();
    }

    /**
     * For an expression that another plan made. Its lambdas could otherwise capture symbols of this one that have their arguments' names.
     */
    public static Expression withNewLambdaArguments(Expression expression, SymbolAllocator symbols)
    {
        return replace(expression, part -> {
            if (!(part instanceof Lambda(List<Symbol> arguments, Expression body))) {
                return Optional.empty();
            }
            Map<Symbol, Symbol> renamed = Maps.toMap(arguments, argument -> symbols.newSymbol("$argument", argument.type()));
            Expression newBody = substitute(withNewLambdaArguments(body, symbols), Maps.transformValues(renamed, Symbol::toSymbolReference));
            return Optional.of(new Lambda(List.copyOf(renamed.values()), newBody));
        });
    }

    // Substitution shares subtrees, so a few nested projections can stand for a tree too large to walk
    private static void checkSize(Expression expression)
    {
        Deque<Expression> pending = new ArrayDeque<>(List.of(expression));
        for (int operations = 0; !pending.isEmpty(); operations++) {
            if (operations > MAX_OPERATIONS) {
                throw new TooLargeException();
            }
            for (Expression child : pending.pop().children()) {
                if (!(child instanceof Constant || child instanceof Reference || child instanceof Cast(Constant _, _, _))) {
                    pending.push(child);
                }
            }
        }
    }

    public static final class TooLargeException
            extends RuntimeException {}
}
