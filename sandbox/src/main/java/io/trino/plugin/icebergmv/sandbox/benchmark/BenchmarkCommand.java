package io.trino.plugin.icebergmv.sandbox.benchmark;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.sandbox.Build;
import io.trino.plugin.icebergmv.sandbox.Commands;
import io.trino.plugin.icebergmv.sandbox.SandboxServer;
import io.trino.plugin.icebergmv.sandbox.ServerSettings;
import io.trino.plugin.icebergmv.sandbox.benchmark.Options.Suite;
import io.trino.plugin.icebergmv.testing.aws.GlueStandIn;
import io.trino.plugin.icebergmv.testing.aws.S3StandIn;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Consumer;

@Command(
        name = "bin/benchmark",
        description = "Measures iceberg_mv beside Trino's own Iceberg connector, in one server and on the same tables. Lists are comma-separated.",
        sortOptions = false,
        usageHelpWidth = 120)
public final class BenchmarkCommand
        implements Callable<Integer>
{
    private static final Duration S3_LATENCY = Duration.ofMillis(20);

    private final Build build = Build.current();
    private final Report report;

    @Mixin
    private final Options options = new Options();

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
        options.validate();
        report.figures().printf(
                "Medians of %s rounds after %s of warm-up, under policy %s. %s cores (%s), Java %s, local files unless stated.%n",
                options.rounds, options.warmUp, options.policy, Runtime.getRuntime().availableProcessors(), System.getProperty("os.arch"), Runtime.version());
        options.baselineRounds.ifPresent(count -> report.figures().printf("Stock's refreshes and the dashboard's baseline ran in %s of them.%n", count));
        Path data = options.data.orElse(build.checkout().resolve(".sandbox", "benchmark"));
        if (hasTpchSuite() || options.loadOnly || !options.scenarios(Scale.TINY).isEmpty()) {
            runOnLocalFiles(data);
        }
        if (options.loadOnly) {
            return 0;
        }
        if (options.hasAny(Suite.ADVISOR)) {
            for (Scale scale : options.scales) {
                runAdvisor(data, scale);
            }
        }
        if (options.hasAny(Suite.COLD)) {
            for (Scale scale : options.scales) {
                RewriteSuite.runCold(() -> startOnLocalFiles(data), scale, options.coldQueries, options.race(), report);
            }
        }
        if (options.hasAny(Suite.CROWD)) {
            Path directory = data.resolve("crowd-" + options.crowdViews);
            new CrowdSuite(options.crowdViews, report).run(() -> startOnLocalFiles(directory), options.race(), options.jitRounds);
        }
        if (options.hasAny(Suite.METADATA, Suite.S3)) {
            runOnAws(data.resolve("glue-" + options.viewCount));
        }
        if (options.hasAny(Suite.PIPELINE)) {
            runPipeline(data.resolve("pipeline"));
        }
        if (options.hasAny(Suite.CLUSTER)) {
            runOnCluster(data.resolve("cluster"));
        }
        return 0;
    }

    private boolean hasTpchSuite()
    {
        return hasTpchSuiteBesideRewrite() || options.hasAny(Suite.REWRITE, Suite.BI);
    }

    private boolean hasTpchSuiteBesideRewrite()
    {
        return options.hasAny(Suite.REFRESH, Suite.POLICY, Suite.FIRST, Suite.AGING, Suite.OVERHEAD, Suite.AGGREGATES, Suite.PLAIN, Suite.CHART);
    }

    private void runOnLocalFiles(Path directory)
            throws IOException, InterruptedException
    {
        try (SandboxServer server = startOnLocalFiles(directory)) {
            Site site = Site.local(server);
            Contender.dropLeftovers(server);
            if (options.loadOnly) {
                options.scales.forEach(scale -> load(site, scale));
                return;
            }
            warmCompiler(site, workload -> {
                if (hasTpchSuiteBesideRewrite() || !options.scenarios(Scale.TINY).isEmpty()) {
                    new RefreshSuites(options.policy, Report.SILENT).policy(workload, Change.A);
                }
                ifChosen(Suite.REWRITE, () -> RewriteSuite.warmCompiler(workload.sources(), options.jitRounds));
                ifChosen(Suite.BI, () -> BiSuite.warmCompiler(workload.sources(), options.jitRounds));
            });
            RefreshSuites refreshSuites = new RefreshSuites(options.policy, report);
            for (Scale scale : options.scales) {
                if (hasTpchSuite()) {
                    runOnTpch(site, scale, refreshSuites);
                }
                for (Scenario scenario : options.scenarios(scale)) {
                    runScenario(site, scenario, refreshSuites);
                }
            }
        }
    }

    private void load(Site site, Scale scale)
    {
        if (hasTpchSuite() || options.hasAny(Suite.ADVISOR)) {
            new Sources(site, Dataset.tpch(scale), report).close();
        }
        options.scenarios(scale).forEach(scenario -> new Sources(site, scenario.dataset(), report).close());
    }

    private void runScenario(Site site, Scenario scenario, RefreshSuites refreshSuites)
    {
        try (Sources sources = new Sources(site, scenario.dataset(), report)) {
            Workload workload = new Workload(sources, scenario.views(), options.race());
            if (options.first) {
                refreshSuites.first(scenario.title(), workload);
                return;
            }
            Optional<Mutation> fixedChange = scenario.fixedChange().filter(_ -> changes().contains(Change.FIXED));
            if (fixedChange.isEmpty() || changes().contains(Change.A)) {
                refreshSuites.scenario(scenario, workload);
            }
            fixedChange.ifPresent(change -> refreshSuites.growth(scenario.title(), workload, change));
        }
    }

    private void runOnTpch(Site site, Scale scale, RefreshSuites refreshSuites)
    {
        try (Sources sources = new Sources(site, Dataset.tpch(scale), report)) {
            Workload workload = new Workload(sources, options.tpchViews(scale, Views.named(scale)), options.race());
            ifChosen(Suite.REFRESH, () -> changes().forEach(change -> refreshSuites.refresh(workload, change)));
            ifChosen(Suite.POLICY, () -> changes().forEach(change -> refreshSuites.policy(workload, change)));
            ifChosen(Suite.FIRST, () -> refreshSuites.first("TPC-H", workload));
            ifChosen(Suite.AGING, () -> AgingSuite.run(workload, options.refreshes, report));
            ifChosen(Suite.OVERHEAD, () -> OverheadSuites.fixedCost(
                    new Workload(sources, options.chosenAmong(OverheadSuites.SMALL_REFRESHES), options.race()),
                    report));
            ifChosen(Suite.AGGREGATES, () -> AggregatesSuite.run(workload, options.aggregates, report));
            ifChosen(Suite.PLAIN, () -> OverheadSuites.plainQueries(workload, report));
            ifChosen(Suite.REWRITE, () -> RewriteSuite.run(workload, report));
            ifChosen(Suite.BI, () -> BiSuite.run(workload, report));
            ifChosen(Suite.CHART, () -> ChartSuite.run(new Workload(sources, options.tpchViews(scale, Views.FEW), options.race()), options.changes, report));
        }
    }

    private void runOnAws(Path directory)
            throws IOException, InterruptedException
    {
        Path saved = directory.resolve("glue.json");
        try (GlueStandIn glue = new GlueStandIn(); S3StandIn s3 = new S3StandIn()) {
            if (options.hasAny(Suite.METADATA) && Files.exists(saved)) {
                glue.data().load(saved);
            }
            try (SandboxServer server = start(settings(options.port, directory, List.of(Overlays.onAws(glue, s3, directory))))) {
                if (options.hasAny(Suite.METADATA)) {
                    MetadataSuite suite = new MetadataSuite(server, glue, options.viewCount, report);
                    if (!Files.exists(saved)) {
                        suite.load();
                        glue.data().save(saved);
                    }
                    suite.measure(options.race(), options.jitRounds);
                    glue.setLatency(Duration.ZERO);
                }
                if (options.hasAny(Suite.S3)) {
                    refreshAt(Site.onS3(server, s3), "S3 with %s ms a request".formatted(S3_LATENCY.toMillis()), () -> s3.setLatency(S3_LATENCY));
                }
            }
        }
    }

    private void runAdvisor(Path directory, Scale scale)
            throws IOException, InterruptedException
    {
        List<Path> overlays = List.of(Overlays.embedded(build, directory), Overlays.noWorkload(directory));
        try (SandboxServer server = start(settings(options.port, directory, overlays))) {
            AdvisorSuite.run(server, scale, options.race(), options.jitRounds, report);
        }
    }

    private void runPipeline(Path directory)
            throws IOException, InterruptedException
    {
        try (SandboxServer server = start(settings(options.port, directory, List.of(Overlays.embedded(build, directory))))) {
            PipelineSuite.run(server, options.rounds, report);
        }
    }

    private void runOnCluster(Path directory)
            throws IOException, InterruptedException
    {
        List<Path> overlays = List.of(Overlays.embedded(build, directory), Overlays.twoWorkers(build, directory));
        try (SandboxServer coordinator = start(settings(options.port, directory, overlays));
                SandboxServer _ = coordinator.startWorker(build, settings(0, directory.resolve("worker-1"), overlays));
                SandboxServer _ = coordinator.startWorker(build, settings(0, directory.resolve("worker-2"), overlays))) {
            Contender.dropLeftovers(coordinator);
            refreshAt(Site.cluster(coordinator), "Two workers", () -> {});
        }
    }

    private void refreshAt(Site site, String title, Runnable afterWarmUp)
    {
        warmCompiler(site, workload -> new RefreshSuites(options.policy, Report.SILENT).policy(workload, Change.A));
        afterWarmUp.run();
        for (Scale scale : options.scales) {
            try (Sources sources = new Sources(site, Dataset.tpch(scale), report)) {
                Workload workload = new Workload(sources, options.tpchViews(scale, Views.FEW), options.race());
                changes().forEach(change -> new RefreshSuites(options.policy, report).untuned(title, workload, change));
            }
        }
    }

    // Rounds at a large scale are too few to compile the planner, which a server in use has long had
    private void warmCompiler(Site site, Consumer<Workload> work)
    {
        if (options.jitRounds == 0) {
            return;
        }
        report.progress("Warming up");
        try (Sources sources = new Sources(site, Dataset.tpch(Scale.TINY), Report.SILENT)) {
            work.accept(new Workload(sources, options.tpchViews(Scale.TINY, Views.NAMED).stream().limit(3).toList(), new Race(0, options.jitRounds, 1)));
        }
    }

    private List<Change> changes()
    {
        return options.changes.isEmpty() ? List.of(Change.A) : options.changes;
    }

    private ServerSettings settings(int port, Path directory, List<Path> overlays)
    {
        return new ServerSettings(port, directory, ImmutableList.<Path>builder().addAll(overlays).addAll(options.etc.stream().toList()).build(), true);
    }

    private SandboxServer startOnLocalFiles(Path directory)
            throws IOException, InterruptedException
    {
        return start(settings(options.port, directory, List.of(Overlays.embedded(build, directory))));
    }

    private SandboxServer start(ServerSettings settings)
            throws IOException, InterruptedException
    {
        SandboxServer server = SandboxServer.start(build, settings);
        report.progress("Trino is at %s, and its log is %s".formatted(server.uri(), settings.logFile()));
        return server;
    }

    private void ifChosen(Suite suite, Runnable run)
    {
        if (options.hasAny(suite)) {
            run.run();
        }
    }
}
