package io.trino.server.mv.workload;

import com.google.common.base.Ascii;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.primitives.Ints;
import com.google.inject.Inject;
import com.google.inject.Provider;
import io.trino.Session;
import io.trino.execution.ParameterExtractor;
import io.trino.execution.warnings.WarningCollector;
import io.trino.server.mv.catalog.KnownCatalogs;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.workload.ShapeReader.Found;
import io.trino.sql.PlannerContext;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.analyzer.AnalyzerFactory;
import io.trino.sql.parser.ParsingException;
import io.trino.sql.parser.SqlParser;
import io.trino.sql.planner.QueryPlans;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.tree.Query;
import io.trino.sql.tree.Statement;

import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static io.trino.cache.SafeCaches.buildNonEvictableCache;
import static io.trino.execution.querystats.PlanOptimizersStatsCollector.createPlanOptimizersStatsCollector;
import static java.util.Objects.requireNonNullElse;

/**
 * The texts that each user last handed in, as shapes. They are analyzed as that user, and never run or saved.
 */
public final class ImportedQueries
{
    public static final int MAX_TEXTS = 20_000;
    private static final Pattern TOKEN = Pattern.compile("(?<filler>--[^\\r\\n]*+|/\\*.*?\\*/|;)|'[^']*+'|\"[^\"]*+\"|/\\*.*+|\\S", Pattern.DOTALL);
    private static final int MAX_USERS = 10;
    private static final int MAX_REASON_LENGTH = 300;

    private final PlannerContext plannerContext;
    private final KnownCatalogs knownCatalogs;
    private final SqlParser parser;
    private final Provider<AnalyzerFactory> analyzers;
    private final Cache<String, Imported> byUser = buildNonEvictableCache(CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumSize(MAX_USERS)
            .expireAfterWrite(Duration.ofDays(1)));

    /**
     * @param position from 1
     * @param reason why it was skipped
     */
    public record Outcome(int position, List<String> shapes, Optional<String> reason) {}

    public record Imported(List<Runs> runs, List<Outcome> outcomes) {}

    private record Analyzed(List<Found> blocks, Optional<String> reason)
    {
        static Analyzed skipped(String reason)
        {
            return new Analyzed(List.of(), Optional.of(Ascii.truncate(reason, MAX_REASON_LENGTH, "...")));
        }

        int length()
        {
            return Ints.saturatedCast(blocks.stream().mapToLong(block -> block.shape().length()).sum());
        }
    }

    @Inject
    public ImportedQueries(PlannerContext plannerContext, KnownCatalogs knownCatalogs, SqlParser parser, Provider<AnalyzerFactory> analyzers)
    {
        this.plannerContext = plannerContext;
        this.knownCatalogs = knownCatalogs;
        this.parser = parser;
        this.analyzers = analyzers;
    }

    /**
     * Without a byte order mark, and without the semicolons and comments at its end.
     */
    public static String withoutWrapping(String text)
    {
        int end = 0;
        for (Matcher token = TOKEN.matcher(text); token.find(); ) {
            if (token.start("filler") < 0) {
                end = token.end();
            }
        }
        return text.substring(text.startsWith("\uFEFF") ? 1 : 0, end);
    }

    public Imported of(String user)
    {
        return requireNonNullElse(byUser.getIfPresent(user), new Imported(List.of(), List.of()));
    }

    /**
     * @param texts each is empty for NULL
     * @param isCancelled is asked before each text
     */
    public void replace(Session session, List<Optional<String>> texts, BooleanSupplier isCancelled)
    {
        Workload workload = new Workload();
        Map<Optional<String>, Analyzed> known = buildNonEvictableCache(CacheBuilder.newBuilder()
                .concurrencyLevel(1)
                .maximumWeight(Workload.MAX_TOTAL_LENGTH)
                .weigher((Optional<String> _, Analyzed analyzed) -> analyzed.length()))
                .asMap();
        List<Outcome> outcomes = new ArrayList<>();
        for (Optional<String> text : texts) {
            if (isCancelled.getAsBoolean()) {
                return;
            }
            Analyzed analyzed = known.computeIfAbsent(text, _ -> text.map(sql -> analyze(session, sql)).orElseGet(() -> Analyzed.skipped("The text is NULL")));
            Set<String> shapes = new LinkedHashSet<>();
            for (Found block : analyzed.blocks()) {
                String id = block.shape().id();
                Runs runs = Runs.ofTables(block.shape(), new Runs.Cost(1, 0, 0, 0), session.getStart());
                if (!shapes.contains(id) && workload.add(session.getUser(), runs)) {
                    shapes.add(id);
                }
            }
            Optional<String> reason = analyzed.reason().or(() -> Optional.of("The query's shape is too large to keep").filter(_ -> shapes.isEmpty()));
            outcomes.add(new Outcome(outcomes.size() + 1, List.copyOf(shapes), reason));
        }
        byUser.put(session.getUser(), new Imported(workload.entries(session.getStart()).stream().map(Workload.Entry::runs).toList(), outcomes));
    }

    private Analyzed analyze(Session session, String text)
    {
        try {
            Statement statement = parser.createStatement(withoutWrapping(text));
            if (!(statement instanceof Query query)) {
                return Analyzed.skipped("The statement is not a query");
            }
            if (!query.getFunctions().isEmpty() || !query.getSessionProperties().isEmpty()) {
                return Analyzed.skipped("The query has WITH FUNCTION or WITH SESSION");
            }
            if (ParameterExtractor.getParameterCount(query) > 0) {
                return Analyzed.skipped("The query has parameters. Put a value in place of each question mark");
            }
            return shapesOf(session, query);
        }
        catch (ParsingException e) {
            return Analyzed.skipped("The text does not parse: " + e.getMessage());
        }
        catch (RuntimeException | StackOverflowError e) {
            return Analyzed.skipped("The query cannot be analyzed: " + requireNonNullElse(e.getMessage(), e.getClass().getSimpleName()));
        }
    }

    private Analyzed shapesOf(Session session, Query query)
    {
        Analysis analysis = analyzers.get()
                .createAnalyzer(session, List.of(), Map.of(), WarningCollector.NOOP, createPlanOptimizersStatsCollector())
                .analyze(query);
        if (Watcher.isRestricted(analysis.getReferencedTables())) {
            return Analyzed.skipped("A row filter or a column mask applies to the query");
        }
        Planning planning = Watcher.planningFor(plannerContext, session);
        PlanNode plan = QueryPlans.plan(plannerContext, session, analysis, planning.symbols(), planning.ids()).getNode();
        List<Found> blocks = ShapeReader.read(planning, plan, NamedScan.findAll(plannerContext.getMetadata(), session, knownCatalogs, plan));
        return blocks.isEmpty()
                ? Analyzed.skipped("The query reads no table of an iceberg_mv catalog at its current version")
                : new Analyzed(blocks, Optional.empty());
    }
}
