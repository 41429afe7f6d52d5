package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;
import io.trino.metadata.ResolvedFunction;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Limit;
import io.trino.plugin.icebergmv.algebra.Pushdown;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.RepeatedOperands;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalar.Fragment;
import io.trino.plugin.icebergmv.algebra.Scalar.Fragment.Kind;
import io.trino.plugin.icebergmv.algebra.SortKey;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.algebra.Subquery;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.spi.type.FunctionType;
import io.trino.spi.type.RowType;
import io.trino.spi.type.Type;
import io.trino.sql.ExpressionFormatter;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.tree.BetweenPredicate;
import io.trino.sql.tree.ComparisonPredicate;
import io.trino.sql.tree.ExistsPredicate;
import io.trino.sql.tree.Expression;
import io.trino.sql.tree.FunctionCall;
import io.trino.sql.tree.Identifier;
import io.trino.sql.tree.InPredicate;
import io.trino.sql.tree.LogicalExpression;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.NodeRef;
import io.trino.sql.tree.NullIfExpression;
import io.trino.sql.tree.OrderBy;
import io.trino.sql.tree.Predicated;
import io.trino.sql.tree.QuantifiedComparisonPredicate;
import io.trino.sql.tree.Query;
import io.trino.sql.tree.SortItem;
import io.trino.sql.tree.SubqueryExpression;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static io.trino.plugin.icebergmv.algebra.Scalars.cast;
import static io.trino.plugin.icebergmv.algebra.Scalars.not;
import static io.trino.plugin.icebergmv.algebra.Scalars.onlyIf;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * Binds the expressions of one block, adding their subqueries to it.
 */
final class ExpressionBinder
{
    private final RelationBinder relations;
    private final Bindings bindings;
    private final Analysis analysis;
    private final QueryBlock block;

    ExpressionBinder(RelationBinder relations, QueryBlock block)
    {
        this.relations = relations;
        this.bindings = relations.bindings();
        this.analysis = bindings.analysis();
        this.block = block;
    }

    static boolean hasSubquery(Expression expression)
    {
        return Nodes.within(expression).stream().anyMatch(Query.class::isInstance);
    }

    Scalar bind(Expression expression)
    {
        return bindWhole(expression)
                .or(() -> expression instanceof Predicated predicated ? bindComparison(predicated) : Optional.empty())
                .orElseGet(() -> FragmentWriter.write(analysis, expression, this::bindWhole));
    }

    Scalar condition(Expression expression)
    {
        return cast(bind(expression), BOOLEAN);
    }

    Column column(Expression expression)
    {
        return block.column(bind(expression));
    }

    /**
     * Filters the block, first by what is cheap to test.
     */
    void filter(Expression predicate)
    {
        List<Expression> conjuncts = conjuncts(predicate);
        List<Scalar> plain = conjuncts.stream()
                .filter(conjunct -> !hasSubquery(conjunct))
                .flatMap(conjunct -> Stream.concat(impliedKeys(conjunct).stream(), Stream.of(condition(conjunct))))
                .collect(toImmutableList());
        block.apply(input -> Pushdown.filter(input, plain));

        for (Expression conjunct : conjuncts) {
            if (hasSubquery(conjunct)) {
                Scalar condition = condition(conjunct);
                block.apply(input -> asSemiJoin(input, condition).orElseGet(() -> Pushdown.filter(input, ImmutableList.of(condition))));
            }
        }
    }

    Call call(FunctionCall call)
    {
        return call(call, TRUE);
    }

    /**
     * The same, with its arguments evaluated only for the rows that pass its FILTER.
     */
    Call guardedCall(FunctionCall call)
    {
        // With DISTINCT, Trino wants each sort key to be an argument
        return call(call, call.getFilter().filter(_ -> call.getOrderBy().isEmpty()).map(this::condition).orElse(TRUE));
    }

    private Call call(FunctionCall call, Scalar guard)
    {
        ResolvedFunction function = analysis.getResolvedFunction(call).orElseThrow();
        String name = NameQualifier.catalogFunction(analysis, call)
                .map(qualified -> Sql.name(qualified.catalogName(), qualified.schemaName(), qualified.functionName()))
                .orElse(function.name().functionName());
        List<Scalar> arguments = analysis.getArgumentBinding(call).stream()
                .map(position -> bind(call.argumentValues().get(position)))
                .map(argument -> argument.columns().isEmpty() || argument.type() instanceof FunctionType
                        ? argument
                        : block.column(argument.canFail() ? onlyIf(guard, argument) : argument))
                .collect(toImmutableList());
        Scalar filter = call.getFilter().<Scalar>map(condition -> block.column(condition(condition))).orElse(TRUE);
        return new Call(name, arguments, call.isDistinct(), filter, order(call.getOrderBy()));
    }

