package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.graph.Traverser;
import io.trino.Session;
import io.trino.metadata.QualifiedObjectName;
import io.trino.plugin.icebergmv.trino.MeaningScreen;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.security.SecurityContext;
import io.trino.spi.connector.CatalogSchemaName;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.function.CatalogSchemaFunctionName;
import io.trino.spi.function.LanguageFunction;
import io.trino.spi.security.Identity;
import io.trino.spi.type.Type;
import io.trino.sql.tree.DereferenceExpression;
import io.trino.sql.tree.FunctionCall;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.Statement;

import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNull;

/**
 * Asks access control and the function catalogs what the analyzer would ask them. It parses a text only where it must
 * know who reads which source, or which names a path resolves.
 */
final class TextScreen
        implements MeaningScreen
{
    private final EngineServices services;
    private final ConnectorSession connectorSession;
    private final Map<String, Identity> identities = new HashMap<>();
    private final Map<StoredQuery, Statement> statements = new HashMap<>();
    private final Map<String, QualifiedObjectName> routineNames = new HashMap<>();
    private final Map<QualifiedObjectName, Collection<LanguageFunction>> overloads = new HashMap<>();
    private final Map<QualifiedObjectName, Boolean> functionExists = new HashMap<>();
    private final Map<Read, Boolean> openReads = new HashMap<>();
    private final Map<Call, Boolean> allowedCalls = new HashMap<>();

    TextScreen(EngineServices services, ConnectorSession connectorSession)
    {
        this.services = services;
        this.connectorSession = connectorSession;
    }

    @Override
    public Optional<String> routineDigest(String routine)
    {
        return Optional.of(overloadsOf(nameOf(routine))).filter(found -> !found.isEmpty()).map(Routines::digest);
    }

    @Override
    public boolean suspects(StoredQuery query, Map<CatalogSchemaTableName, Source> sources, Set<String> routines)
    {
        Set<QualifiedObjectName> called = routines.stream().map(this::nameOf).collect(toImmutableSet());
        Reader owner = Reader.of(query.owner().orElse(connectorSession.getUser()));
        Set<Reader> readers = new HashSet<>();
        Scope root = new Scope(query, owner);
        for (Scope scope : Traverser.<Scope>forGraph(outer -> viewsIn(outer, sources)).breadthFirst(root)) {
            readers.add(scope.reader());
            if (!namedIn(scope, sources).stream().allMatch(name -> isOpen(scope.reader(), name, sources)) ||
                    mayBeCaptured(() -> parse(scope.query()), scope.query().path(), called) ||
                    (!scope.equals(root) && Nodes.within(parse(scope.query())).stream().anyMatch(NameQualifier::isSessionName))) {
                return true;
            }
        }
        for (QualifiedObjectName routine : called) {
            for (LanguageFunction overload : overloadsOf(routine)) {
                readers.add(owner.entering(overload.owner()));
                if (mayBeCaptured(() -> services.parser().createFunctionSpecification(overload.sql()), overload.path(), called)) {
                    return true;
                }
            }
        }
        return !readers.stream().allMatch(reader -> called.stream().allMatch(routine -> mayCall(reader, routine)));
    }

    private List<Scope> viewsIn(Scope outer, Map<CatalogSchemaTableName, Source> sources)
    {
        return namedIn(outer, sources).stream()
                .flatMap(name -> Optional.ofNullable(sources.get(name)).flatMap(Source::query).stream())
                .map(view -> new Scope(view, outer.reader().entering(view.owner())))
                .collect(toImmutableList());
    }

    private Set<CatalogSchemaTableName> namedIn(Scope scope, Map<CatalogSchemaTableName, Source> sources)
    {
        boolean hasViews = sources.values().stream().anyMatch(source -> source.query().isPresent());
        return hasViews ? NamedRelations.of(parse(scope.query()), scope.query()) : sources.keySet();
    }

    // A name that is no source was redirected, and only the analyzer knows where to
    private boolean isOpen(Reader reader, CatalogSchemaTableName name, Map<CatalogSchemaTableName, Source> sources)
    {
        Source source = sources.get(name);
        return source != null && openReads.computeIfAbsent(
                new Read(reader, name, source.columns()),
                _ -> ask(session ->
                        reader.readsUnrestricted(services.accessControl(), contextOf(reader, session), TrinoEngine.objectName(name), source.columns())));
    }

    private boolean mayCall(Reader reader, QualifiedObjectName routine)
    {
        return allowedCalls.computeIfAbsent(
                new Call(reader, routine),
                _ -> ask(session -> reader.mayCall(services.accessControl(), contextOf(reader, session), routine)));
    }

    /**
     * Whether a function that was not called stands before another of its name. Built-in functions come first on every path, and stay.
     */
    private boolean mayBeCaptured(Supplier<Node> text, List<CatalogSchemaName> path, Set<QualifiedObjectName> called)
    {
        if (path.size() < 2) {
            return false;
        }
        for (Node node : Nodes.within(text.get())) {
            if (node instanceof FunctionCall call && call.getName().getPrefix().isEmpty()) {
                List<QualifiedObjectName> candidates = path.stream()
                        .map(schema -> new QualifiedObjectName(
                                schema.getCatalogName().toLowerCase(ENGLISH),
                                schema.getSchemaName().toLowerCase(ENGLISH),
                                call.getName().getSuffix()))
                        .distinct()
                        .filter(this::exists)
                        .collect(toImmutableList());
                if (candidates.size() > 1 && !called.containsAll(candidates.subList(0, candidates.size() - 1))) {
                    return true;
                }
            }
        }
        return false;
    }

    private boolean exists(QualifiedObjectName function)
    {
        CatalogSchemaFunctionName name = new CatalogSchemaFunctionName(function.catalogName(), function.schemaName(), function.objectName());
        return functionExists.computeIfAbsent(function, _ -> ask(session -> !services.metadata().getFunctions(session, name).isEmpty()));
    }

    private Collection<LanguageFunction> overloadsOf(QualifiedObjectName routine)
    {
        return overloads.computeIfAbsent(routine, _ -> ask(session -> services.metadata().catalogExists(session, routine.catalogName())
                ? services.metadata().getLanguageFunctions(session, routine)
                : List.of()));
    }

    private QualifiedObjectName nameOf(String routine)
    {
        return routineNames.computeIfAbsent(routine, _ -> {
            DereferenceExpression parsed = (DereferenceExpression) services.parser().createExpression(routine);
            List<String> parts = requireNonNull(DereferenceExpression.getQualifiedName(parsed)).getParts();
            return new QualifiedObjectName(parts.get(0), parts.get(1), parts.get(2));
        });
    }

    private Statement parse(StoredQuery query)
    {
        return statements.computeIfAbsent(query, _ -> services.parser().createStatement(query.sql()));
    }

    private SecurityContext contextOf(Reader reader, Session session)
    {
        Identity identity = identities.computeIfAbsent(reader.user(), user -> Sessions.identityOf(services, session, user));
        return new SecurityContext(session.getRequiredTransactionId(), identity, session.getQueryId(), session.getStart());
    }

    private <T> T ask(Function<Session, T> question)
    {
        return Sessions.call(services, connectorSession, question);
    }

    private record Scope(StoredQuery query, Reader reader) {}

    private record Read(Reader reader, CatalogSchemaTableName table, Map<String, Type> columns) {}

    private record Call(Reader reader, QualifiedObjectName routine) {}
}
