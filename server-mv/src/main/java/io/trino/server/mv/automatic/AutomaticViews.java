package io.trino.server.mv.automatic;

import com.google.common.annotations.VisibleForTesting;
import com.google.inject.Inject;
import io.airlift.log.Logger;
import io.trino.metadata.CatalogManager;
import io.trino.metadata.Metadata;
import io.trino.server.StartupStatus;
import io.trino.server.mv.automatic.AutomaticConfig.Settings;
import io.trino.server.mv.catalog.BackgroundTransactions;
import io.trino.server.mv.catalog.ViewCatalogs;
import io.trino.server.mv.report.UsageLog;
import io.trino.spi.TrinoException;
import io.trino.spi.catalog.CatalogName;
import jakarta.annotation.PostConstruct;
import jakarta.annotation.PreDestroy;

import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Supplier;

import static io.airlift.concurrent.Threads.daemonThreadsNamed;
import static io.trino.spi.StandardErrorCode.CONFIGURATION_INVALID;
import static java.util.concurrent.Executors.newScheduledThreadPool;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * Runs automatic mode, if it is configured.
 */
public final class AutomaticViews
{
    private static final Logger log = Logger.get(AutomaticViews.class);

    // One tends the views while the other builds one
    private final ScheduledExecutorService executor = newScheduledThreadPool(2, daemonThreadsNamed("mv-automatic-%s"));
    private final AutomaticConfig config;
    private final OwnerClient client;
    private final Metadata metadata;
    private final BackgroundTransactions transactions;
    private final CatalogManager catalogs;
    private final StartupStatus startup;
    private final AdviceSource advice;
    private final UsageLog usage;
    private final Journal journal;

    @Inject
    public AutomaticViews(
            AutomaticConfig config,
            OwnerClient client,
            Metadata metadata,
            BackgroundTransactions transactions,
            CatalogManager catalogs,
            StartupStatus startup,
            AdviceSource advice,
            UsageLog usage,
            Journal journal)
    {
        this.config = config;
        this.client = client;
        this.metadata = metadata;
        this.transactions = transactions;
        this.catalogs = catalogs;
        this.startup = startup;
        this.advice = advice;
        this.usage = usage;
        this.journal = journal;
    }

    @PostConstruct
    public void start()
    {
        if (config.settings().isPresent()) {
            ViewKeeper keeper = keeper(config, advice, usage, journal, InstantSource.system());
            repeat(keeper::tend);
            repeat(keeper::grow);
        }
    }

    @PreDestroy
    public void stop()
    {
        executor.shutdownNow();
    }

    @VisibleForTesting
    public ViewKeeper keeper(AutomaticConfig configured, AdviceSource advisor, UsageLog usageLog, Journal ownJournal, InstantSource clock)
    {
        Settings settings = configured.settings().orElseThrow();
        Supplier<ViewSchema> schema = () -> new ViewSchema(client, metadata, transactions, settings, catalogOf(settings));
        return new ViewKeeper(settings, schema, advisor, usageLog, ownJournal, clock);
    }

    private void repeat(Runnable round)
    {
        long millis = config.getInterval().toMillis();
        Runnable onceStarted = () -> {
            try {
                if (startup.isStartupComplete()) {
                    round.run();
                }
            }
            catch (RuntimeException | Error e) {
                // The executor would never run it again
                log.error(e, "Cannot record a round of automatic views");
            }
        };
        var _ = executor.scheduleWithFixedDelay(onceStarted, millis, millis, MILLISECONDS);
    }

    // Catalogs can come and go while the server runs
    private String catalogOf(Settings settings)
    {
        List<String> found = catalogs.getCatalogNames().stream()
                .filter(name -> ViewCatalogs.holdsViews(catalogs, name))
                .map(CatalogName::toString)
                .filter(name -> settings.catalog().map(name::equals).orElse(true))
                .toList();
        if (found.size() != 1) {
            throw new TrinoException(CONFIGURATION_INVALID, settings.catalog()
                    .map("mv.auto.schema names the catalog %s, which is no working iceberg_mv catalog"::formatted)
                    .orElse("There are %s iceberg_mv catalogs, so write mv.auto.schema as catalog.schema".formatted(found.size())));
        }
        return found.getFirst();
    }
}
