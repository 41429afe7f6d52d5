package io.trino.plugin.icebergmv.sandbox.benchmark;

import com.google.common.collect.Streams;
import io.trino.plugin.icebergmv.sandbox.SandboxException;
import io.trino.plugin.icebergmv.sandbox.benchmark.Contender.Kind;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What the command line asks for.
 */
final class Options
{
    enum Suite
    {
        REFRESH, POLICY, FIRST, AGING, OVERHEAD, AGGREGATES, PLAIN, REWRITE, BI, CHART, METADATA, EVENTS,
        ADVISOR, COLD, CROWD, PIPELINE,
        TPCDS, HISTORY, COLUMNS, STRINGS, S3, CLUSTER,
        UNTUNED, ALL
    }

    private static final Set<Suite> UNTUNED_SUITES = EnumSet.range(Suite.TPCDS, Suite.CLUSTER);

    @Option(
            names = "--suite",
            split = ",",
            paramLabel = "NAME",
            description = "refresh, policy, first, aging, overhead, aggregates, plain, rewrite, bi, chart, metadata, events; " +
                    "advisor, cold, crowd, pipeline; tpcds, history, columns, strings, s3, cluster, or untuned for these six; " +
                    "or all (default: refresh,rewrite)")
    private List<Suite> suites = List.of(Suite.REFRESH, Suite.REWRITE);

    @Option(names = "--scale", split = ",", paramLabel = "N", converter = ScaleConverter.class, description = "Scale factors (default: 1)")
    List<Scale> scales = List.of(new Scale(BigDecimal.ONE));

    @Option(
            names = "--views",
            split = ",",
            paramLabel = "NAME",
            description = "The views in docs/benchmark.md, or the groups named, tpch and all. A suite that has none of them runs its usual ones")
    private List<String> views = List.of();

    @Option(
            names = "--changes",
            split = ",",
            paramLabel = "NAME",
            description = "a, b, c, d001, d1, d10, d50, e or fixed (default: a, and five sizes for the chart). The events suite has a and fixed")
    List<Change> changes = List.of();

    @Option(names = "--first", description = "Time the first refresh in events, tpcds, history, columns and strings, instead of one after a change")
    boolean first;

    @Option(names = "--load-only", description = "Load the local tables of the chosen suites and scales, and measure nothing")
    boolean loadOnly;

    @Option(
            names = "--policy",
            paramLabel = "NAME",
            description = "auto, incremental or full: our views' policy in the refresh, first, events and untuned suites (default: auto)")
    Kind policy = Kind.AUTO;

    @Option(names = "--rounds", paramLabel = "N", description = "Measured rounds (default: 3)")
    int rounds = 3;

    @Option(
            names = "--baseline-rounds",
            paramLabel = "N",
            description = "Time stock's refreshes, and the dashboard with rewrite off, in only so many of those rounds (default: all)")
    Optional<Integer> baselineRounds = Optional.empty();

    @Option(names = "--warm-up", paramLabel = "N", description = "Unmeasured rounds before them (default: 1)")
    int warmUp = 1;

    @Option(names = "--max-repeats", paramLabel = "N", description = "Short work gets up to this many times the rounds, against noise (default: 30)")
    private int maxRepeats = 30;

    @Option(names = "--jit-rounds", paramLabel = "N", description = "Unmeasured rounds at scale 0.01, once in each server, for the JIT compiler (default: 10)")
    int jitRounds = 10;

    @Option(names = "--refreshes", paramLabel = "N", description = "Refreshes in the aging suite (default: 100)")
    int refreshes = 100;

    @Option(names = "--view-count", paramLabel = "N", description = "Views in the metadata suite (default: 1000)")
    int viewCount = 1000;

    @Option(names = "--cold-queries", paramLabel = "N", description = "Queries between the restart and the measurement in the cold suite (default: 200)")
    int coldQueries = 200;

    @Option(names = "--crowd-views", paramLabel = "N", description = "Views on one table in the crowd suite (default: 300)")
    int crowdViews = 300;

    @Option(names = "--files", paramLabel = "N", description = "Files of the source in the history suite (default: 10000)")
    private int files = 10_000;

    @Option(names = "--snapshots", paramLabel = "N", description = "Snapshots between two refreshes in the history suite (default: 1000)")
    private int snapshots = 1000;

    @Option(names = "--columns", paramLabel = "N", description = "Columns of each view in the columns suite (default: 200)")
    private int columns = 200;

    @Option(names = "--aggregates", paramLabel = "N", description = "Aggregates of the larger view in the aggregates suite (default: 500)")
    int aggregates = 500;

