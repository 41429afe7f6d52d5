package io.trino.server.mv.automatic;

import io.airlift.log.Logger;
import io.trino.plugin.icebergmv.common.protocol.StoredView;
import io.trino.server.mv.advisor.Advice;
import io.trino.server.mv.advisor.AdviceRequest;
import io.trino.server.mv.advisor.Recommendation;
import io.trino.server.mv.automatic.AutomaticConfig.Settings;
import io.trino.server.mv.automatic.Journal.Acquaintance;
import io.trino.server.mv.automatic.Journal.Action;
import io.trino.server.mv.automatic.Journal.Entry;
import io.trino.server.mv.automatic.OwnerClient.StatementFailure;
import io.trino.server.mv.automatic.Situation.Lease;
import io.trino.server.mv.automatic.Situation.Proposal;
import io.trino.server.mv.automatic.Situation.View;
import io.trino.server.mv.report.UsageLog;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.CatalogSchemaTableName;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.airlift.units.DataSize.succinctBytes;
import static io.trino.server.mv.automatic.Journal.Action.CREATE;
import static io.trino.server.mv.automatic.Journal.Action.DROP;
import static io.trino.server.mv.automatic.Journal.Action.FAIL;
import static io.trino.server.mv.automatic.Journal.Action.RELEASE;
import static io.trino.server.mv.automatic.Journal.Action.SCHEDULE;
import static io.trino.spi.StandardErrorCode.EXCEEDED_WRITE_LIMIT;
import static io.trino.spi.StandardErrorCode.GENERIC_INTERNAL_ERROR;

/**
 * Shows the policy how things stand, and carries out what it decides.
 */
public final class ViewKeeper
{
    private static final Logger log = Logger.get(ViewKeeper.class);
    private static final int REST_AFTER_ADVICE = 9;

    private final Settings settings;
    private final Limits limits;
    private final Supplier<ViewSchema> schemas;
    private final AdviceSource advisor;
    private final UsageLog usage;
    private final Journal journal;
    private final InstantSource clock;
    private volatile boolean isBuilding;
    private Instant nextAdvice = Instant.MIN;

    private record Build(String name, String key, String query, long room) {}

    ViewKeeper(Settings settings, Supplier<ViewSchema> schemas, AdviceSource advisor, UsageLog usage, Journal journal, InstantSource clock)
    {
        this.settings = settings;
        this.limits = settings.limits();
        this.schemas = schemas;
        this.advisor = advisor;
        this.usage = usage;
        this.journal = journal;
        this.clock = clock;
    }

    /**
     * Holds the views to the budget and to their leases. It waits neither for advice nor for a view that is being built.
     */
    public void tend()
    {
        inSchema(schema -> act(schema, Offers.NONE));
    }

    /**
     * Builds views one at a time, for as long as the policy wants one. Only one thread may call it.
     */
    public void grow()
    {
        if (clock.instant().isBefore(nextAdvice)) {
            return;
        }
        inSchema(schema -> {
            for (Optional<Build> build = actOnAdvice(schema); build.isPresent(); build = actOnAdvice(schema)) {
                fill(schema, build.get());
                act(schema, Offers.NONE);
            }
        });
    }

    private Optional<Build> actOnAdvice(ViewSchema schema)
    {
        Set<CatalogSchemaTableName> own = journal.views().values().stream()
                .map(view -> new CatalogSchemaTableName(schema.catalog(), settings.schema(), view.name()))
                .collect(toImmutableSet());
        Instant start = clock.instant();
        Offers offers;
        try {
            Advice lacking = advise(schema, _ -> false);
            offers = new Offers(lacking.recommendations(), own.isEmpty() ? List.of() : advise(schema, own::contains).recommendations(), lacking.shapes());
        }
        finally {
            // Advice can read the tables, and does so again each time if that fails
            Instant end = clock.instant();
            nextAdvice = end.plus(Duration.between(start, end).multipliedBy(REST_AFTER_ADVICE));
        }
        return offers.isEmpty() ? Optional.empty() : act(schema, offers);
    }

