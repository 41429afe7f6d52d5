package io.trino.server.mv.expression;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import com.google.common.hash.Hashing;
import io.airlift.slice.DynamicSliceOutput;
import io.airlift.slice.Slice;
import io.trino.metadata.ResolvedFunction;
import io.trino.sql.ir.Array;
import io.trino.sql.ir.Bind;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Case;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Coalesce;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.FieldReference;
import io.trino.sql.ir.In;
import io.trino.sql.ir.IsNull;
import io.trino.sql.ir.Lambda;
import io.trino.sql.ir.Let;
import io.trino.sql.ir.Logical;
import io.trino.sql.ir.Match;
import io.trino.sql.ir.Reference;
import io.trino.sql.ir.Row;
import io.trino.sql.planner.Symbol;

import java.util.Collection;
import java.util.HexFormat;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;

import static com.google.common.collect.Iterables.concat;
import static io.trino.metadata.GlobalFunctionCatalog.builtinFunctionName;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.spi.function.OperatorType.ADD;
import static io.trino.spi.function.OperatorType.EQUAL;
import static io.trino.spi.function.OperatorType.IDENTICAL;
import static io.trino.spi.function.OperatorType.MULTIPLY;
import static io.trino.sql.ir.IrUtils.or;

/**
 * Gives each expression a short text. Expressions with the same text have the same value, and the text does not
 * depend on the order of commutative operands, on the names of lambda arguments, or on the query that resolved it.
 */
public final class CanonicalPrinter
{
    private static final int MAX_TEXT_LENGTH = 400;
    // Tools write a short list as IN or as equalities
    private static final int MAX_SPELLED_OUT_VALUES = 8;
    private static final Set<String> COMMUTATIVE = ImmutableSet.of(
            builtinFunctionName(EQUAL).functionName(),
            builtinFunctionName(IDENTICAL).functionName(),
            builtinFunctionName(ADD).functionName(),
            builtinFunctionName(MULTIPLY).functionName());

    private final Planning planning;
    private final Function<Symbol, String> names;
    private final UnaryOperator<String> representative;
    private final Map<Expression, String> printed = new IdentityHashMap<>();

    public CanonicalPrinter(Planning planning, Function<Symbol, String> names)
    {
        this(planning, names, UnaryOperator.identity());
    }

    /**
     * @param representative gives, for the text of an expression, the text chosen for all that are known to equal it
     */
    CanonicalPrinter(Planning planning, Function<Symbol, String> names, UnaryOperator<String> representative)
    {
        this.planning = planning;
        this.names = names;
        this.representative = representative;
    }

    /**
     * Joins texts so that no two lists give the same result.
     */
    public static String compose(String tag, Collection<String> parts)
    {
        StringBuilder text = new StringBuilder();
        for (String part : concat(List.of(tag), parts)) {
            text.append(part.length()).append(' ').append(part);
        }
        return text.length() > MAX_TEXT_LENGTH ? digest(text) : text.toString();
    }

    public static String composeSet(String tag, Collection<String> parts)
    {
        return compose(tag, parts.stream().distinct().sorted().toList());
    }

    public static String digest(CharSequence text)
    {
        return "#" + Hashing.sha256().hashUnencodedChars(text);
    }

    /**
     * The id of a SQL routine holds the id of the query and a digest of the routine's text.
     */
    public static String functionName(Planning planning, ResolvedFunction function)
    {
        String builtin = builtinName(function);
        if (!builtin.isEmpty()) {
            return builtin;
        }
        return function.name() + " " + function.functionId().toString().replace(planning.session().getQueryId().toString(), "");
    }

    public String print(Expression expression)
    {
        return print(expression, ImmutableList.of());
    }

    public List<String> print(Collection<? extends Expression> expressions)
    {
        return print(expressions, ImmutableList.of());
    }

    private List<String> print(Collection<? extends Expression> expressions, List<Symbol> bound)
    {
        return expressions.stream().map(expression -> print(expression, bound)).toList();
    }

    private String print(Expression expression, List<Symbol> bound)
    {
        if (!bound.isEmpty()) {
            return representative.apply(describe(expression, bound));
        }
        String text = printed.get(expression);
        if (text == null) {
            planning.deadline().check();
            text = representative.apply(describe(expression, bound));
            printed.put(expression, text);
        }
        return text;
    }

    private String describe(Expression expression, List<Symbol> bound)
    {
        return switch (expression) {
            case Reference reference -> {
                // Counted from the innermost, so a part that reads an outer lambda's argument is never printed like one that reads only its own
                int index = bound.reversed().indexOf(Symbol.from(reference));
                yield compose(
                        typed(index < 0 ? "symbol" : "argument", reference),
                        List.of(index < 0 ? names.apply(Symbol.from(reference)) : String.valueOf(index)));
            }
            case Constant constant -> compose(typed("constant", constant), List.of(value(constant)));
            case Call call -> {
                List<String> arguments = print(call.arguments(), bound);
                yield compose(
                        typed("call " + functionName(planning, call.function()), call),
                        COMMUTATIVE.contains(builtinName(call)) ? arguments.stream().sorted().toList() : arguments);
            }
            case Logical logical -> composeSet(logical.operator().name(), print(logical.terms(), bound));
            case In in when in.valueList().size() <= MAX_SPELLED_OUT_VALUES ->
                    print(or(in.valueList().stream().distinct().map(value -> planning.operator(EQUAL, in.value(), value)).toList()), bound);
            case In in -> compose("in", List.of(print(in.value(), bound), composeSet("list", print(in.valueList(), bound))));
            case Coalesce coalesce -> {
                List<String> operands = print(coalesce.operands(), bound).stream().distinct().toList();
                yield operands.size() == 1 ? operands.getFirst() : compose("coalesce", operands);
            }
            case FieldReference field -> compose("field " + field.field(), print(field.children(), bound));
            case Lambda lambda -> compose(typed("lambda", lambda), List.of(print(lambda.body(), ImmutableList.copyOf(concat(bound, lambda.arguments())))));
            case Let let -> compose("let", List.of(print(let.value(), bound), print(let.body(), ImmutableList.copyOf(concat(bound, List.of(let.name()))))));
            case Array _, Bind _, Case _, Cast _, IsNull _, Match _, Row _ ->
                    compose(typed(expression.getClass().getSimpleName(), expression), print(expression.children(), bound));
        };
    }

    private static String typed(String tag, Expression expression)
    {
        return tag + " " + expression.type().getTypeId();
    }

    private String value(Constant constant)
    {
        return switch (constant.value()) {
            case null -> "null";
            case Long _, Double _, Boolean _ -> constant.value().toString();
            case Slice slice -> HexFormat.of().formatHex(slice.getBytes());
            default -> {
                DynamicSliceOutput bytes = new DynamicSliceOutput(64);
                planning.plannerContext().getBlockEncodingSerde().writeBlock(bytes, constant.getValueAsBlock());
                yield HexFormat.of().formatHex(bytes.slice().getBytes());
            }
        };
    }
}
