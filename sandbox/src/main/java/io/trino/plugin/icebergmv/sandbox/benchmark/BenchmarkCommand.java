package io.trino.plugin.icebergmv.sandbox.benchmark;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.sandbox.Build;
import io.trino.plugin.icebergmv.sandbox.Commands;
import io.trino.plugin.icebergmv.sandbox.SandboxException;
import io.trino.plugin.icebergmv.sandbox.SandboxServer;
import io.trino.plugin.icebergmv.sandbox.ServerSettings;
import io.trino.plugin.icebergmv.sandbox.SqlClient;
import io.trino.plugin.icebergmv.testing.aws.GlueStandIn;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;

import static java.nio.charset.StandardCharsets.UTF_8;

@Command(
        name = "bin/benchmark",
        description = "Measures iceberg_mv beside Trino's own Iceberg connector, in one server and on the same tables. Lists are comma-separated.",
        sortOptions = false,
        usageHelpWidth = 120)
public final class BenchmarkCommand
        implements Callable<Integer>
{
    enum Suite
    {
        REFRESH, POLICY, FIRST, AGING, OVERHEAD, PLAIN, REWRITE, METADATA, ALL
    }

    private final Build build = Build.current();
    private final Report report;

    @Option(names = "--suite", split = ",", paramLabel = "NAME", description = "refresh, policy, first, aging, overhead, plain, rewrite, metadata or all (default: refresh,rewrite)")
    private List<Suite> suites = List.of(Suite.REFRESH, Suite.REWRITE);

    @Option(names = "--scale", split = ",", paramLabel = "N", converter = ScaleConverter.class, description = "TPC-H scale factors (default: 1)")
    private List<Scale> scales = List.of(new Scale(BigDecimal.ONE));

    @Option(names = "--views", split = ",", paramLabel = "NAME", description = "rollup, star, wide, filtered_join, left_join, min_max, count_distinct, top_three, nested, q1 to q22, or the groups named, tpch and all (default: named)")
    private List<String> views = List.of("named");

    @Option(names = "--changes", split = ",", paramLabel = "NAME", description = "a, b, c, d1, d10, d50, e or fixed (default: a)")
    private List<Change> changes = List.of(Change.A);

    @Option(names = "--rounds", paramLabel = "N", description = "Measured rounds (default: 3)")
    private int rounds = 3;

    @Option(names = "--warm-up", paramLabel = "N", description = "Unmeasured rounds before them (default: 1)")
    private int warmUp = 1;

    @Option(names = "--jit-rounds", paramLabel = "N", description = "Unmeasured rounds at scale 0.01, once, for the JIT compiler (default: 10)")
    private int jitRounds = 10;

    @Option(names = "--refreshes", paramLabel = "N", description = "Refreshes in the aging suite (default: 100)")
    private int refreshes = 100;

    @Option(names = "--view-count", paramLabel = "N", description = "Views in the metadata suite (default: 1000)")
    private int viewCount = 1000;

    @Option(names = "--port", paramLabel = "N", description = "The server's port (default: any free one)")
    private int port;

    @Option(names = "--data", paramLabel = "DIR", description = "Where loaded data is kept (default: .sandbox/benchmark)")
    private Path data = build.checkout().resolve(".sandbox", "benchmark");

    @Option(names = "--etc", paramLabel = "DIR", description = "Configuration files to lay over the defaults")
    private Optional<Path> etc = Optional.empty();

    @Option(names = {"-h", "--help"}, usageHelp = true, description = "Show this help")
    boolean help;

    BenchmarkCommand(Report report)
    {
        this.report = report;
    }

    public static void main(String[] arguments)
    {
        System.exit(Commands.execute(new BenchmarkCommand(new Report(System.out, System.err)), arguments));
    }

    @Override
    public Integer call()
            throws IOException, InterruptedException
    {
        if (rounds < 1 || refreshes < 1 || viewCount < 1 || warmUp < 0 || jitRounds < 0) {
            throw new SandboxException("--rounds, --refreshes and --view-count must be positive, and --warm-up and --jit-rounds not negative");
        }
        List<View> tinyViews = Views.select(views, Scale.TINY);
        report.figures().printf(
                "Medians of %s rounds after %s of warm-up. %s cores (%s), Java %s, local files.%n",
                rounds, warmUp, Runtime.getRuntime().availableProcessors(), System.getProperty("os.arch"), Runtime.version());
        if (suites.stream().anyMatch(suite -> suite != Suite.METADATA)) {
            try (SandboxServer server = start(data, Catalogs.embedded(build, data))) {
                try (SqlClient client = server.connect()) {
                    Contender.dropLeftovers(client);
                }
                warmCompiler(server, tinyViews);
                runOnTables(server);
            }
        }
        if (isChosen(Suite.METADATA)) {
            runOnGlue(data.resolve("glue-%s-views".formatted(viewCount)));
        }
        return 0;
    }

    // Rounds at a large scale are too few to compile the planner, which a server in use has long had
    private void warmCompiler(SandboxServer server, List<View> tinyViews)
    {
        if (jitRounds == 0) {
            return;
        }
        report.progress("Warming up");
        PrintStream nowhere = new PrintStream(OutputStream.nullOutputStream(), false, UTF_8);
        Report silent = new Report(nowhere, nowhere);
        try (Sources sources = new Sources(server, Scale.TINY, silent)) {
            Workload workload = new Workload(sources, tinyViews.stream().limit(3).toList(), List.of(Change.A), new Race(0, jitRounds), refreshes);
            if (!suites.stream().allMatch(Set.of(Suite.REWRITE, Suite.METADATA)::contains)) {
                new RefreshSuites(silent).policy(workload);
            }
            if (isChosen(Suite.REWRITE)) {
                RewriteSuite.warmCompiler(sources, jitRounds);
            }
        }
    }

    private void runOnTables(SandboxServer server)
    {
        RefreshSuites refreshSuites = new RefreshSuites(report);
        for (Scale scale : scales) {
            try (Sources sources = new Sources(server, scale, report)) {
                Workload workload = new Workload(sources, Views.select(views, scale), changes, new Race(warmUp, rounds), refreshes);
                ifChosen(Suite.REFRESH, () -> refreshSuites.refresh(workload));
                ifChosen(Suite.POLICY, () -> refreshSuites.policy(workload));
                ifChosen(Suite.FIRST, () -> refreshSuites.first(workload));
                ifChosen(Suite.AGING, () -> AgingSuite.run(workload, report));
                ifChosen(Suite.OVERHEAD, () -> OverheadSuites.fixedCost(workload, report));
                ifChosen(Suite.PLAIN, () -> OverheadSuites.plainQueries(workload, report));
                ifChosen(Suite.REWRITE, () -> RewriteSuite.run(workload, report));
            }
        }
    }

    private void runOnGlue(Path directory)
            throws IOException, InterruptedException
    {
        Path saved = directory.resolve("glue.json");
        try (GlueStandIn glue = new GlueStandIn()) {
            if (Files.exists(saved)) {
                glue.data().load(saved);
            }
            try (SandboxServer server = start(directory, Catalogs.onGlue(glue.endpoint(), directory))) {
                MetadataSuite suite = new MetadataSuite(server, glue, viewCount, report);
                if (!Files.exists(saved)) {
                    suite.load();
                    glue.data().save(saved);
                }
                suite.measure(new Race(warmUp, rounds), jitRounds);
            }
        }
    }

    private SandboxServer start(Path directory, Path catalogs)
            throws IOException, InterruptedException
    {
        ServerSettings settings = new ServerSettings(port, directory, ImmutableList.<Path>builder().add(catalogs).addAll(etc.stream().toList()).build(), true);
        SandboxServer server = SandboxServer.start(build, settings);
        report.progress("Trino is at %s, and its log is %s".formatted(server.uri(), settings.logFile()));
        return server;
    }

    private void ifChosen(Suite suite, Runnable run)
    {
        if (isChosen(suite)) {
            run.run();
        }
    }

    private boolean isChosen(Suite suite)
    {
        return suites.contains(suite) || suites.contains(Suite.ALL);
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
