package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import io.trino.FullConnectorSession;
import io.trino.Session;
import io.trino.SystemSessionProperties;
import io.trino.execution.warnings.WarningCollector;
import io.trino.metadata.Metadata;
import io.trino.metadata.QualifiedObjectName;
import io.trino.metadata.TableHandle;
import io.trino.metadata.ViewDefinition;
import io.trino.plugin.icebergmv.algebra.NotMaintainableException;
import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.trino.AnalyzedQuery;
import io.trino.plugin.icebergmv.trino.AnalyzedQuery.Column;
import io.trino.plugin.icebergmv.trino.AnalyzedQuery.Source;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.trino.MeaningScreen;
import io.trino.plugin.icebergmv.trino.QueryCost;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.plugin.icebergmv.trino.VersionedNames;
import io.trino.spi.TrinoException;
import io.trino.spi.classloader.ThreadContextClassLoader;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ColumnSchema;
import io.trino.spi.connector.ConnectorContext;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.security.AccessDeniedException;
import io.trino.spi.security.Identity;
import io.trino.spi.type.Type;
import io.trino.spi.type.TypeManager;
import io.trino.sql.SqlFormatter;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.analyzer.QueryType;
import io.trino.sql.parser.ParsingException;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.Query;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

import static com.google.common.base.Verify.verify;
import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static io.trino.execution.querystats.PlanOptimizersStatsCollector.createPlanOptimizersStatsCollector;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static io.trino.spi.StandardErrorCode.QUERY_TEXT_TOO_LARGE;
import static io.trino.spi.StandardErrorCode.SYNTAX_ERROR;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNullElse;

