package io.trino.plugin.icebergmv.catalog;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import com.google.common.collect.SetMultimap;
import com.google.common.util.concurrent.UncheckedExecutionException;
import io.airlift.concurrent.BoundedExecutor;
import io.airlift.log.Logger;
import io.trino.plugin.icebergmv.catalog.ViewStore.Hint;
import io.trino.plugin.icebergmv.catalog.ViewStore.ListedTable;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.view.DamagedView;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.FreshnessCheck;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorViewDefinition;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.connector.TableNotFoundException;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.TableMetadata;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.function.Function;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.base.util.ExecutorUtil.processWithAdditionalThreads;
import static java.util.Objects.requireNonNull;

/**
 * Many views and their sources at once, for reports and polling: Glue is asked by pages of tables, not by views.
 * It need not agree with what the transaction's scans read. Not thread safe.
 */
public final class ViewSurvey
        extends CatalogLookup
{
    private static final Logger log = Logger.get(ViewSurvey.class);
    private static final int LOADS_BEFORE_LISTING = 8;
    private static final int PARALLELISM = 16;

    private final ViewCatalog catalog;
    private final ConnectorSession session;
    private final ViewStore store;
    private final ViewDirectory directory;
    private final UnreadableTables unreadable;
    private final ExecutorService executor;
    private final FreshnessCheck freshness = new FreshnessCheck(this);
    private final Map<String, Map<SchemaTableName, ListedTable>> listings = new HashMap<>();
    private final Map<String, Map<SchemaTableName, ViewEntry>> views = new HashMap<>();
    private final SetMultimap<String, SchemaTableName> loaded = HashMultimap.create();
    private final SetMultimap<String, SchemaTableName> loadedLogicalViews = HashMultimap.create();
    private final Map<String, Function<SchemaTableName, Optional<ConnectorViewDefinition>>> logicalViews = new HashMap<>();
    private final Map<SchemaTableName, Optional<ConnectorViewDefinition>> listedLogicalViews = new HashMap<>();

    ViewSurvey(
            ViewCatalog catalog,
            ConnectorSession session,
            ViewStore store,
            ViewDirectory directory,
            UnreadableTables unreadable,
            ExecutorService executor,
            CatalogAliases aliases,
            Engine engine,
            TypeManager typeManager)
    {
        super(catalog, session, aliases, engine, typeManager);
        this.catalog = catalog;
        this.session = session;
        this.store = store;
        this.directory = directory;
        this.unreadable = unreadable;
        this.executor = executor;
    }

    public ViewCatalog catalog()
    {
        return catalog;
    }

    public List<ViewEntry> allViews()
    {
        return schemas().stream().flatMap(schema -> views(schema).stream()).collect(toImmutableList());
    }

    public Set<String> schemas()
    {
        long version = directory.version();
        Set<String> schemas = ImmutableSet.copyOf(catalog.trinoCatalog().listNamespaces(session));
        directory.removeUnlisted(name -> !schemas.contains(name.getSchemaName()), version);
        unreadable.retainSchemas(schemas);
        return schemas;
    }

    public List<ViewEntry> views(String schema)
    {
        if (!views.containsKey(schema)) {
            long version = directory.version();
            Map<SchemaTableName, ViewEntry> found = Maps.uniqueIndex(readViews(listing(schema)), ViewEntry::name);
            views.put(schema, found);
            unreadable.retainTables(schema, listing(schema).keySet());
            found.values().forEach(directory::put);
            directory.removeUnlisted(name -> name.getSchemaName().equals(schema) && !found.containsKey(name), version);
        }
        return ImmutableList.copyOf(requireNonNull(views.get(schema)).values());
    }

    public Freshness freshness(ViewEntry view)
    {
        return freshness.of(view);
    }

    @Override
    public Optional<ViewEntry> view(SchemaTableName name)
    {
        Map<SchemaTableName, ViewEntry> listed = views.get(name.getSchemaName());
        return listed == null ? super.view(name) : Optional.ofNullable(listed.get(name));
    }

    @Override
    public Optional<TableMetadata> table(SchemaTableName name)
    {
        String schema = name.getSchemaName();
        if (!listings.containsKey(schema)) {
            loaded.put(schema, name);
            if (loaded.get(schema).size() <= LOADS_BEFORE_LISTING) {
                return super.table(name);
            }
        }
        return Optional.ofNullable(listing(schema).get(name)).map(table -> table.metadata().get());
    }

    @Override
    public Optional<ConnectorViewDefinition> logicalView(SchemaTableName name)
    {
        String schema = name.getSchemaName();
        loadedLogicalViews.put(schema, name);
        if (loadedLogicalViews.get(schema).size() <= LOADS_BEFORE_LISTING) {
            return super.logicalView(name);
        }
        return listedLogicalViews.computeIfAbsent(
                name,
                logicalViews.computeIfAbsent(schema, _ -> store.logicalViews(session, catalog.trinoCatalog(), schema)));
    }

    private Map<SchemaTableName, ListedTable> listing(String schema)
    {
        return listings.computeIfAbsent(schema, _ -> store.list(session, catalog.trinoCatalog(), schema));
    }

    private List<ViewEntry> readViews(Map<SchemaTableName, ListedTable> listing)
    {
        List<Callable<Optional<ViewEntry>>> reads = listing.entrySet().stream()
                .filter(entry -> entry.getValue().hint() != Hint.PLAIN_TABLE)
                .<Callable<Optional<ViewEntry>>>map(entry -> () -> read(entry.getKey(), entry.getValue()))
                .collect(toImmutableList());
        try {
            return processWithAdditionalThreads(reads, new BoundedExecutor(executor, PARALLELISM)).stream()
                    .flatMap(Optional::stream)
                    .collect(toImmutableList());
        }
        catch (ExecutionException e) {
            throw new UncheckedExecutionException(e.getCause());
        }
    }

    private Optional<ViewEntry> read(SchemaTableName name, ListedTable table)
    {
        boolean isView = table.hint() == Hint.VIEW || directory.find(name).isPresent();
        // A statement always tries, and a view's schedule must not wait
        if (session instanceof BackgroundSession && !isView && !unreadable.isDue(name)) {
            return Optional.empty();
        }
        try {
            Optional<ViewEntry> entry = catalog.read(name, table.metadata().get());
            unreadable.forget(name);
            return entry;
        }
        catch (TableNotFoundException _) {
            return Optional.empty();
        }
        catch (RuntimeException e) {
            log.debug(e, "Cannot read the metadata of %s", name);
            unreadable.failed(name);
            return Optional.of(DamagedView.unreadable(name, e))
                    .filter(damaged -> isView || (!damaged.mayRecover() && store.isMarkedAsView(session, name)))
                    .map(ViewEntry.class::cast);
        }
    }
}
