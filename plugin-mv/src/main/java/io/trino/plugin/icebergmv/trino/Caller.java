package io.trino.plugin.icebergmv.trino;

import com.google.common.collect.Iterators;

import java.lang.StackWalker.StackFrame;
import java.util.Iterator;
import java.util.function.Supplier;

/**
 * Which part of Trino's analyzer is asking for a view. The SPI does not tell, so this reads the stack.
 * A stack that is not recognized gives {@link #OTHER} and false, which must grant nothing.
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
    /**
     * Any question of an inspection that checks a new policy, text or owner. The views that it reads count as refreshed, since they will be.
     */
    POLICY_CHECK,
    OTHER;

    private static final String OWN_ENGINE = Caller.class.getPackageName() + ".internal.";
    private static final ScopedValue<Boolean> CHECKS_POLICY = ScopedValue.newInstance();

    public static <T> T asPolicyCheck(Supplier<T> inspection)
    {
        return ScopedValue.where(CHECKS_POLICY, true).call(inspection::get);
    }

    public static void runAsPolicyCheck(Runnable inspection)
    {
        ScopedValue.where(CHECKS_POLICY, true).run(inspection);
    }

    public static Caller current()
    {
        if (CHECKS_POLICY.isBound() && !isTableRead()) {
            return POLICY_CHECK;
        }
        return StackWalker.getInstance().walk(stream -> {
            Iterator<StackFrame> frames = stream.filter(Caller::isAnalyzerOrOwn).iterator();
            if (!frames.hasNext()) {
                return OTHER;
            }
            StackFrame nearest = frames.next();
            if (EngineFrame.RELATION.matches(nearest)) {
                return Iterators.any(frames, Caller::isOwn) ? INSPECTION : READ;
            }
            return EngineFrame.REFRESH.matches(nearest) ? REFRESH : OTHER;
        });
    }

    /**
     * Whether the analyzer has found no view under a name in a FROM clause, and now asks for a table.
     */
    public static boolean isTableRead()
    {
        return StackWalker.getInstance().walk(frames -> frames.filter(Caller::isAnalyzerOrOwn).findFirst().filter(EngineFrame.TABLE::matches).isPresent());
    }

    /**
     * Whether the engine has resolved a system table's name earlier, and now asks for the table of that handle.
     */
    public static boolean holdsSystemTableHandle()
    {
        return StackWalker.getInstance().walk(frames -> frames.anyMatch(frame -> EngineFrame.SYSTEM_TABLE_METADATA.matches(frame)
                || EngineFrame.SYSTEM_TABLE_SPLITS.matches(frame)
                || EngineFrame.SYSTEM_TABLE_PAGES.matches(frame)));
    }

    /**
     * Whether this connector gave the query to the analyzer.
     */
    public static boolean isInspection()
    {
        return StackWalker.getInstance().walk(frames -> frames.anyMatch(Caller::isOwn));
    }

    /**
     * Whether the analyzer is in the expression of a row filter or a column mask.
     */
    public static boolean isInPolicy()
    {
        return StackWalker.getInstance().walk(frames -> frames.anyMatch(EngineFrame.POLICIES::matches));
    }

    /**
     * Whether the statement is only being explained or described, and will not run.
     */
    public static boolean isDryRun()
    {
        return StackWalker.getInstance().walk(frames -> frames.anyMatch(EngineFrame.STATEMENT_REWRITE::matches));
    }

    private static boolean isAnalyzerOrOwn(StackFrame frame)
    {
        return frame.getClassName().equals(EngineFrame.ANALYZER) || isOwn(frame);
    }

    private static boolean isOwn(StackFrame frame)
    {
        return frame.getClassName().startsWith(OWN_ENGINE);
    }
}
