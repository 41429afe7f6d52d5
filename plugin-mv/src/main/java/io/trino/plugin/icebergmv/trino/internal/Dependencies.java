package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Sets;
import io.trino.Session;
import io.trino.metadata.ResolvedFunction;
import io.trino.plugin.icebergmv.common.semantics.CastTraits;
import io.trino.plugin.icebergmv.common.semantics.Dependency;
import io.trino.plugin.icebergmv.common.semantics.FunctionTraits;
import io.trino.plugin.icebergmv.common.semantics.Invocation;
import io.trino.plugin.icebergmv.trino.AnalyzedQuery;
import io.trino.spi.function.CatalogSchemaFunctionName;
import io.trino.spi.type.Type;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.tree.AtLocal;
import io.trino.sql.tree.AtTimeZone;
import io.trino.sql.tree.Expression;
import io.trino.sql.tree.Extract;
import io.trino.sql.tree.Format;
import io.trino.sql.tree.FunctionCall;
import io.trino.sql.tree.JsonPathInvocation;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.NodeRef;
import io.trino.sql.tree.StringLiteral;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static io.trino.metadata.GlobalFunctionCatalog.isBuiltinFunctionName;
import static io.trino.metadata.LanguageFunctionManager.isTrinoSqlLanguageFunction;
import static io.trino.plugin.icebergmv.common.semantics.Dependency.ANYTHING;
import static io.trino.plugin.icebergmv.common.semantics.Dependency.CALLER;
import static io.trino.plugin.icebergmv.common.semantics.Dependency.CLOCK;
import static io.trino.plugin.icebergmv.common.semantics.Dependency.LANGUAGE;
import static io.trino.plugin.icebergmv.common.semantics.Dependency.RANDOMNESS;
import static io.trino.plugin.icebergmv.common.semantics.Dependency.TIME_ZONE;
import static io.trino.plugin.icebergmv.common.semantics.Dependency.TODAY;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isTimeOfDay;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isZoned;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static java.util.Locale.ENGLISH;

/**
 * Finds what a query's expressions read beside their arguments: the clock, randomness and the session.
 */
final class Dependencies
{
    private final Set<String> pureFunctions;
    private final List<Use> uses = new ArrayList<>();

    /**
     * @param subject the call or the cast, as a message would start with it
     */
    record Use(Dependency dependency, String subject, Place place)
    {
        boolean inRoutine()
        {
            return place == Place.ROUTINE;
        }
    }

    enum Place
    {
        QUERY,
        ROUTINE,
    }

    /**
     * @param pureFunctions those that the catalog's configuration vouches for
     */
    Dependencies(Analysis analysis, List<Node> nodes, Routines routines, Set<String> pureFunctions)
    {
        this.pureFunctions = pureFunctions;
        inspect(analysis, TypeCast.inQuery(analysis, nodes), Place.QUERY);
        routines.bodies().forEach(body -> inspect(body, TypeCast.inRoutine(body), Place.ROUTINE));
        Sets.difference(routines.inOtherLanguages(), pureFunctions).forEach(name -> uses.add(new Use(ANYTHING, name + "()", Place.QUERY)));
        // JSON_TABLE has its paths outside any expression
        if (nodes.stream().anyMatch(Dependencies::parsesDateTime)) {
            uses.add(new Use(TIME_ZONE, "A JSON path", Place.QUERY));
        }
    }

    /**
     * Empty unless the expression calls a global function.
     */
    static Optional<Invocation> invocation(Analysis analysis, Expression expression)
    {
        if (expression instanceof Format format) {
            return Optional.of(new Invocation("$format", List.of(), VARCHAR, position -> text(format.getArguments().get(position))));
        }
        List<Expression> arguments = expression instanceof FunctionCall call && !call.hasNamedArguments() && analysis.getMethodCallReceiver(call).isEmpty()
                ? call.argumentValues()
                : ImmutableList.of();
        return analysis.getResolvedFunction(expression)
                .filter(function -> isBuiltinFunctionName(function.name()))
                .map(function -> new Invocation(
                        function.name().functionName().toLowerCase(ENGLISH),
                        function.signature().getArgumentTypes(),
                        function.signature().getReturnType(),
                        position -> position < arguments.size() ? text(arguments.get(position)) : Optional.empty()));
    }

    List<Use> uses()
    {
        return ImmutableList.copyOf(uses);
    }

