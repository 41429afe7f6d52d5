package io.trino.plugin.icebergmv.incremental.rule;

import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Subquery;
import io.trino.plugin.icebergmv.algebra.Window;

import java.util.stream.Stream;

/**
 * Whether some rows can make a relation raise an error.
 */
public final class Failures
{
    private Failures() {}

    public static boolean canFail(Relation relation)
    {
        return expressionCanFail(relation)
                || relation.descendants().stream().flatMap(Failures::calls).anyMatch(call -> call.traits().canFailBelowBillionsOfRows());
    }

    /**
     * Leaving aside aggregate and window functions. A scalar subquery fails when it finds a second row.
     */
    public static boolean expressionCanFail(Relation relation)
    {
        return relation.descendants().stream()
                .anyMatch(node -> (node instanceof Subquery subquery && subquery.isScalar()) || node.scalars().stream().anyMatch(Scalar::canFail));
    }

    private static Stream<Call> calls(Relation node)
    {
        return switch (node) {
            case Aggregate aggregate -> aggregate.calls().values().stream();
            case Window window -> window.calls().values().stream().map(Window.Over::call);
            default -> Stream.empty();
        };
    }
}
