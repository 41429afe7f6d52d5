package io.trino.server.mv;

import com.google.common.annotations.VisibleForTesting;
import io.trino.server.mv.onenode.OneNodeSelectors;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * Finds how the running Trino differs from the build that the extension was made for, before any of it is installed.
 */
final class ExtensionProbe
{
    // Statements looks for the first two on the stack, and ViewRewriter for the last among Trino's optimizers
    private static final List<String> NAMED_CLASSES = List.of(
            "io.trino.sql.rewrite.ShowStatsRewrite",
            "io.trino.sql.analyzer.QueryExplainer",
            "io.trino.sql.planner.optimizations.BeginTableWrite");

    private ExtensionProbe() {}

    static List<String> differences()
    {
        return differences(NAMED_CLASSES);
    }

    @VisibleForTesting
    static List<String> differences(List<String> classNames)
    {
        List<String> differences = new ArrayList<>();
        for (String name : classNames) {
            try {
                Class.forName(name, false, ExtensionProbe.class.getClassLoader());
            }
            catch (ClassNotFoundException _) {
                differences.add("class %s is missing".formatted(name));
            }
        }
        try {
            for (Class<?> subclass : List.of(RewritingOptimizers.class, MixedArgumentsCallTask.class, OneNodeSelectors.class)) {
                Class<?>[] expected = parametersOf(subclass);
                if (Stream.of(subclass.getSuperclass().getConstructors()).noneMatch(inherited -> Arrays.equals(inherited.getParameterTypes(), expected))) {
                    differences.add("the constructor of %s has other parameters".formatted(subclass.getSuperclass().getName()));
                }
            }
        }
        catch (LinkageError e) {
            differences.add(e.toString());
        }
        return differences;
    }

    // A subclass hands all of Trino's own types on to its superclass
    private static Class<?>[] parametersOf(Class<?> subclass)
    {
        return Stream.of(subclass.getDeclaredConstructors()[0].getParameterTypes())
                .filter(type -> !type.getPackageName().startsWith(ExtensionProbe.class.getPackageName()))
                .toArray(Class<?>[]::new);
    }
}
