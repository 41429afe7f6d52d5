package io.trino.plugin.icebergmv.trino.internal;

import io.trino.Session;
import io.trino.metadata.LanguageFunctionManager;
import io.trino.metadata.QualifiedObjectName;
import io.trino.metadata.ResolvedFunction;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.trino.AnalyzedQuery.Kind;
import io.trino.plugin.icebergmv.trino.AnalyzedQuery.Source;
import io.trino.security.AccessControl;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.tree.CurrentUser;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.Table;

import java.util.List;
import java.util.Optional;

import static io.trino.metadata.GlobalFunctionCatalog.isBuiltinFunctionName;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.ACCESS_POLICY;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.NON_DETERMINISTIC_FUNCTION;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.STALE_SOURCE_VIEW;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.VERSIONED_SOURCE;

/**
 * Finds what makes a query's tree, with its views expanded, mean something other than the query.
 */
final class Eligibility
{
    private Eligibility() {}

    static Optional<Reason> ofSource(Source source)
    {
        if (source.restricted()) {
            return source.restriction();
        }
        if (source.versioned() && source.pinnedSnapshotId().isEmpty()) {
            return Optional.of(new Reason(
                    VERSIONED_SOURCE,
                    "The query names a version of " + source.name(),
                    "Read the table as it is now, or name one snapshot id wherever the query reads it"));
        }
        if (source.kind() == Kind.INLINED_VIEW) {
            return Optional.of(new Reason(
                    STALE_SOURCE_VIEW,
                    "Materialized view %s is stale, so its query runs in its place".formatted(source.name()),
                    "Refresh that view first"));
        }
        return Optional.empty();
    }

    /**
     * In a logical view, {@code current_schema} and its like are those of whichever session runs the statement.
     * Of a stale materialized view's inline functions, the analysis shows only the calls.
     */
    static Optional<Reason> ofViews(Analysis analysis, List<Node> nodes)
    {
        for (Node node : nodes) {
            if (!(node instanceof Table view) || !Nodes.isExpandedView(analysis, view)) {
                continue;
            }
            List<Node> query = Nodes.within(analysis.getNamedQuery(view));
            boolean callsInlineFunction = query.stream()
                    .flatMap(part -> analysis.getResolvedFunction(part).stream())
                    .map(ResolvedFunction::name)
                    .anyMatch(LanguageFunctionManager::isInlineFunction);
            if (callsInlineFunction) {
                return Optional.of(new Reason(
                        STALE_SOURCE_VIEW,
                        "Materialized view %s is stale, so its inline functions run in its place".formatted(analysis.getRelationName(view)),
                        "Refresh that view first"));
            }
            if (query.stream().anyMatch(NameQualifier::isSessionName)) {
                return Optional.of(new Reason(
                        NON_DETERMINISTIC_FUNCTION,
                        "View %s reads the session's user, catalog, schema or path".formatted(analysis.getRelationName(view)),
                        "Write the value into that view"));
            }
        }
        return Optional.empty();
    }

    /**
     * A logical view runs its functions as its own definer, while its expansion runs them as the materialized view's owner.
     */
    static Optional<Reason> ofFunctions(AccessControl accessControl, Session owner, Analysis analysis, List<Source> sources, List<Analysis> routineBodies)
    {
        if (sources.stream().noneMatch(source -> source.kind() == Kind.LOGICAL_VIEW)) {
            return Optional.empty();
        }
        if (routineBodies.stream().flatMap(body -> body.getTypes().keySet().stream()).anyMatch(reference -> reference.getNode() instanceof CurrentUser)) {
            return Optional.of(new Reason(
                    ACCESS_POLICY,
                    "A routine reads current_user, and the query reads a logical view",
                    "Name the view's tables in the query itself"));
        }
        return analysis.getResolvedFunctions().stream()
                .map(ResolvedFunction::name)
                .filter(name -> !isBuiltinFunctionName(name) && !LanguageFunctionManager.isInlineFunction(name))
                .filter(name ->
                        !accessControl.canExecuteFunction(
                                owner.toSecurityContext(),
                                new QualifiedObjectName(name.catalogName(), name.schemaName(), name.functionName())))
                .findFirst()
                .map(name ->
                        new Reason(ACCESS_POLICY, "The owner may call %s only through a logical view".formatted(name), "Let the owner execute the function"));
    }
}
