package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;

import java.util.List;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.TOO_COMPLEX;

/**
 * The largest query that is maintained incrementally, with its views and WITH queries expanded.
 */
public final class SizeLimits
{
    public static final int MAX_OPERATORS = 1000;
    public static final int MAX_DEPTH = 150;

    private SizeLimits() {}

    public static void check(Relation query)
    {
        int operators = 0;
        List<Relation> level = ImmutableList.of(query);
        for (int depth = 1; !level.isEmpty(); depth++) {
            operators += level.size();
            checkOperators(operators);
            checkDepth(depth);
            level = level.stream().flatMap(relation -> relation.inputs().stream()).collect(toImmutableList());
        }
    }

    public static void checkOperators(int operators)
    {
        if (operators > MAX_OPERATORS) {
            throw tooComplex("The query has more than %s operators".formatted(MAX_OPERATORS));
        }
    }

    private static void checkDepth(int depth)
    {
        if (depth > MAX_DEPTH) {
            throw tooComplex("The query nests operators more than %s deep".formatted(MAX_DEPTH));
        }
    }

    public static NotMaintainableException tooComplex(String message)
    {
        return new NotMaintainableException(TOO_COMPLEX, message, "Move a part of it into a materialized view of its own, and read that");
    }
}
