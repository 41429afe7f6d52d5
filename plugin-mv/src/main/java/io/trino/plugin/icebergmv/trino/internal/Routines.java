package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.hash.Hashing;
import io.trino.Session;
import io.trino.execution.warnings.WarningCollector;
import io.trino.metadata.QualifiedObjectName;
import io.trino.metadata.ResolvedFunction;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.security.AllowAllAccessControl;
import io.trino.spi.connector.CatalogSchemaName;
import io.trino.spi.function.BoundSignature;
import io.trino.spi.function.CatalogSchemaFunctionName;
import io.trino.spi.function.LanguageFunction;
import io.trino.spi.type.Type;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.analyzer.TypeDescriptorTranslator;
import io.trino.sql.routine.SqlRoutineAnalyzer;
import io.trino.sql.tree.FunctionSpecification;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.metadata.LanguageFunctionManager.isInlineFunction;
import static io.trino.metadata.LanguageFunctionManager.isTrinoSqlLanguageFunction;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

/**
 * Finds the SQL routines that a query calls, and those that they call.
 */
final class Routines
{
    private final EngineServices services;
    private final Session session;
    private final Set<BoundSignature> seen = new HashSet<>();
    private final Map<String, String> digests = new TreeMap<>();
    private final List<Analysis> bodies = new ArrayList<>();
    private final Set<String> inOtherLanguages = new TreeSet<>();

    Routines(EngineServices services, Session session)
    {
        this.services = services;
        this.session = session;
    }

    void collect(Analysis analysis)
    {
        for (ResolvedFunction function : analysis.getResolvedFunctions()) {
            if (isTrinoSqlLanguageFunction(function.functionId()) && !isInlineFunction(function.name()) && seen.add(function.signature())) {
                collect(function.signature());
            }
        }
    }

    void collectBody(String name, FunctionSpecification function, List<CatalogSchemaName> path)
    {
        if (function.getStatement().isPresent()) {
            // The analysis of the call has already checked the right to run the body
            Session bodySession = session.createViewSession(Optional.empty(), Optional.empty(), session.getIdentity(), path);
            Analysis body = new SqlRoutineAnalyzer(services.planner(), WarningCollector.NOOP)
                    .analyze(bodySession, new AllowAllAccessControl(), function)
                    .analysis();
            bodies.add(body);
            collect(body);
        }
        else {
            inOtherLanguages.add(name);
        }
    }

    Map<String, String> digests()
    {
        return ImmutableMap.copyOf(digests);
    }

    /**
     * The names of those whose bodies are not SQL, and so cannot be inspected.
     */
    Set<String> inOtherLanguages()
    {
        return ImmutableSet.copyOf(inOtherLanguages);
    }

    List<Analysis> bodies()
    {
        return ImmutableList.copyOf(bodies);
    }

    private void collect(BoundSignature signature)
    {
        CatalogSchemaFunctionName name = signature.getName();
        Collection<LanguageFunction> overloads = services.metadata().getLanguageFunctions(
                session,
                new QualifiedObjectName(name.catalogName(), name.schemaName(), name.functionName()));
        digests.put(Sql.name(name.catalogName(), name.schemaName(), name.functionName()), digest(overloads));

        for (LanguageFunction overload : overloads) {
            FunctionSpecification specification = services.parser().createFunctionSpecification(overload.sql());
            if (parameterTypes(specification).equals(signature.getArgumentTypes())) {
                collectBody(String.join(".", name.catalogName(), name.schemaName(), name.functionName()), specification, overload.path());
            }
        }
    }

    private List<Type> parameterTypes(FunctionSpecification specification)
    {
        return specification.getParameters().stream()
                .map(parameter -> services.planner().getTypeManager().getType(TypeDescriptorTranslator.toTypeDescriptor(parameter.getType())))
                .collect(toImmutableList());
    }

    // Covers every overload, since a new one can take over a call
    static String digest(Collection<LanguageFunction> overloads)
    {
        String text = overloads.stream().map(overload -> overload.sql() + "\0" + overload.path() + "\0" + overload.owner()).sorted().collect(joining("\0"));
        return Hashing.sha256().hashString(text, UTF_8).toString();
    }
}
