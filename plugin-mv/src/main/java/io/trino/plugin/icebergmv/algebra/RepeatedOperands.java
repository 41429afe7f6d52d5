package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Scalar.Fragment;
import io.trino.plugin.icebergmv.algebra.Scalar.Fragment.Kind;

import java.util.List;
import java.util.regex.Pattern;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.UNSUPPORTED_CONSTRUCT;

/**
 * The expressions that use an operand twice. Trino plans them with a local variable, and fails to plan one of those inside TRY.
 */
public final class RepeatedOperands
{
    public static final List<String> BETWEEN = ImmutableList.of("(", " BETWEEN ", " AND ", ")");
    public static final List<String> NULL_IF = ImmutableList.of("NULLIF(", ", ", ")");

    private static final Pattern NOT_SPELLED_OUT = Pattern.compile(" BETWEEN SYMMETRIC | OVERLAPS ");

    // Each level doubles the text
    private static final int MAX_NESTING = 8;

    private RepeatedOperands() {}

    /**
     * The same value, with such operands written twice.
     */
    static Scalar spelledOut(Scalar value)
    {
        return spelledOut(value, 0);
    }

    private static Scalar spelledOut(Scalar value, int nesting)
    {
        List<String> text = value instanceof Fragment fragment ? fragment.text() : ImmutableList.of();
        boolean repeats = text.equals(BETWEEN) || text.equals(NULL_IF);
        if (nesting > MAX_NESTING || text.stream().anyMatch(NOT_SPELLED_OUT.asPredicate())) {
            throw new NotMaintainableException(
                    UNSUPPORTED_CONSTRUCT,
                    "This change needs TRY around OVERLAPS, BETWEEN SYMMETRIC or a deeply nested NULLIF, which Trino cannot plan",
                    "Write the condition with comparisons and CASE");
        }
        List<Scalar> operands = value.arguments().stream().map(operand -> spelledOut(operand, nesting + (repeats ? 1 : 0))).collect(toImmutableList());
        if (!repeats) {
            return value.withArguments(operands);
        }
        Kind kind = ((Fragment) value).kind();
        Scalar first = operands.getFirst();
        return text.equals(BETWEEN)
                ? new Fragment(
                        ImmutableList.of("(", " >= ", " AND ", " <= ", ")"),
                        ImmutableList.of(first, operands.get(1), first, operands.get(2)),
                        value.type(),
                        kind)
                : new Fragment(ImmutableList.of("IF(", " = ", ", NULL, ", ")"), ImmutableList.of(first, operands.get(1), first), value.type(), kind);
    }
}