    /**
     * The session's value for each setting that the rows depend on.
     */
    Map<String, String> sessionValues(Session session)
    {
        ImmutableMap.Builder<String, String> values = ImmutableMap.builder();
        if (reads(TIME_ZONE)) {
            values.put(AnalyzedQuery.TIME_ZONE, session.getTimeZoneKey().getId());
        }
        if (reads(LANGUAGE)) {
            values.put(AnalyzedQuery.LANGUAGE, session.getLocale().toLanguageTag());
        }
        return values.buildOrThrow();
    }

    private boolean reads(Dependency setting)
    {
        return uses.stream().anyMatch(use -> use.dependency() == setting || use.dependency() == ANYTHING);
    }

    private void inspect(Analysis analysis, Set<TypeCast> casts, Place place)
    {
        for (NodeRef<Expression> reference : analysis.getTypes().keySet()) {
            Expression expression = reference.getNode();
            for (Dependency dependency : of(analysis, expression, place)) {
                String subject = analysis.getResolvedFunction(expression)
                        .map(function -> function.name().functionName() + "()")
                        .orElseGet(expression::toString);
                uses.add(new Use(dependency, subject, place));
            }
        }
        for (TypeCast cast : casts) {
            for (Dependency dependency : CastTraits.dependencies(cast.from(), cast.to())) {
                if (dependency != ANYTHING || !pureFunctions.contains("cast")) {
                    uses.add(new Use(dependency, "a cast from %s to %s".formatted(cast.from(), cast.to()), place));
                }
            }
        }
    }

    private Set<Dependency> of(Analysis analysis, Expression expression, Place place)
    {
        if (Volatility.isClock(analysis, expression)) {
            return Set.of(CLOCK, TIME_ZONE);
        }
        // Outside a routine, the view's definition fixes these
        if (Volatility.readsSession(expression)) {
            return place == Place.ROUTINE ? Set.of(CALLER) : Set.of();
        }
        if (expression.getChildren().stream().anyMatch(Dependencies::parsesDateTime)) {
            return Set.of(TIME_ZONE);
        }
        return switch (expression) {
            case AtLocal local -> isTimeOfDay(analysis.getType(local)) ? Set.of(TIME_ZONE, TODAY) : Set.of(TIME_ZONE);
            case AtTimeZone at -> isTimeOfDay(analysis.getType(at)) ? Set.of(TIME_ZONE, TODAY) : ofZone(analysis.getType(at.getValue()));
            case Extract extract -> extract.getField().name().startsWith("TIMEZONE") ? ofZone(analysis.getType(extract.getExpression())) : Set.of();
            case Format format -> FunctionTraits.dependencies(invocation(analysis, format).orElseThrow());
            default -> analysis.getResolvedFunction(expression).map(function -> ofCall(function, invocation(analysis, expression))).orElse(Set.of());
        };
    }

    private Set<Dependency> ofCall(ResolvedFunction function, Optional<Invocation> global)
    {
        if (!function.deterministic()) {
            return Set.of(RANDOMNESS);
        }
        // A routine's body is inspected in its turn
        if (isTrinoSqlLanguageFunction(function.functionId()) || isIcebergBucket(function)) {
            return Set.of();
        }
        Set<Dependency> dependencies = global.map(FunctionTraits::dependencies).orElse(Set.of(ANYTHING));
        CatalogSchemaFunctionName name = function.name();
        String configuredName = global.map(Invocation::name).orElseGet(() -> String.join(".", name.catalogName(), name.schemaName(), name.functionName()));
        return dependencies.contains(ANYTHING) && pureFunctions.contains(configuredName) ? Set.of() : dependencies;
    }

    private static boolean isIcebergBucket(ResolvedFunction function)
    {
        return function.name().schemaName().equals("system") && function.functionId().toString().equals("bucket");
    }

    // A value with no zone is taken to be in the session's
    private static Set<Dependency> ofZone(Type type)
    {
        if (isZoned(type)) {
            return Set.of();
        }
        return isTimeOfDay(type) ? Set.of(TIME_ZONE, TODAY) : Set.of(TIME_ZONE);
    }

    private static boolean parsesDateTime(Node node)
    {
        return node instanceof JsonPathInvocation invocation && invocation.getJsonPath().getValue().toLowerCase(ENGLISH).contains("datetime");
    }

    private static Optional<String> text(Expression expression)
    {
        return expression instanceof StringLiteral literal ? Optional.of(literal.getValue()) : Optional.empty();
    }
}