    @Option(names = "--port", paramLabel = "N", description = "The server's port (default: any free one)")
    int port;

    @Option(names = "--data", paramLabel = "DIR", description = "Where loaded data is kept (default: .sandbox/benchmark)")
    Optional<Path> data = Optional.empty();

    @Option(names = "--etc", paramLabel = "DIR", description = "Configuration files to lay over the defaults")
    Optional<Path> etc = Optional.empty();

    @Option(names = {"-h", "--help"}, usageHelp = true, description = "Show this help")
    boolean help;

    void validate()
    {
        if (IntStream.of(rounds, maxRepeats, refreshes, viewCount, files, snapshots).anyMatch(count -> count < 1) || warmUp < 0 || jitRounds < 0) {
            throw new SandboxException(
                    "--rounds, --max-repeats, --refreshes, --view-count, --files and --snapshots must be positive, and --warm-up " +
                            "and --jit-rounds not negative");
        }
        if (baselineRounds.filter(count -> count < 1 || count > rounds).isPresent()) {
            throw new SandboxException("--baseline-rounds must be between 1 and --rounds");
        }
        if (columns <= ColumnsScenario.KEY_COLUMNS) {
            throw new SandboxException("--columns must be more than " + ColumnsScenario.KEY_COLUMNS);
        }
        if (aggregates < AggregatesSuite.GROWTH) {
            throw new SandboxException("--aggregates must be at least " + AggregatesSuite.GROWTH);
        }
        if (coldQueries < 0 || crowdViews < 3) {
            throw new SandboxException("--cold-queries must not be negative, and --crowd-views must be at least 3");
        }
        if (policy == Kind.STOCK) {
            throw new SandboxException("--policy must be auto, incremental or full");
        }
        List<String> known = Stream.concat(
                        Stream.of("all", "named", "tpch"),
                        Streams.concat(
                                OverheadSuites.SMALL_REFRESHES.stream(),
                                Views.select(List.of("all"), Scale.TINY).stream(),
                                allScenarios(Scale.TINY).flatMap(entry -> entry.getValue().views().stream())).map(View::name))
                .toList();
        for (String name : views) {
            if (known.stream().noneMatch(name::equalsIgnoreCase)) {
                throw new SandboxException("No view '%s'. Choose from %s".formatted(name, String.join(", ", known)));
            }
        }
    }

    boolean hasAny(Suite... wanted)
    {
        return suites.contains(Suite.ALL)
                || Stream.of(wanted).anyMatch(suite -> suites.contains(suite) || (suites.contains(Suite.UNTUNED) && UNTUNED_SUITES.contains(suite)));
    }

    Race race()
    {
        return new Race(warmUp, rounds, maxRepeats, baselineRounds.orElse(rounds));
    }

    List<View> tpchViews(Scale scale, List<View> usual)
    {
        List<View> chosen = Views.select(views, scale);
        return chosen.isEmpty() ? usual : chosen;
    }

    List<View> chosenAmong(List<View> all)
    {
        return narrow(all, view -> views.stream().anyMatch(view.name()::equalsIgnoreCase));
    }

    /**
     * Those of the chosen suites, with only the chosen views and their tables.
     */
    List<Scenario> scenarios(Scale scale)
    {
        return allScenarios(scale)
                .filter(entry -> hasAny(entry.getKey()))
                .map(Map.Entry::getValue)
                .map(scenario -> scenario.withOnly(chosenAmong(scenario.views())))
                .toList();
    }

    /**
     * The chosen ones, or all if none is.
     */
    static <T> List<T> narrow(List<T> all, Predicate<T> isChosen)
    {
        return all.stream().anyMatch(isChosen) ? all.stream().filter(isChosen).toList() : all;
    }

    private Stream<Map.Entry<Suite, Scenario>> allScenarios(Scale scale)
    {
        return Stream.of(
                Map.entry(Suite.EVENTS, EventsScenario.at(scale)),
                Map.entry(Suite.TPCDS, TpcdsScenario.at(scale)),
                Map.entry(Suite.HISTORY, HistoryScenario.at(scale, files, snapshots)),
                Map.entry(Suite.COLUMNS, ColumnsScenario.at(scale, columns)),
                Map.entry(Suite.STRINGS, StringKeysScenario.at(scale)));
    }

    static final class ScaleConverter
            implements ITypeConverter<Scale>
    {
        @Override
        public Scale convert(String text)
        {
            try {
                return new Scale(new BigDecimal(text));
            }
            catch (IllegalArgumentException _) {
                throw new TypeConversionException("'%s' is not a positive multiple of 0.01".formatted(text));
            }
        }
    }
}