    private Advice advise(ViewSchema schema, Predicate<CatalogSchemaTableName> ignored)
    {
        // The workload outlasts an unused view, and would have it built again for the same old queries
        Instant oldest = clock.instant().minus(limits.retention());
        AdviceRequest.Scope scope = (catalog, lastSeen) -> catalog.equals(schema.catalog()) && lastSeen.isAfter(oldest);
        return advisor.advise(AdviceRequest.forOwner(schema.owner(), limits.fill(), scope, ignored));
    }

    private synchronized Optional<Build> act(ViewSchema schema, Offers offers)
    {
        Instant now = clock.instant();
        Census census = new Census(settings, schema.inventory());
        journal.remember(memory -> memory.atRound(now, limits));
        noteLosses(schema, census, now);

        Optional<String> abandoned = journal.building().filter(_ -> !isBuilding);
        List<View> views = census.views(stored -> usage.balance(schema.catalog(), stored, now), abandoned);
        views.forEach(view -> journal.meet(view.key(), new Acquaintance(view.name(), view.bytes(), Set.of())));
        List<Proposal> proposals = offers.proposals(journal.views(), limits, now).stream().filter(proposal -> !census.isUsersQuery(proposal.key())).toList();
        // What cannot be read may still take up room
        long unreadable = journal.views().values().stream().filter(view -> census.isUnreadable(view.name())).mapToLong(Acquaintance::bytes).sum();
        Limits available = new Limits(Math.max(0, limits.budget() - unreadable), limits.retention(), limits.interval());

        boolean asPlanned = true;
        for (Act act : Policy.decide(available, new Situation(now, views, proposals, journal.memory(), isBuilding))) {
            // A new view counts on the room that earlier acts make, and a merge on the merged view being in service
            if (!asPlanned && (act instanceof Act.Create || (act instanceof Act.Drop drop && drop.cause() == Act.Cause.MERGED))) {
                continue;
            }
            switch (act) {
                case Act.Create create -> {
                    return create(schema, create, offers.get(create.proposal().key()), views);
                }
                case Act.Schedule(View view) -> asPlanned &= change(schema, act, census.stored(view), stored -> {
                    schema.schedule(stored, new Lease(now, view.lease().worth()));
                    record(schema, stored, SCHEDULE, "FITS_BUDGET", Explanations.ofSchedule(view, settings));
                });
                case Act.Renew(View view, Lease lease) -> change(schema, act, census.stored(view), stored -> schema.schedule(stored, lease));
                case Act.Drop drop -> asPlanned &= change(schema, act, census.stored(drop.view()), stored -> {
                    schema.drop(stored);
                    journal.forget(drop.view().key());
                    record(schema, stored, DROP, drop.cause().name(), Explanations.ofDrop(drop, limits));
                });
            }
        }
        return Optional.empty();
    }

    // To make such a view again at once would be to fight a user, or another cluster
    private void noteLosses(ViewSchema schema, Census census, Instant now)
    {
        journal.views().forEach((key, view) -> {
            if (census.isAutomatic(key) || census.isUnreadable(view.name())) {
                return;
            }
            journal.forget(key);
            journal.remember(memory -> memory.afterLoss(key, view.bytes(), now, limits));
            if (census.has(view.name())) {
                record(schema, view.name(), RELEASE, "CHANGED", "Someone changed or replaced it, so it is theirs now", Optional.empty());
            }
            else {
                record(schema, view.name(), RELEASE, "GONE", "A user or another cluster dropped or renamed it", Optional.empty());
            }
        });
    }

    private boolean change(ViewSchema schema, Act act, StoredView view, Consumer<StoredView> statement)
    {
        try {
            statement.accept(view);
            journal.remember(memory -> memory.after(act, clock.instant(), limits));
            return true;
        }
        catch (StatementFailure e) {
            String reason = "Cannot %s it: %s".formatted(act instanceof Act.Drop ? "drop" : "alter", e.getMessage());
            record(schema, view, FAIL, e.getErrorCode().getName(), reason);
            return false;
        }
    }

