package io.trino.plugin.icebergmv.rewrite;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.inject.Inject;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.catalog.ViewDirectory;
import io.trino.plugin.icebergmv.catalog.ViewDirectory.KnownView;
import io.trino.plugin.icebergmv.catalog.ViewSurveys;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.plugin.icebergmv.common.protocol.StoredView;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.view.DamagedView;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshHistory;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.plugin.icebergmv.view.ViewDefinition;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.plugin.icebergmv.view.ViewSettings;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;
import static io.trino.spi.connector.ConnectorMaterializedViewDefinition.WhenStaleBehavior.INLINE;

/**
 * Tells the extension what the views of a schema take to keep.
 */
public final class Inventories
{
    private final ViewCatalog catalog;
    private final ViewSurveys surveys;
    private final ViewDirectory directory;

    @Inject
    Inventories(ViewCatalog catalog, ViewSurveys surveys, ViewDirectory directory)
    {
        this.catalog = catalog;
        this.surveys = surveys;
        this.directory = directory;
    }

    Reply.Inventory take(ConnectorSession session, String schema)
    {
        List<ViewEntry> entries = surveys.start(session, catalog).views(schema);
        Multiset<String> readers = HashMultiset.create();
        for (KnownView reader : directory.views().values()) {
            reader.state().ifPresent(state -> state.sources().stream().flatMap(source -> source.uuid().stream()).distinct().forEach(readers::add));
        }
        List<StoredView> views = new ArrayList<>();
        List<SchemaTableName> unreadable = new ArrayList<>();
        for (ViewEntry entry : entries) {
            switch (entry) {
                case DamagedView _ -> unreadable.add(entry.name());
                case MaterializedView view -> views.add(new StoredView(
                        view.name(),
                        view.table().uuid(),
                        declaration(view),
                        view.sizeBytes().orElse(0L) + view.stateBytes().orElse(0L),
                        view.intactState().isPresent(),
                        readers.count(view.table().uuid()),
                        history(view.history().refreshes())));
            }
        }
        return new Reply.Inventory(views, unreadable);
    }

    /**
     * For a statement that was decided on from an inventory, and is meant only for the view as it was then.
     */
    public static void checkUnchanged(ConnectorSession session, SchemaTableName name, Optional<ViewEntry> entry)
    {
        String expected = session.getIdentity().getExtraCredentials().get(StoredView.EXPECTED_DECLARATION);
        if (expected != null && !(entry.orElse(null) instanceof MaterializedView view && declaration(view).fingerprint().equals(expected))) {
            throw new TrinoException(TRANSACTION_CONFLICT, "Materialized view %s was changed by a concurrent statement".formatted(name));
        }
    }

    private static StoredView.Declaration declaration(MaterializedView view)
    {
        ViewDefinition definition = view.definition();
        Optional<String> targetLag = definition.settings().targetLag();
        boolean isPlain = definition.settings().equals(ViewSettings.withOnlyLag(targetLag))
                && definition.gracePeriod().isEmpty()
                && definition.clauses().whenStale().orElse(INLINE) == INLINE
                && view.table().spec().isUnpartitioned();
        return new StoredView.Declaration(
                definition.versionId(),
                definition.createTime(),
                definition.owner(),
                definition.text().sql(),
                definition.clauses().comment(),
                targetLag,
                !isPlain);
    }

    private static StoredView.History history(List<RefreshRecord> records)
    {
        List<RefreshRecord> successes = records.stream().filter(RefreshRecord::hasSucceeded).toList();
        Optional<StoredView.Refresh> lastFull = successes.reversed().stream()
                .filter(record -> record.technique().equals(Optional.of(Technique.FULL_RECOMPUTE)))
                .findFirst()
                .map(Inventories::cost);
        // The first line can be an old success that is kept beyond its turn
        Optional<Instant> completeFrom = records.size() < RefreshHistory.MAX_SIZE ? Optional.empty() : Optional.of(startOf(records.get(1)));
        return new StoredView.History(successes.stream().map(Inventories::cost).toList(), completeFrom, lastFull.or(() -> estimateOfFull(successes)));
    }

    // A refresh whose CPU time is not on record counts as having kept one core busy
    private static StoredView.Refresh cost(RefreshRecord record)
    {
        Duration elapsed = record.elapsed().orElse(Duration.ZERO);
        return new StoredView.Refresh(startOf(record), record.result().cost().cpuTime().orElse(elapsed), elapsed);
    }

    private static Optional<StoredView.Refresh> estimateOfFull(List<RefreshRecord> records)
    {
        for (RefreshRecord record : records.reversed()) {
            Optional<Duration> time = record.estimates().full().map(estimate -> Duration.ofMillis(estimate.millis()));
            if (time.isPresent()) {
                return Optional.of(new StoredView.Refresh(startOf(record), time.get(), time.get()));
            }
        }
        return Optional.empty();
    }

    private static Instant startOf(RefreshRecord record)
    {
        return Instant.ofEpochMilli(record.start().millis());
    }
}
