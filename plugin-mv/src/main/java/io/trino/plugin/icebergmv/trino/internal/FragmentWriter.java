package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalar.Fragment;
import io.trino.plugin.icebergmv.algebra.Scalar.Fragment.Kind;
import io.trino.plugin.icebergmv.algebra.SqlPrinter;
import io.trino.sql.ExpressionFormatter;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.tree.ArithmeticBinaryExpression;
import io.trino.sql.tree.AtLocal;
import io.trino.sql.tree.AtTimeZone;
import io.trino.sql.tree.DataType;
import io.trino.sql.tree.DistinctFromPredicate;
import io.trino.sql.tree.Expression;
import io.trino.sql.tree.ExpressionRewriter;
import io.trino.sql.tree.ExpressionTreeRewriter;
import io.trino.sql.tree.FunctionCall;
import io.trino.sql.tree.Identifier;
import io.trino.sql.tree.JsonArray;
import io.trino.sql.tree.JsonArrayElement;
import io.trino.sql.tree.JsonObject;
import io.trino.sql.tree.JsonObjectMember;
import io.trino.sql.tree.JsonPathParameter;
import io.trino.sql.tree.JsonQuery;
import io.trino.sql.tree.LambdaArgumentDeclaration;
import io.trino.sql.tree.Literal;
import io.trino.sql.tree.MethodCall;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.NodeLocation;
import io.trino.sql.tree.NodeRef;
import io.trino.sql.tree.Predicated;
import io.trino.sql.tree.QualifiedName;
import io.trino.sql.tree.Row;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.revealsNaN;

/**
 * Prints an expression with Trino's own formatter, leaving a hole for each part that is bound already.
 * The holes are filled with values of the same types, so Trino resolves the text as it did before.
 */
