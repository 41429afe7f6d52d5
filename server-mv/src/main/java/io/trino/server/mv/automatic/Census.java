package io.trino.server.mv.automatic;

import com.google.common.base.Suppliers;
import com.google.common.collect.Comparators;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.plugin.icebergmv.common.protocol.StoredView;
import io.trino.server.mv.automatic.AutomaticConfig.Settings;
import io.trino.server.mv.automatic.Situation.Lease;
import io.trino.server.mv.automatic.Situation.Stage;
import io.trino.server.mv.automatic.Situation.View;
import io.trino.server.mv.report.Balance;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Objects.requireNonNull;

/**
 * The views of the schema at one moment, sorted into the automatic ones and the rest.
 */
final class Census
{
    private final Limits limits;
    private final Reply.Inventory inventory;
    private final Map<String, Marked> automatic = new HashMap<>();
    private final Supplier<Set<String>> usersKeys;

    private record Marked(StoredView view, String key, Lease lease) {}

    Census(Settings settings, Reply.Inventory inventory)
    {
        this.limits = settings.limits();
        this.inventory = inventory;
        List<String> usersQueries = new ArrayList<>();
        for (StoredView view : inventory.views()) {
            Mark.leaseOf(view, settings.owner()).ifPresentOrElse(
                    lease -> automatic.put(view.name().getTableName(), new Marked(view, Mark.keyOf(view.declaration().sql()), lease)),
                    () -> usersQueries.add(view.declaration().sql()));
        }
        this.usersKeys = Suppliers.memoize(() -> usersQueries.stream().map(Mark::keyOf).collect(toImmutableSet()));
    }

    /**
     * @param abandoned the key of a view that this coordinator has stopped building
     */
    List<View> views(Function<StoredView, Balance> balances, Optional<String> abandoned)
    {
        return automatic.values().stream().map(marked -> describe(marked, balances.apply(marked.view()), abandoned.equals(Optional.of(marked.key())))).toList();
    }

    StoredView stored(View view)
    {
        return requireNonNull(automatic.get(view.name())).view();
    }

    boolean isAutomatic(String key)
    {
        return automatic.values().stream().anyMatch(marked -> marked.key().equals(key));
    }

    boolean isUsersQuery(String key)
    {
        return usersKeys.get().contains(key);
    }

    boolean has(String name)
    {
        return inventory.views().stream().anyMatch(view -> view.name().getTableName().equals(name));
    }

    boolean isUnreadable(String name)
    {
        return inventory.unreadable().stream().anyMatch(view -> view.getTableName().equals(name));
    }

    private View describe(Marked marked, Balance balance, boolean isAbandoned)
    {
        StoredView view = marked.view();
        Stage unscheduled = view.hasRows() ? Stage.BUILT : Stage.EMPTY;
        Stage stage = view.declaration().targetLag().isPresent() ? Stage.SCHEDULED : unscheduled;
        return new View(
                view.name().getTableName(),
                marked.key(),
                stage,
                view.bytes(),
                view.declaration().created(),
                isAbandoned && stage == Stage.EMPTY ? new Lease(Instant.EPOCH, 0) : marked.lease(),
                worth(balance),
                balance.usage().lastUsed(),
                balance.isNamedWithin(limits.trial()));
    }

    // Dropping the view would not bring back what its first refresh took
    private long worth(Balance balance)
    {
        StoredView.History history = balance.view().history();
        Instant since = balance.countedSince();
        Instant afterBuild = history.completeFrom().isPresent() || history.refreshes().isEmpty()
                ? since
                : Comparators.max(since, history.refreshes().getFirst().start().plusMillis(1));
        Duration saved = Duration.ofMillis(balance.saved().map(effort -> Math.round(effort.cpuMillis())).orElse(0L));
        return limits.perTrial(saved.minus(balance.refreshCpuSince(afterBuild)), Duration.between(since, balance.now()));
    }
}
