package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.collect.ImmutableSet;
import io.trino.connector.CatalogServiceProvider;
import io.trino.connector.ConnectorServicesProvider;
import io.trino.connector.system.GlobalSystemConnector;
import io.trino.connector.system.QuerySystemTable;
import io.trino.dispatcher.DispatchManager;
import io.trino.execution.ExecutionFailureInfo;
import io.trino.execution.QueryStateMachine;
import io.trino.metadata.AnalyzePropertyManager;
import io.trino.metadata.GlobalFunctionCatalog;
import io.trino.metadata.Metadata;
import io.trino.metadata.SessionPropertyManager;
import io.trino.metadata.TableFunctionRegistry;
import io.trino.metadata.TableProceduresPropertyManager;
import io.trino.metadata.TableProceduresRegistry;
import io.trino.metadata.TablePropertyManager;
import io.trino.security.AccessControl;
import io.trino.spi.QueryId;
import io.trino.spi.connector.ConnectorContext;
import io.trino.spi.connector.SystemTable;
import io.trino.spi.security.GroupProvider;
import io.trino.sql.PlannerContext;
import io.trino.sql.analyzer.AnalyzerFactory;
import io.trino.sql.analyzer.StatementAnalyzerFactory;
import io.trino.sql.parser.SqlParser;
import io.trino.sql.rewrite.StatementRewrite;
import io.trino.tracing.TracingMetadata;
import io.trino.transaction.TransactionManager;

import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;

/**
 * The engine's own objects. This is the only class that reads Trino's private fields.
 */
record EngineServices(PlannerContext planner, AccessControl accessControl, GroupProvider groups, SqlParser parser, AnalyzerFactory analyzers)
{
    static EngineServices reach(ConnectorContext context)
    {
        PlannerContext planner = PrivateField.PLANNER_CONTEXT.read(context.getExpressionEvaluator(), PlannerContext.class);
        Metadata metadata = ((TracingMetadata) planner.getMetadata()).getDelegate();
        AccessControl accessControl = PrivateField.ACCESS_CONTROL.read(metadata, AccessControl.class);
        GroupProvider groups = PrivateField.GROUPS.read(planner.getLanguageFunctionManager(), GroupProvider.class);
        SqlParser parser = new SqlParser();

        // Only statements other than queries ask for procedures and properties
        StatementAnalyzerFactory statements = new StatementAnalyzerFactory(
                planner,
                parser,
                accessControl,
                PrivateField.TRANSACTIONS.read(metadata, TransactionManager.class),
                groups,
                new TableProceduresRegistry(CatalogServiceProvider.fail()),
                PrivateField.TABLE_FUNCTIONS.read(metadata, TableFunctionRegistry.class),
                new TablePropertyManager(CatalogServiceProvider.fail()),
                new AnalyzePropertyManager(CatalogServiceProvider.fail()),
                new TableProceduresPropertyManager(CatalogServiceProvider.fail()));
        return new EngineServices(
                planner,
                accessControl,
                groups,
                parser,
                new AnalyzerFactory(statements, new StatementRewrite(ImmutableSet.of()), planner.getTracer()));
    }

    Metadata metadata()
    {
        return planner.getMetadata();
    }

    TransactionManager transactions()
    {
        return PrivateField.TRANSACTIONS.read(metadataManager(), TransactionManager.class);
    }

    SessionPropertyManager sessionProperties()
    {
        return PrivateField.SESSION_PROPERTIES.read(dispatcher(), SessionPropertyManager.class);
    }

    GlobalFunctionCatalog functions()
    {
        return PrivateField.FUNCTIONS.read(metadataManager(), GlobalFunctionCatalog.class);
    }

    ConnectorServicesProvider catalogs()
    {
        return PrivateField.CATALOGS.read(metadataManager(), ConnectorServicesProvider.class);
    }

    DispatchManager dispatcher()
    {
        Set<SystemTable> systemTables = catalogs().getConnectorServices(GlobalSystemConnector.CATALOG_HANDLE).getSystemTables();
        QuerySystemTable queries = systemTables.stream().filter(QuerySystemTable.class::isInstance).map(QuerySystemTable.class::cast).findFirst().orElseThrow();
        Optional<?> dispatchManager = PrivateField.DISPATCHER.read(queries, Optional.class);
        return (DispatchManager) dispatchManager.orElseThrow();
    }

    /**
     * Trino's public methods withhold it until the query is done, and so until its client may have been answered.
     */
    Optional<ExecutionFailureInfo> failure(QueryId queryId)
    {
        DispatchManager dispatcher = dispatcher();
        // Analysis starts just before the query is registered
        if (!dispatcher.isQueryRegistered(queryId)) {
            return Optional.empty();
        }
        QueryStateMachine state = PrivateField.STATE_MACHINE.read(dispatcher.getQuery(queryId), QueryStateMachine.class);
        AtomicReference<?> cause = PrivateField.FAILURE_CAUSE.read(state, AtomicReference.class);
        return Optional.ofNullable((ExecutionFailureInfo) cause.get());
    }

    private Metadata metadataManager()
    {
        return ((TracingMetadata) metadata()).getDelegate();
    }
}
