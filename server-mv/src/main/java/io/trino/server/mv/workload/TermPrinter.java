package io.trino.server.mv.workload;

import io.trino.spi.type.RowType;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Case;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Coalesce;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.FieldReference;
import io.trino.sql.ir.IrExpressions.Comparison;
import io.trino.sql.ir.IsNull;
import io.trino.sql.ir.Logical;
import io.trino.sql.ir.Reference;
import io.trino.sql.ir.WhenClause;
import io.trino.sql.planner.Symbol;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.sql.ir.IrExpressions.isConstantNull;
import static io.trino.sql.ir.IrExpressions.matchComparison;
import static java.util.Objects.requireNonNull;

/**
 * Turns a plan's expressions back into SQL.
 */
final class TermPrinter
{
    private static final Pattern FUNCTION_NAME = Pattern.compile("[a-z][a-z0-9_]*");
    private static final Map<String, String> OPERATORS = Map.of(
            "$operator$add", " + ",
            "$operator$subtract", " - ",
            "$operator$multiply", " * ",
            "$operator$divide", " / ",
            "$operator$modulo", " % ",
            "$operator$equal", " = ",
            "$operator$less_than", " < ",
            "$operator$less_than_or_equal", " <= ",
            "$operator$identical", " IS NOT DISTINCT FROM ");

    private final Map<Symbol, Term.Column> columns;
    private final Map<Expression, Optional<Term>> printed = new IdentityHashMap<>();

    TermPrinter(Map<Symbol, Term.Column> columns)
    {
        this.columns = columns;
    }

    /**
     * Empty if it reads anything but the columns, or has a constant that may not be kept, or an operation that is not known here.
     */
    Optional<Term> print(Expression expression)
    {
        if (!printed.containsKey(expression)) {
            printed.put(expression, convert(expression));
        }
        return requireNonNull(printed.get(expression));
    }

    private Optional<Term> convert(Expression expression)
    {
        return switch (expression) {
            case Reference reference -> Optional.ofNullable(columns.get(Symbol.from(reference))).map(Term::of);
            case Cast cast -> print(cast.expression()).map(value -> Term.concat("CAST(", value, " AS ", cast.type().getDisplayName(), ")"));
            case FieldReference field -> print(field.base()).map(row -> Term.concat(row, fieldOf(field)));
            case IsNull test -> print(test.value()).map(value -> Term.concat("(", value, " IS NULL)"));
            case Logical logical -> operands(logical, logical.terms()).map(terms -> Term.concat("(", Term.join(" " + logical.operator() + " ", terms), ")"));
            case Coalesce coalesce -> operands(coalesce, coalesce.operands()).map(terms -> call("coalesce", terms));
            case Case choice -> nullIfZero(choice).or(() -> choice(choice));
            case Call call when call.function().deterministic() -> operands(call, call.arguments()).flatMap(terms -> call(call, terms));
            default -> Optional.empty();
        };
    }

    static Term call(String name, List<Term> arguments)
    {
        return Term.concat(Term.quote(name), "(", Term.join(", ", arguments), ")");
    }

    private static Optional<Term> call(Call call, List<Term> arguments)
    {
        String name = builtinName(call);
        if (OPERATORS.containsKey(name)) {
            return Optional.of(Term.concat("(", Term.join(OPERATORS.get(name), arguments), ")"));
        }
        return switch (name) {
            case "$not" -> Optional.of(Term.concat("(NOT ", arguments.getFirst(), ")"));
            case "$operator$negation" -> Optional.of(Term.concat("(-", arguments.getFirst(), ")"));
            case "$operator$subscript" -> Optional.of(Term.concat(arguments.getFirst(), "[", arguments.getLast(), "]"));
            case "$try_cast" -> Optional.of(Term.concat("TRY_CAST(", arguments.getFirst(), " AS ", call.type().getDisplayName(), ")"));
            default -> Optional.of(name).filter(FUNCTION_NAME.asMatchPredicate()).map(_ -> call(name, arguments));
        };
    }

    private Optional<Term> nullIfZero(Case choice)
    {
        WhenClause clause = choice.whenClauses().getFirst();
        if (choice.whenClauses().size() == 1
                && isConstantNull(clause.getResult())
                && matchComparison(clause.getOperand()) instanceof Comparison.Equal(Expression value, Constant constant)
                && value.equals(choice.defaultValue())) {
            return Structure.zero(constant).flatMap(zero -> print(value).map(term -> Term.concat("nullif(", term, ", ", zero, ")")));
        }
        return Optional.empty();
    }

    private Optional<Term> choice(Case choice)
    {
        List<Expression> parts = new ArrayList<>();
        choice.whenClauses().forEach(clause -> parts.addAll(List.of(clause.getOperand(), clause.getResult())));
        parts.add(choice.defaultValue());
        return operands(choice, parts).map(terms -> {
            Term sql = Term.concat("CASE");
            for (int index = 0; index + 1 < terms.size(); index += 2) {
                sql = Term.concat(sql, " WHEN ", terms.get(index), " THEN ", terms.get(index + 1));
            }
            return isConstantNull(choice.defaultValue()) ? Term.concat(sql, " END") : Term.concat(sql, " ELSE ", terms.getLast(), " END");
        });
    }

    private Optional<List<Term>> operands(Expression parent, List<Expression> operands)
    {
        List<Term> terms = new ArrayList<>();
        for (Expression operand : operands) {
            Optional<Term> term = operand instanceof Constant constant ? Structure.print(constant, parent, terms.size()).map(Term::concat) : print(operand);
            if (term.isEmpty()) {
                return Optional.empty();
            }
            terms.add(term.get());
        }
        return Optional.of(terms);
    }

    private static String fieldOf(FieldReference field)
    {
        return ((RowType) field.base().type()).getFields().get(field.field()).getName()
                .map(name -> "." + Term.quote(name))
                .orElseGet(() -> "[" + (field.field() + 1) + "]");
    }
}
