package io.trino.plugin.icebergmv.dropin;

import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;

import java.util.Set;

import static org.junit.jupiter.api.extension.ConditionEvaluationResult.disabled;
import static org.junit.jupiter.api.extension.ConditionEvaluationResult.enabled;

/**
 * Inherited methods cannot be tagged. This runs the slow ones only in a class that is tagged {@code long}, and the others only in one that is not.
 */
final class SlowMethods
        implements ExecutionCondition
{
    private static final Set<String> NAMES = Set.of(
            "testAddAndDropColumnName",
            "testCaseSensitiveDataMapping",
            "testColumnName",
            "testCreateOrReplaceTableConcurrently",
            "testDataMappingSmokeTest",
            "testLargeIn",
            "testMergeLarge",
            "testRenameColumnName",
            "testSetFieldTypes",
            "testTableSampleBernoulli");

    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context)
    {
        boolean isLongClass = context.getTags().contains("long");
        boolean runsHere = context.getTestMethod().map(method -> NAMES.contains(method.getName()) == isLongClass).orElse(true);
        return runsHere ? enabled("It runs in this class") : disabled(
                isLongClass ? "It runs in the class of the quicker methods" : "It runs in bin/test --long");
    }
}
