package io.trino.server.mv.expression;

import com.google.common.collect.ImmutableList;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.Type;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Case;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.ExpressionRewriter;
import io.trino.sql.ir.ExpressionTreeRewriter;
import io.trino.sql.ir.Lambda;
import io.trino.sql.ir.Let;
import io.trino.sql.ir.Logical;
import io.trino.sql.ir.Match;
import io.trino.sql.ir.MatchClause;
import io.trino.sql.ir.Reference;
import io.trino.sql.ir.WhenClause;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.Iterables.getOnlyElement;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Expressions.substitute;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.sql.ir.Booleans.TRUE;
import static io.trino.sql.ir.IrUtils.extractConjuncts;
import static io.trino.sql.ir.IrUtils.extractPredicates;
import static io.trino.sql.ir.IrUtils.preOrder;
import static io.trino.sql.planner.iterative.rule.CanonicalizeExpressionRewriter.canonicalizeExpression;
import static io.trino.sql.planner.iterative.rule.ExtractCommonPredicatesExpressionRewriter.extractCommonPredicates;
import static io.trino.sql.planner.iterative.rule.UnwrapCastInComparison.unwrapCasts;

/**
 * Folds constants and removes syntactic sugar. It does less than Trino's optimizer, which would
 * dissolve subexpressions that a view may have stored.
 */
public final class Simplifier
{
    private Simplifier() {}

    public static Expression simplify(Planning planning, Expression expression)
    {
        if (expression instanceof Reference) {
            return expression;
        }
        planning.deadline().check();
        Expression plain = canonicalizeExpression(ExpressionTreeRewriter.rewriteWith(new Desugaring(planning), expression), planning.plannerContext());
        return Expressions.replace(plain, part -> part instanceof Lambda || hasClosure(part)
                ? Optional.empty()
                : planning.plannerContext().getPartialEvaluator().process(part, planning.session(), planning.symbols(), Map.of()).or(() -> Optional.of(part)));
    }

    public static List<Expression> conjuncts(Planning planning, Expression predicate)
    {
        return extractConjuncts(extractCommonPredicates(simplify(planning, predicate))).stream()
                .filter(conjunct -> !conjunct.equals(TRUE))
                .collect(toImmutableList());
    }

    /**
     * Turns comparisons of a cast with a constant into comparisons of the value that was cast.
     */
    public static Expression withoutCasts(Planning planning, Expression predicate)
    {
        Expression unwrapped = hasClosure(predicate) ? predicate : unwrapCasts(planning.session(), planning.plannerContext(), planning.symbols(), predicate);
        return unwrapped.equals(predicate) ? predicate : simplify(planning, unwrapped);
    }

    /**
     * Whether a lambda in it captures a symbol. Trino's evaluator runs after those were made arguments, and would read them as NULL here.
     */
    public static boolean hasClosure(Expression expression)
    {
        return preOrder(expression).anyMatch(part -> part instanceof Lambda && !symbols(part).isEmpty());
    }

    private static final class Desugaring
            extends ExpressionRewriter<Void>
    {
        private final Planning planning;

        Desugaring(Planning planning)
        {
            this.planning = planning;
        }

        @Override
        public Expression rewriteLet(Let node, Void context, ExpressionTreeRewriter<Void> rewriter)
        {
            return substitute(rewriter.rewrite(node.body(), context), Map.of(node.name(), rewriter.rewrite(node.value(), context)));
        }

        @Override
        public Expression rewriteCast(Cast node, Void context, ExpressionTreeRewriter<Void> rewriter)
        {
            Cast cast = rewriter.defaultRewrite(node, context);
            return cast.type().equals(cast.expression().type()) ? cast.expression() : cast;
        }

        // TRY_CAST catches no error of its operand
        @Override
        public Expression rewriteCall(Call node, Void context, ExpressionTreeRewriter<Void> rewriter)
        {
            Call call = rewriter.defaultRewrite(node, context);
            if (builtinName(call).equals("$try_cast") && !canFail(call.arguments().getFirst().type(), call.type())) {
                return planning.cast(call.arguments().getFirst(), call.type());
            }
            return call;
        }

        private boolean canFail(Type from, Type to)
        {
            boolean onlyRounds = Stream.of(from, to).allMatch(type -> type instanceof TimestampType timestamp && timestamp.isShort());
            return !onlyRounds && Failures.castCanFail(planning.plannerContext(), from, to);
        }

        @Override
        public Expression rewriteLogical(Logical node, Void context, ExpressionTreeRewriter<Void> rewriter)
        {
            return new Logical(node.operator(), extractPredicates(rewriter.defaultRewrite(node, context)));
        }

        @Override
        public Expression rewriteMatch(Match node, Void context, ExpressionTreeRewriter<Void> rewriter)
        {
            Match match = rewriter.defaultRewrite(node, context);
            if (!match.clauses().stream().allMatch(clause -> clause.predicate() instanceof Lambda)) {
                return match;
            }
            ImmutableList.Builder<WhenClause> clauses = ImmutableList.builder();
            for (MatchClause clause : match.clauses()) {
                Expression condition = substitute(clause.lambda().body(), Map.of(getOnlyElement(clause.lambda().arguments()), match.operand()));
                clauses.add(new WhenClause(condition, clause.result()));
            }
            return new Case(clauses.build(), match.defaultValue());
        }
    }
}
