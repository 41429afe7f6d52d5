package io.trino.plugin.icebergmv.engine.internal;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import io.trino.Session;
import io.trino.plugin.icebergmv.engine.AnalyzedQuery;
import io.trino.spi.function.BoundSignature;
import io.trino.spi.type.FunctionType;
import io.trino.spi.type.Type;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.tree.AtLocal;
import io.trino.sql.tree.AtTimeZone;
import io.trino.sql.tree.Expression;
import io.trino.sql.tree.Extract;
import io.trino.sql.tree.Format;
import io.trino.sql.tree.FunctionCall;
import io.trino.sql.tree.JsonExists;
import io.trino.sql.tree.JsonPathInvocation;
import io.trino.sql.tree.JsonQuery;
import io.trino.sql.tree.JsonValue;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.NodeRef;
import io.trino.sql.tree.StringLiteral;

import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

import static java.util.Locale.ENGLISH;

/**
 * Finds the session settings that a query's rows depend on.
 */
final class SessionDependence
{
    // The parts of a pattern that print or read names or local digits
    private static final Pattern MYSQL_NAMES = Pattern.compile("%[abMWpr]");
    private static final Pattern JODA_NAMES = Pattern.compile("[EaGz]|MMM");
    private static final Pattern JODA_ZONE = Pattern.compile("[zZ]");
    private static final Pattern NOT_PLAIN_TEXT = Pattern.compile("%[-\\d$]*+[^s%]");

    private boolean timeZone;
    private boolean language;

    SessionDependence(Analysis analysis, List<Node> nodes, List<Analysis> routineBodies)
    {
        inspect(analysis, nodes);
        routineBodies.forEach(body -> inspect(body, ImmutableList.of()));
    }

    Map<String, String> values(Session session)
    {
        ImmutableMap.Builder<String, String> values = ImmutableMap.builder();
        if (timeZone) {
            values.put(AnalyzedQuery.TIME_ZONE, session.getTimeZoneKey().getId());
        }
        if (language) {
            values.put(AnalyzedQuery.LANGUAGE, session.getLocale().toLanguageTag());
        }
        return values.buildOrThrow();
    }

    private void inspect(Analysis analysis, List<Node> nodes)
    {
        timeZone |= TypeCast.findAll(analysis, nodes).stream().anyMatch(TypeCast::readsTimeZone);
        for (NodeRef<Expression> reference : analysis.getTypes().keySet()) {
            timeZone |= readsTimeZone(analysis, reference.getNode());
            language |= readsLanguage(analysis, reference.getNode());
        }
    }

    private static boolean readsTimeZone(Analysis analysis, Expression expression)
    {
        return Volatility.isClock(analysis, expression) || switch (expression) {
            case AtLocal _ -> true;
            case AtTimeZone at -> !TypeCast.isZoned(analysis.getType(at.getValue()));
            case Extract extract -> extract.getField().name().startsWith("TIMEZONE") && !TypeCast.isZoned(analysis.getType(extract.getExpression()));
            case JsonExists json -> parsesDateTime(json.getJsonPathInvocation());
            case JsonValue json -> parsesDateTime(json.getJsonPathInvocation()) || TypeCast.isZoned(analysis.getType(json));
            case JsonQuery json -> parsesDateTime(json.getJsonPathInvocation());
            default -> analysis.getResolvedFunction(expression).filter(function -> readsTimeZone(function.signature(), expression)).isPresent();
        };
    }

    private static boolean readsTimeZone(BoundSignature function, Expression call)
    {
        boolean zonedArgument = function.getArgumentTypes().stream().anyMatch(SessionDependence::holdsZone);
        return switch (function.getName().functionName()) {
            case "current_timezone" -> true;
            case "with_timezone" -> false;
            case "from_unixtime" -> function.getArity() == 1;
            case "format_datetime" -> !zonedArgument && patternMayHold(call, JODA_ZONE);
            default -> holdsZone(function.getReturnType()) && !zonedArgument && function.getArgumentTypes().stream().noneMatch(FunctionType.class::isInstance);
        };
    }

    private static boolean readsLanguage(Analysis analysis, Expression expression)
    {
        if (expression instanceof Format format) {
            return mayHold(format.getArguments().getFirst(), NOT_PLAIN_TEXT);
        }
        return switch (Volatility.builtinName(analysis, expression).orElse("")) {
            case "date_format", "date_parse" -> patternMayHold(expression, MYSQL_NAMES);
            case "format_datetime", "parse_datetime" -> patternMayHold(expression, JODA_NAMES);
            case "to_char", "to_date", "to_timestamp" -> true;
            default -> false;
        };
    }

    private static boolean patternMayHold(Expression call, Pattern part)
    {
        return !(call instanceof FunctionCall function) || function.hasNamedArguments() || mayHold(function.argumentValues().getLast(), part);
    }

    private static boolean mayHold(Expression pattern, Pattern part)
    {
        return !(pattern instanceof StringLiteral literal) || part.matcher(literal.getValue()).find();
    }

    private static boolean holdsZone(Type type)
    {
        return TypeCast.isZoned(type) || type.getTypeParameters().stream().anyMatch(SessionDependence::holdsZone);
    }

    private static boolean parsesDateTime(JsonPathInvocation invocation)
    {
        return invocation.getJsonPath().getValue().toLowerCase(ENGLISH).contains("datetime");
    }
}