final class FragmentWriter
        extends ExpressionRewriter<Void>
{
    // Text that no literal holds
    private static final String HOLE = UUID.randomUUID().toString();
    private static final Pattern HOLES = Pattern.compile("\"" + HOLE + "(\\d+)\"");

    private final Analysis analysis;
    private final Function<Expression, Optional<Scalar>> boundParts;
    private final Map<NodeRef<Expression>, Integer> holes = new HashMap<>();
    private final List<Scalar> values = new ArrayList<>();
    private final Set<Integer> jsonHoles = new HashSet<>();

    private FragmentWriter(Analysis analysis, Function<Expression, Optional<Scalar>> boundParts)
    {
        this.analysis = analysis;
        this.boundParts = boundParts;
    }

    static Scalar write(Analysis analysis, Expression expression, Function<Expression, Optional<Scalar>> boundParts)
    {
        return new FragmentWriter(analysis, boundParts).write(expression);
    }

    private Scalar write(Expression expression)
    {
        boolean canFail = inspectChildren(expression);
        String sql = ExpressionFormatter.formatExpression(ExpressionTreeRewriter.rewriteWith(this, expression));
        if (expression instanceof AtTimeZone || expression instanceof AtLocal || sql.startsWith("-") || sql.startsWith("+")) {
            sql = "(" + sql + ")";
        }

        List<String> text = new ArrayList<>();
        List<Scalar> arguments = new ArrayList<>();
        int position = 0;
        String format = "";
        for (Matcher hole = HOLES.matcher(sql); hole.find(); position = hole.end()) {
            int number = Integer.parseInt(hole.group(1));
            text.add(format + sql.substring(position, hole.start()));
            arguments.add(values.get(number));
            format = jsonHoles.contains(number) ? " FORMAT JSON" : "";
        }
        text.add(format + sql.substring(position));
        if (arguments.size() != values.size()) {
            throw Bindings.unsupported("The expression " + expression);
        }
        // Without columns it fails for all rows or for none
        return new Fragment(text, arguments, analysis.getType(expression), canFail && !columnsOf(arguments).isEmpty() ? Kind.FALLIBLE : Kind.SAFE);
    }

    private boolean inspect(Node node)
    {
        if (node instanceof DataType) {
            return false;
        }
        if (node instanceof Expression expression) {
            Optional<Scalar> bound = boundParts.apply(expression);
            if (bound.isPresent()) {
                holes.put(NodeRef.of(expression), values.size());
                values.add(bound.get());
                return false;
            }
        }
        return inspectChildren(node);
    }

    private boolean inspectChildren(Node node)
    {
        if (node instanceof LambdaArgumentDeclaration argument && argument.getName().getValue().startsWith(SqlPrinter.RESERVED_PREFIX)) {
            throw Bindings.unsupported("A lambda argument whose name starts with " + SqlPrinter.RESERVED_PREFIX);
        }
        if (node instanceof FunctionCall call
                && analysis.getResolvedFunction(call).filter(function -> revealsNaN(function.name().functionName())).isPresent()) {
            throw Bindings.unsupported("The function %s, which tells one NaN from another,".formatted(call.getName()));
        }
        boolean canFail = Fallibility.canFail(analysis, node);
        boolean childCanFail = node instanceof FunctionCall call && analysis.getMethodCallReceiver(call).map(this::inspect).orElse(false);
        for (Node child : node.getChildren()) {
            childCanFail |= inspect(child);
        }
        implicitlyJson(node).map(operand -> holes.get(NodeRef.of(operand))).ifPresent(jsonHoles::add);
        boolean constantArithmetic = node instanceof ArithmeticBinaryExpression arithmetic
                && !Fallibility.divides(arithmetic.getOperator())
                && arithmetic.getChildren().stream().allMatch(operand -> operand instanceof Literal || Volatility.isClock(analysis, operand));
        return childCanFail || (canFail && !constantArithmetic);
    }

    /**
     * The operand that Trino reads as JSON only for how it is written. A column in its place would be read as a string.
     */
    private static Optional<Expression> implicitlyJson(Node node)
    {
        Optional<Expression> operand = switch (node) {
            case JsonObjectMember member when member.getFormat().isEmpty() -> Optional.of(member.getValue());
            case JsonArrayElement element when element.getFormat().isEmpty() -> Optional.of(element.getValue());
            case JsonPathParameter parameter when parameter.getFormat().isEmpty() -> Optional.of(parameter.getParameter());
            default -> Optional.empty();
        };
        return operand.filter(value -> value instanceof JsonObject || value instanceof JsonArray || value instanceof JsonQuery);
    }

    @Override
    protected @Nullable Expression rewriteExpression(Expression node, Void context, ExpressionTreeRewriter<Void> rewriter)
    {
        Integer hole = holes.get(NodeRef.of(node));
        if (hole != null) {
            return new Identifier(HOLE + hole, true);
        }
        if (node instanceof Predicated predicated
                && predicated.getPredicate() instanceof DistinctFromPredicate distinct
                && !(distinct.getRight() instanceof Literal)) {
            // Between rows it gives a join no dynamic filter, which in Trino can lose matches when a small side is all NULL
            NodeLocation location = predicated.getLocation().orElseThrow();
            return new Predicated(
                    location,
                    row(location, rewriter.rewrite(predicated.getValue(), context)),
                    new DistinctFromPredicate(location, distinct.isNegated(), row(location, rewriter.rewrite(distinct.getRight(), context))));
        }
        if (!(node instanceof FunctionCall call)) {
            return null;
        }
        FunctionCall rewritten = rewriter.defaultRewrite(call, context);
        NodeLocation location = call.getLocation().orElseThrow();
        Optional<Identifier> receiver = analysis.getMethodCallReceiver(call);
        if (receiver.isPresent()) {
            return new MethodCall(
                    location,
                    rewriter.<Expression>rewrite(receiver.get(), context),
                    call.getName().getOriginalParts().getLast(),
                    rewritten.getArguments());
        }
        QualifiedName name = NameQualifier.catalogFunction(analysis, call)
                .map(function -> QualifiedName.of(function.catalogName(), function.schemaName(), function.functionName()))
                .orElse(call.getName());
        return new FunctionCall(
                location,
                name,
                Optional.empty(),
                Optional.empty(),
                Optional.empty(),
                false,
                Optional.empty(),
                Optional.empty(),
                rewritten.getArguments());
    }

    private static Row row(NodeLocation location, Expression field)
    {
        return new Row(location, ImmutableList.of(new Row.Field(location, Optional.empty(), field)));
    }
}
