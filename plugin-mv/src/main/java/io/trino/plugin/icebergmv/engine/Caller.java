package io.trino.plugin.icebergmv.engine;

import com.google.common.collect.Iterators;

import java.util.Iterator;

/**
 * Which part of Trino's analyzer is asking for a view. The SPI does not tell, so this reads the stack.
 */
public enum Caller
{
    /**
     * The target of a REFRESH MATERIALIZED VIEW.
     */
    REFRESH,
    /**
     * A name in a FROM clause.
     */
    READ,
    /**
     * A name in a FROM clause of a query that this connector gave to {@link Engine#analyze}.
     */
    INSPECTION,
    OTHER;

    private static final String ANALYZER = "io.trino.sql.analyzer.StatementAnalyzer$Visitor";
    private static final String STATEMENT_REWRITE = "io.trino.sql.rewrite.StatementRewrite";
    private static final String OWN_ENGINE = Caller.class.getPackageName() + ".internal.";

    public static Caller current()
    {
        return StackWalker.getInstance().walk(stream -> {
            Iterator<StackWalker.StackFrame> frames = stream.filter(frame -> frame.getClassName().equals(ANALYZER) || isOwn(frame)).iterator();
            if (!frames.hasNext()) {
                return OTHER;
            }
            return switch (frames.next().getMethodName()) {
                case "visitRefreshMaterializedView" -> REFRESH;
                case "visitTable" -> Iterators.any(frames, Caller::isOwn) ? INSPECTION : READ;
                default -> OTHER;
            };
        });
    }

    /**
     * Whether the analyzer has found no view under a name in a FROM clause, and now asks for a table.
     */
    public static boolean isTableRead()
    {
        return StackWalker.getInstance().walk(frames -> frames.filter(frame -> frame.getClassName().equals(ANALYZER) || isOwn(frame))
                .findFirst()
                .filter(frame -> !isOwn(frame) && frame.getMethodName().equals("getTableHandle"))
                .isPresent());
    }

    /**
     * Whether this connector gave the query to the analyzer.
     */
    public static boolean isInspection()
    {
        return StackWalker.getInstance().walk(frames -> frames.anyMatch(Caller::isOwn));
    }

    /**
     * Whether the statement is only being explained or described, and will not run.
     */
    public static boolean isDryRun()
    {
        return StackWalker.getInstance().walk(frames -> frames.anyMatch(frame -> frame.getClassName().equals(STATEMENT_REWRITE)));
    }

    private static boolean isOwn(StackWalker.StackFrame frame)
    {
        return frame.getClassName().startsWith(OWN_ENGINE);
    }
}