    List<SortKey> order(Optional<OrderBy> orderBy)
    {
        List<SortItem> items = orderBy.map(OrderBy::getSortItems).orElse(ImmutableList.of());
        return order(items, items.stream().map(SortItem::getSortKey).collect(toImmutableList()));
    }

    List<SortKey> order(List<SortItem> items, List<Expression> keys)
    {
        return IntStream.range(0, items.size())
                .mapToObj(i ->
                        new SortKey(
                                column(keys.get(i)),
                                items.get(i).getOrdering() == SortItem.Ordering.ASCENDING,
                                items.get(i).getNullOrdering() == SortItem.NullOrdering.FIRST))
                .collect(toImmutableList());
    }

    /**
     * A grouping key stays whole, since its parts are gone.
     */
    private List<Expression> conjuncts(Expression predicate)
    {
        if (predicate instanceof LogicalExpression logical && logical.getOperator() == LogicalExpression.Operator.AND && block.recall(predicate).isEmpty()) {
            return logical.getTerms().stream().flatMap(term -> conjuncts(term).stream()).collect(toImmutableList());
        }
        return ImmutableList.of(predicate);
    }

    /**
     * The equalities that each alternative of an OR has.
     */
    private Set<Scalar> impliedKeys(Expression conjunct)
    {
        if (!(conjunct instanceof LogicalExpression alternatives) || block.recall(conjunct).isPresent()) {
            return ImmutableSet.of();
        }
        return alternatives.getTerms().stream()
                .<Set<Scalar>>map(term ->
                        conjuncts(term).stream().map(this::condition).filter(part -> part instanceof Scalar.Equal && !part.canFail()).collect(toImmutableSet()))
                .reduce((first, second) -> Sets.intersection(first, second).immutableCopy())
                .orElseThrow();
    }

    private static Optional<Relation> asSemiJoin(Relation input, Scalar condition)
    {
        return input instanceof Subquery subquery && !subquery.isScalar() && subquery.result().equals(condition)
                ? Pushdown.semiJoin(subquery)
                : Optional.empty();
    }

    private Optional<Scalar> bindWhole(Expression expression)
    {
        if (analysis.isColumnReference(expression)) {
            return Optional.of(bindings.column(analysis.getResolvedField(expression).getFieldId()));
        }
        return block.recall(expression).or(() -> bindContextual(expression)).or(() -> bindSubquery(expression)).or(() -> bindRepeating(expression));
    }

    private Optional<Scalar> bindContextual(Expression expression)
    {
        if (Volatility.isClock(analysis, expression)) {
            return Optional.of(new Scalar.Clock(ExpressionFormatter.formatExpression(expression), analysis.getType(expression)));
        }
        if (Volatility.readsSession(expression)) {
            StoredQuery defaults = bindings.defaults().orElseThrow(() -> Bindings.unsupported(expression + " in a logical view"));
            return Optional.of(new Fragment(
                    ImmutableList.of(NameQualifier.defaultNameSql(expression, defaults).orElse("current_user")),
                    ImmutableList.of(),
                    VARCHAR,
                    Kind.SAFE));
        }
        return Optional.empty();
    }

    private Optional<Scalar> bindSubquery(Expression expression)
    {
        Optional<Scalar> value = switch (expression) {
            case SubqueryExpression scalar -> Optional.of(subquery(expression, Optional.empty(), "", scalar));
            case ExistsPredicate exists -> Optional.of(subquery(expression, Optional.empty(), Subquery.EXISTS, exists.getSubquery()));
            case Predicated predicated when predicated.getPredicate() instanceof InPredicate in && in.getValueList() instanceof SubqueryExpression list -> {
                Scalar found = subquery(expression, Optional.of(bind(predicated.getValue())), Subquery.IN, list);
                yield Optional.of(in.isNegated() ? not(found) : found);
            }
            case Predicated predicated when predicated.getPredicate() instanceof QuantifiedComparisonPredicate comparison -> Optional.of(subquery(
                    expression,
                    Optional.of(bind(predicated.getValue())),
                    comparison.getOperator().getValue() + " " + comparison.getQuantifier(),
                    comparison.getSubquery()));
            default -> Optional.empty();
        };
        value.filter(Column.class::isInstance).ifPresent(column -> block.remember(expression, column));
        return value;
    }