    private Optional<Build> create(ViewSchema schema, Act.Create act, Recommendation view, List<View> existing)
    {
        String key = act.proposal().key();
        String name = schema.freeName(view, key);
        Optional<String> query = Optional.of(view.viewQuery());
        try {
            schema.create(name, view.viewQuery(), key, act.lease());
        }
        catch (StatementFailure e) {
            journal.remember(memory -> memory.afterFailure(key, clock.instant(), limits));
            record(schema, name, FAIL, e.getErrorCode().getName(), "Cannot create it: " + e.getMessage(), query);
            return Optional.empty();
        }
        int merged = (int) existing.stream().filter(other -> act.proposal().supersedes().contains(other.key())).count();
        record(schema, name, CREATE, merged == 0 ? "ADVISED" : "MERGES", Explanations.ofCreate(view, merged), query);
        journal.meet(key, new Acquaintance(name, 0, view.shapes()));
        journal.setBuilding(Optional.of(key));
        journal.save();
        isBuilding = true;
        return Optional.of(new Build(name, key, view.viewQuery(), act.room()));
    }

    private void fill(ViewSchema schema, Build build)
    {
        try {
            schema.fill(build.name(), build.room());
            journal.setBuilding(Optional.empty());
        }
        catch (StatementFailure e) {
            boolean isTooLarge = e.getErrorCode().equals(EXCEEDED_WRITE_LIMIT.toErrorCode());
            journal.remember(memory -> isTooLarge
                    ? memory.afterOverrun(build.key(), build.room(), clock.instant(), limits)
                    : memory.afterFailure(build.key(), clock.instant(), limits));
            log.warn("The first refresh of the automatic view %s failed in query %s: %s", build.name(), e.queryId(), e.getMessage());
            // The message can quote a value that only the owner may read
            String reason = isTooLarge
                    ? "Its first refresh was stopped after writing the %s that are left of the budget".formatted(succinctBytes(build.room()))
                    : "Its first refresh failed in query %s. The coordinator's log has the message".formatted(e.queryId());
            record(schema, build.name(), FAIL, e.getErrorCode().getName(), reason, Optional.of(build.query()));
        }
        finally {
            isBuilding = false;
        }
    }

    // The next round starts again from what the catalog has
    private void inSchema(Consumer<ViewSchema> round)
    {
        try {
            round.accept(schemas.get());
        }
        catch (RuntimeException | Error e) {
            if (e instanceof TrinoException) {
                log.debug(e, "A round of automatic views failed");
            }
            else {
                log.error(e, "A round of automatic views failed");
            }
            String code = e instanceof TrinoException known ? known.getErrorCode().getName() : GENERIC_INTERNAL_ERROR.name();
            String reason = e instanceof TrinoException ? String.valueOf(e.getMessage()) : e.toString();
            journal.add(new Entry(
                    clock.instant(), settings.catalog(), settings.schema(), Optional.empty(), FAIL, code, reason, OptionalLong.empty(), Optional.empty()));
        }
        journal.save();
    }

    private void record(ViewSchema schema, StoredView view, Action action, String code, String reason)
    {
        record(schema, view.name().getTableName(), action, code, reason, OptionalLong.of(view.bytes()), Optional.of(view.declaration().sql()));
    }

    private void record(ViewSchema schema, String view, Action action, String code, String reason, Optional<String> query)
    {
        record(schema, view, action, code, reason, OptionalLong.empty(), query);
    }

    private void record(ViewSchema schema, String view, Action action, String code, String reason, OptionalLong bytes, Optional<String> query)
    {
        journal.add(new Entry(clock.instant(), Optional.of(schema.catalog()), settings.schema(), Optional.of(view), action, code, reason, bytes, query));
    }
}
