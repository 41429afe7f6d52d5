package io.trino.plugin.icebergmv.trino;

import com.google.common.collect.ImmutableSet;

import java.io.IOException;
import java.io.InputStream;
import java.lang.StackWalker.StackFrame;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeModel;
import java.lang.classfile.MethodModel;
import java.lang.classfile.instruction.InvokeInstruction;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * The methods of Trino that {@link Caller} looks for on the stack, each with the calls that make it the one to look for.
 */
enum EngineFrame
{
    REFRESH(EngineFrame.ANALYZER, "visitRefreshMaterializedView", "getMaterializedView", "getTableHandle", "getMaterializedViewFreshness"),
    RELATION(EngineFrame.ANALYZER, "visitTable", "getMaterializedView", "getTableHandle"),
    TABLE(EngineFrame.ANALYZER, "getTableHandle", "getRedirectionAwareTableHandle"),
    POLICIES(EngineFrame.ANALYZER, "analyzeFiltersAndMasks", "getRowFilters", "getColumnMasks"),
    STATEMENT_REWRITE("io.trino.sql.rewrite.StatementRewrite", "rewrite", "rewrite"),
    SYSTEM_TABLE_METADATA("io.trino.connector.system.SystemTablesMetadata", "checkAndGetTable", "getSystemTable"),
    SYSTEM_TABLE_SPLITS("io.trino.connector.system.SystemSplitManager", "getSplits", "getSystemTable"),
    SYSTEM_TABLE_PAGES("io.trino.connector.system.SystemPageSourceProvider", "createPageSource", "getSystemTable");

    static final String ANALYZER = "io.trino.sql.analyzer.StatementAnalyzer$Visitor";

    private final String className;
    private final String methodName;
    private final ImmutableSet<String> calls;

    EngineFrame(String className, String methodName, String... calls)
    {
        this.className = className;
        this.methodName = methodName;
        this.calls = ImmutableSet.copyOf(calls);
    }

    boolean matches(StackFrame frame)
    {
        return frame.getClassName().equals(className) && frame.getMethodName().equals(methodName);
    }

    /**
     * How this build of Trino differs here, if it does.
     */
    Optional<String> difference(ClassLoader engine)
    {
        try (InputStream input = engine.getResourceAsStream(className.replace('.', '/') + ".class")) {
            if (input == null) {
                return Optional.of("class %s is missing".formatted(className));
            }
            boolean isFound = ClassFile.of().parse(input.readAllBytes()).methods().stream()
                    .anyMatch(method -> method.methodName().equalsString(methodName) && callsOf(method).containsAll(calls));
            return isFound ? Optional.empty() : Optional.of("%s has no method %s that calls %s".formatted(className, methodName, String.join(" and ", calls)));
        }
        catch (IOException | IllegalArgumentException e) {
            return Optional.of("class %s cannot be read: %s".formatted(className, e));
        }
    }

    private static Set<String> callsOf(MethodModel method)
    {
        return method.code().stream()
                .flatMap(CodeModel::elementStream)
                .filter(InvokeInstruction.class::isInstance)
                .map(call -> ((InvokeInstruction) call).name().stringValue())
                .collect(toImmutableSet());
    }
}