    private Column subquery(Expression whole, Optional<Scalar> operand, String operator, Expression subquery)
    {
        Query query = ((SubqueryExpression) subquery).getQuery();
        Bound bound = relations.bind(query);
        Relation body = bound.relation();
        List<Column> selected = bindings.visibleFields(query, bound);
        Optional<Scalar> compared = operand;
        if (operator.equals(Subquery.EXISTS)) {
            selected = ImmutableList.of();
            if (body instanceof Limit limit && limit.offset() == 0 && limit.count().orElse(1) > 0) {
                body = limit.input();
            }
        }
        else if (operand.isPresent() && selected.size() == 1 && !(operand.get().type() instanceof RowType)) {
            // With both sides of one type, the comparison can become a join's key
            Analysis.PredicateCoercions coercions = analysis.getPredicateCoercions(((Predicated) whole).getPredicate());
            Type common = coercions.getValueCoercion().orElse(coercions.getValueType()).getTypeParameters().getFirst();
            QueryBlock coerced = new QueryBlock(analysis, analysis.getScope(query), body);
            selected = ImmutableList.of(coerced.column(cast(selected.getFirst(), common)));
            body = coerced.relation();
            compared = Optional.of(cast(operand.get(), common));
        }
        Subquery added = new Subquery(block.relation(), compared, operator, body, selected, new Column(analysis.getType(whole)));
        block.apply(_ -> added);
        return added.result();
    }

    private Optional<Scalar> bindComparison(Predicated predicated)
    {
        if (predicated.getPredicate() instanceof ComparisonPredicate comparison) {
            Scalar left = coerced(predicated.getValue());
            Scalar right = coerced(comparison.getRight());
            if (comparison.getOperator() == ComparisonPredicate.Operator.EQUAL && left.type().equals(right.type())) {
                return Optional.of(new Scalar.Equal(left, right));
            }
            return Optional.of(comparison(ImmutableList.of("(", " " + comparison.getOperator().getValue() + " ", ")"), ImmutableList.of(left, right)));
        }
        return Optional.empty();
    }

    /**
     * These stay apart from the text around them, so that {@link RepeatedOperands} can find them.
     */
    private Optional<Scalar> bindRepeating(Expression expression)
    {
        if (expression instanceof NullIfExpression nullIf && !readsLambdaArgument(expression)) {
            List<Scalar> operands = ImmutableList.of(bind(nullIf.getFirst()), bind(nullIf.getSecond()));
            return Optional.of(new Fragment(RepeatedOperands.NULL_IF, operands, analysis.getType(expression), Kind.SAFE));
        }
        if (expression instanceof Predicated predicated
                && predicated.getPredicate() instanceof BetweenPredicate between
                && !between.isSymmetric()
                && !readsLambdaArgument(expression)) {
            Scalar isBetween = comparison(
                    RepeatedOperands.BETWEEN,
                    ImmutableList.of(coerced(predicated.getValue()), coerced(between.getMin()), coerced(between.getMax())));
            return Optional.of(between.isNegated() ? not(isBetween) : isBetween);
        }
        return Optional.empty();
    }

    /**
     * Of a lambda around the expression, and not of one inside it.
     */
    private boolean readsLambdaArgument(Expression expression)
    {
        List<Node> nodes = Nodes.within(expression);
        return nodes.stream()
                .flatMap(node -> node instanceof Identifier name ? Stream.ofNullable(analysis.getLambdaArgumentReference(name)) : Stream.empty())
                .map(NodeRef::<Node>of)
                .anyMatch(declaration -> nodes.stream().noneMatch(node -> NodeRef.of(node).equals(declaration)));
    }

    private static Scalar comparison(List<String> text, List<Scalar> operands)
    {
        return new Fragment(text, operands, BOOLEAN, operands.stream().map(Scalar::type).anyMatch(TypeTraits::hasParts) ? Kind.FALLIBLE : Kind.COMPARISON);
    }

    private Scalar coerced(Expression expression)
    {
        Scalar value = bind(expression);
        return cast(value, Optional.ofNullable(analysis.getCoercion(expression)).orElse(value.type()));
    }
}
