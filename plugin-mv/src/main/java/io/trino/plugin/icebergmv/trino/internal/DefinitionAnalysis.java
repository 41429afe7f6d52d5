package io.trino.plugin.icebergmv.trino.internal;

import io.trino.Session;
import io.trino.execution.warnings.WarningCollector;
import io.trino.metadata.QualifiedObjectName;
import io.trino.metadata.ResolvedFunction;
import io.trino.plugin.icebergmv.trino.AnalyzedQuery.Source;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.security.SecurityContext;
import io.trino.spi.function.CatalogSchemaFunctionName;
import io.trino.spi.security.AccessDeniedException;
import io.trino.sql.SqlFormatter;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.analyzer.QueryType;
import io.trino.sql.tree.Query;

import java.util.List;
import java.util.Map;
import java.util.Optional;

import static io.trino.execution.querystats.PlanOptimizersStatsCollector.createPlanOptimizersStatsCollector;
import static io.trino.metadata.GlobalFunctionCatalog.isBuiltinFunctionName;
import static io.trino.metadata.LanguageFunctionManager.isInlineFunction;

/**
 * Answers the questions that come up when a view gets another text or another owner.
 */
final class DefinitionAnalysis
{
    private final EngineServices services;
    private final Session session;
    private final StoredQuery stored;
    private final InlineFunctions inline;
    private final Analysis analysis;

    /**
     * @param session with the query's catalog, schema and path
     */
    DefinitionAnalysis(EngineServices services, Session session, StoredQuery written)
    {
        this.services = services;
        this.session = session;
        String sql = SqlFormatter.formatSql(services.parser().createStatement(written.sql()));
        this.inline = InlineFunctions.declare(services, session, written.withSql(sql), (Query) services.parser().createStatement(sql));
        this.stored = written.withSql(inline.sql());
        this.analysis = services.analyzers()
                .createAnalyzer(session, List.of(), Map.of(), WarningCollector.NOOP, createPlanOptimizersStatsCollector())
                .analyze(inline.query(), QueryType.OTHERS);
    }

    String normalForm()
    {
        // An inline function is named after the whole text, and its body calls routines on the path
        return new NormalForm(analysis, stored).of(inline.query()) + (inline.functions().isEmpty() ? "" : stored.path());
    }

    void checkMayShare()
    {
        SecurityContext context = session.toSecurityContext();
        for (Source source : new Sources(services.metadata(), session, analysis).find(Nodes.throughViews(analysis, inline.query()))) {
            QualifiedObjectName name = TrinoEngine.objectName(source.name());
            services.accessControl().checkCanSelectFromColumns(context, name, Optional.empty(), source.columns());
            services.accessControl().checkCanCreateViewWithSelectFromColumns(context, name, Optional.empty(), source.columns());
        }
        for (ResolvedFunction function : analysis.getResolvedFunctions()) {
            CatalogSchemaFunctionName name = function.name();
            if (!isBuiltinFunctionName(name) && !isInlineFunction(name)) {
                QualifiedObjectName routine = new QualifiedObjectName(name.catalogName(), name.schemaName(), name.functionName());
                if (!services.accessControl().canCreateViewWithExecuteFunction(context, routine)) {
                    throw new AccessDeniedException("User %s cannot let others execute function %s".formatted(session.getUser(), routine));
                }
            }
        }
    }
}