public final class TrinoEngine
        implements Engine
{
    // Catalogs load while the server is still starting
    private final Supplier<EngineServices> services;
    private final Set<String> pureFunctions;

    public TrinoEngine(ConnectorContext context, Set<String> pureFunctions)
    {
        this.pureFunctions = Set.copyOf(pureFunctions);
        this.services = Suppliers.memoize(() -> EngineServices.reach(context));
    }

    @Override
    public AnalyzedQuery analyze(ConnectorSession connectorSession, StoredQuery stored)
    {
        try {
            return Sessions.call(services.get(), connectorSession, session -> analyze(services.get(), ownerSession(session, stored), stored));
        }
        catch (ParsingException e) {
            throw new TrinoException(SYNTAX_ERROR, e.getMessage(), e);
        }
        catch (StackOverflowError e) {
            throw new TrinoException(QUERY_TEXT_TOO_LARGE, "The query is nested too deeply to analyze", e);
        }
    }

    private AnalyzedQuery analyze(EngineServices services, Session session, StoredQuery written)
    {
        if (!(services.parser().createStatement(written.sql()) instanceof Query parsed) || !parsed.getSessionProperties().isEmpty()) {
            throw new TrinoException(NOT_SUPPORTED, "A materialized view must be defined by a query, without WITH SESSION");
        }
        InlineFunctions inline = InlineFunctions.declare(services, session, written, parsed);
        Query query = inline.query();
        StoredQuery stored = written.withSql(inline.sql());
        Analysis analysis = services.analyzers()
                .createAnalyzer(session, ImmutableList.of(), ImmutableMap.of(), WarningCollector.NOOP, createPlanOptimizersStatsCollector())
                .analyze(query, QueryType.OTHERS);

        List<Node> nodes = Nodes.throughViews(analysis, query);
        List<Source> sources = new Sources(services.metadata(), session, analysis).find(nodes);
        Routines routines = new Routines(services, session);
        routines.collect(analysis);
        Streams.forEachPair(
                parsed.getFunctions().stream(),
                inline.functions().stream(),
                (declared, renamed) -> routines.collectBody(declared.getName().getSuffix(), renamed, written.path()));
        Dependencies dependencies = new Dependencies(analysis, nodes, routines, pureFunctions);
        Volatility volatility = new Volatility(analysis, nodes, dependencies);
        Outcome<Relation> plan = volatility.beyondPlainClock()
                .or(() -> sources.stream().flatMap(source -> Eligibility.ofSource(source).stream()).findFirst())
                .or(() -> Eligibility.ofFunctions(services.accessControl(), session, analysis, sources, routines.bodies()))
                .<Outcome<Relation>>map(Outcome.Blocked::new)
                .orElseGet(() -> NotMaintainableException.catching(() -> RelationBinder.bindQuery(analysis, stored, query)));

        return new AnalyzedQuery(
                analysis.getOutputDescriptor().getVisibleFields().stream()
                        .map(field -> new Column(field.getName(), field.getType()))
                        .collect(toImmutableList()),
                DistinctAggregates.keepTogether(new NameQualifier(analysis, stored).qualify(query), services, session, analysis),
                sources,
                routines.digests(),
                dependencies.sessionValues(session),
                volatility.beyondPlainClock().or(() -> Eligibility.ofViews(analysis, nodes)).or(volatility::any),
                plan);
    }

    @Override
    public boolean readsUnrestricted(ConnectorSession connectorSession, Optional<String> owner, CatalogSchemaTableName table, Set<String> columns)
    {
        try (var _ = new ThreadContextClassLoader(Session.class.getClassLoader())) {
            Session session = ownerSession(engineSession(connectorSession), new StoredQuery("", Optional.empty(), Optional.empty(), ImmutableList.of(), owner));
            QualifiedObjectName name = objectName(table);
            Map<String, Type> types = columns.isEmpty() ? ImmutableMap.of() : columnTypes(session, name);
            // A mask goes by name, so it also covers a column that only old files still have
            Map<String, Type> read = Maps.toMap(columns, column -> types.getOrDefault(column, VARCHAR));
            Reader reader = Reader.of(connectorSession.getUser()).entering(owner);
            return reader.readsUnrestricted(services.get().accessControl(), session.toSecurityContext(), name, read);
        }
        catch (AccessDeniedException _) {
            return false;
        }
    }

    @Override
    public String normalForm(ConnectorSession connectorSession, StoredQuery query)
    {
        return Sessions.call(
                services.get(),
                connectorSession,
                session -> new DefinitionAnalysis(services.get(), ownerSession(session, query.asSessionUser()), query).normalForm());
    }

    @Override
    public void checkMayShare(ConnectorSession connectorSession, StoredQuery query)
    {
        try (var _ = new ThreadContextClassLoader(Session.class.getClassLoader())) {
            new DefinitionAnalysis(services.get(), ownerSession(engineSession(connectorSession), query.asSessionUser()), query).checkMayShare();
        }
    }

    @Override
    public Optional<String> defaultSchema(ConnectorSession session)
    {
        return engineSession(session).getSchema();
    }

    @Override
    public ConnectorSession catalogSession(ConnectorSession connectorSession, String catalog)
    {
        Session session = engineSession(connectorSession);
        return session.toConnectorSession(services.get().metadata().getCatalogHandle(session, catalog).orElseThrow());
    }

    @Override
    public String formatExpression(String expression)
    {
        return SqlFormatter.formatSql(services.get().parser().createExpression(expression));
    }

    @Override
    public MeaningScreen meaningScreen(ConnectorSession session)
    {
        return new TextScreen(services.get(), session);
    }

    @Override
    public int maxStages(ConnectorSession session)
    {
        return SystemSessionProperties.getQueryMaxStageCount(engineSession(session));
    }

    @Override
    public boolean fitsStageLimit(ConnectorSession connectorSession, Map<CatalogSchemaTableName, StoredQuery> replacements)
    {
        return Sessions.call(services.get(), connectorSession, session -> StatementStages.fitLimit(services.get(), session, replacements));
    }

    @Override
    public VersionedNames versionedNames()
    {
        return new StatementVersions(services.get());
    }

    @Override
    public StoredQuery prepareForInlining(ConnectorSession connectorSession, StoredQuery written)
    {
        StoredQuery query = written.withSql(Sessions.call(
                services.get(),
                connectorSession,
                session -> InlineFunctions.declareAny(services.get(), ownerSession(session, written), written)));
        return query.withSql(NameQualifier.withSessionNames(query, () -> services.get().parser().createStatement(query.sql())));
    }

    @Override
    public Set<CatalogSchemaTableName> namedRelations(StoredQuery query)
    {
        return NamedRelations.of(services.get().parser().createStatement(query.sql()), query);
    }

    @Override
    public void expectCleanup(ConnectorSession session, String catalog)
    {
        verify(services.get().metadata().catalogExists(engineSession(session), catalog), "Catalog %s is gone", catalog);
    }

    @Override
    public Optional<TrinoException> failure(ConnectorSession session)
    {
        return services.get().failure(engineSession(session).getQueryId())
                .map(failure -> new TrinoException(failure::errorCode, requireNonNullElse(failure.message(), failure.type())));
    }

    @Override
    public Optional<QueryCost> costBeforeCommit(ConnectorSession connectorSession)
    {
        return Sessions.call(services.get(), connectorSession, session -> WriteCosts.await(services.get().dispatcher().getQuery(session.getQueryId())));
    }

    @Override
    public Optional<ConnectorTableHandle> tableHandle(ConnectorSession session, CatalogSchemaTableName table)
    {
        return services.get().metadata().getTableHandle(engineSession(session), objectName(table)).map(TableHandle::connectorHandle);
    }

    @Override
    public Optional<StoredQuery> viewQuery(ConnectorSession session, CatalogSchemaTableName name)
    {
        return services.get().metadata().getView(engineSession(session), objectName(name)).map(TrinoEngine::storedQuery);
    }

    static StoredQuery storedQuery(ViewDefinition view)
    {
        return new StoredQuery(view.getOriginalSql(), view.getCatalog(), view.getSchema(), view.getPath(), view.getRunAsIdentity().map(Identity::getUser));
    }

    static QualifiedObjectName objectName(CatalogSchemaTableName name)
    {
        return new QualifiedObjectName(name.getCatalogName(), name.getSchemaTableName().getSchemaName(), name.getSchemaTableName().getTableName());
    }

    private Map<String, Type> columnTypes(Session session, QualifiedObjectName name)
    {
        Metadata metadata = services.get().metadata();
        TypeManager types = services.get().planner().getTypeManager();
        Optional<ViewDefinition> view = metadata.getMaterializedView(session, name).map(ViewDefinition.class::cast).or(() -> metadata.getView(session, name));
        if (view.isPresent()) {
            return view.get().getColumns().stream()
                    .collect(toImmutableMap(column -> column.name().toLowerCase(ENGLISH), column -> types.getType(column.type()), (first, _) -> first));
        }
        return metadata.getTableHandle(session, name).stream()
                .flatMap(handle -> metadata.getTableSchema(session, handle).columns().stream())
                .collect(toImmutableMap(ColumnSchema::getName, ColumnSchema::getType, (first, _) -> first));
    }

    private Session ownerSession(Session session, StoredQuery query)
    {
        Identity identity = Sessions.identityOf(services.get(), session, query.owner().orElse(session.getUser()));
        return session.createViewSession(query.catalog(), query.schema(), identity, query.path());
    }

    private static Session engineSession(ConnectorSession session)
    {
        return ((FullConnectorSession) session).getSession();
    }
}
