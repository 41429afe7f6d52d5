package io.trino.plugin.icebergmv.catalog;

import com.google.inject.Inject;
import io.trino.plugin.iceberg.UnknownTableTypeException;
import io.trino.plugin.iceberg.catalog.TrinoCatalog;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.plugin.icebergmv.view.DamagedView;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.FreshnessCheck;
import io.trino.plugin.icebergmv.view.LinkedViews;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.SourceLookup;
import io.trino.plugin.icebergmv.view.StoredFormat;
import io.trino.plugin.icebergmv.view.ViewDefinition;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.ErrorCode;
import io.trino.spi.TrinoException;
import io.trino.spi.catalog.CatalogName;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.MaterializedViewNotFoundException;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.connector.TableNotFoundException;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.TableMetadata;
import software.amazon.awssdk.services.glue.model.EntityNotFoundException;

import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_INVALID_METADATA;
import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_MISSING_METADATA;
import static io.trino.plugin.iceberg.IcebergTableName.isDataTable;
import static io.trino.plugin.iceberg.IcebergTableName.isIcebergTableName;
import static java.util.Locale.ENGLISH;

/**
 * Views and tables as one transaction sees them. Each table is loaded once, for this class and for Trino's connector alike.
 */
public final class ViewCatalog
{
    private static final Set<ErrorCode> UNREADABLE = Set.of(ICEBERG_INVALID_METADATA.toErrorCode(), ICEBERG_MISSING_METADATA.toErrorCode());

    private final TrinoCatalog catalog;
    private final CatalogName catalogName;
    private final ViewStore store;
    private final ResourceLinks links;
    private final ViewDirectory directory;
    private final CatalogAliases aliases;
    private final Engine engine;
    private final TypeManager typeManager;
    private final long directoryVersion;
    private final DamageMarks marks;
    private final TransactionMoment moment;
    private final Map<SchemaTableName, ViewEntry> views = new ConcurrentHashMap<>();
    private final Set<SchemaTableName> unusedNames = ConcurrentHashMap.newKeySet();

    @Inject
    public ViewCatalog(
            TrinoCatalog catalog,
            CatalogName catalogName,
            ViewStore store,
            ResourceLinks links,
            ViewDirectory directory,
            CatalogAliases aliases,
            Engine engine,
            TypeManager typeManager,
            DamageMarks marks,
            TransactionMoment moment)
    {
        this.catalog = catalog;
        this.catalogName = catalogName;
        this.store = store;
        this.links = links;
        this.directory = directory;
        this.aliases = aliases;
        this.engine = engine;
        this.typeManager = typeManager;
        this.directoryVersion = directory.version();
        this.marks = marks;
        this.moment = moment;
    }

    public String name()
    {
        return catalogName.toString();
    }

    public TrinoCatalog trinoCatalog()
    {
        return catalog;
    }

    public TransactionMoment moment()
    {
        return moment;
    }

    public CatalogSchemaTableName qualified(SchemaTableName name)
    {
        return new CatalogSchemaTableName(name(), name);
    }

    public boolean contains(CatalogSchemaTableName name)
    {
        return name.getCatalogName().equals(name());
    }

    public Optional<ViewEntry> find(ConnectorSession session, SchemaTableName name)
    {
        ViewEntry known = views.get(name);
        if (known != null) {
            return Optional.of(known);
        }
        Optional<ViewEntry> entry;
        try {
            entry = table(session, name).flatMap(table -> read(name, table.operations().current()));
        }
        catch (TrinoException e) {
            // Trino has no code for a file that Iceberg's parser refuses, such as one of a newer format
            if (!UNREADABLE.contains(e.getErrorCode()) && !(e.getCause() instanceof IllegalArgumentException)) {
                throw e;
            }
            boolean isView = directory.find(name).isPresent() || store.isMarkedAsView(session, name);
            entry = isView ? Optional.of(DamagedView.unreadable(name, e)) : Optional.empty();
        }
        entry.filter(_ -> !moment.isRewound(name)).ifPresent(directory::put);
        if (entry.isEmpty() && directory.find(name).isPresent()) {
            directory.removeUnlisted(name::equals, directoryVersion);
        }
        entry.ifPresent(found -> views.put(name, found));
        return entry;
    }

    /**
     * The view in a table that has just been loaded or listed under the name. Empty for a plain table.
     */
    public Optional<ViewEntry> read(SchemaTableName name, TableMetadata table)
    {
        if (!StoredFormat.isView(table)) {
            return Optional.empty();
        }
        return ViewEntry.read(name, marks.showIn(table)).map(view -> links.isLinked(name) ? LinkedViews.of(view) : view);
    }

    /**
     * Takes in a mark that was made after the view was loaded.
     */
    MaterializedView reread(MaterializedView view)
    {
        MaterializedView marked = read(view.name(), view.table()).orElseThrow().usable();
        views.replace(view.name(), view, marked);
        if (!moment.isRewound(view.name())) {
            directory.update(marked);
        }
        return marked;
    }

    /**
     * For a table that a listing of columns has just passed over, at no further call to the catalog.
     */
    public Optional<ViewDefinition> knownDefinition(ConnectorSession session, SchemaTableName name)
    {
        if (store.listsColumnsWithoutLoading()) {
            return directory.find(name).map(ViewDirectory.KnownView::definition);
        }
        return find(session, name).orElse(null) instanceof MaterializedView view ? Optional.of(view.definition()) : Optional.empty();
    }

    public MaterializedView get(ConnectorSession session, SchemaTableName name)
    {
        return find(session, name).orElseThrow(() -> new MaterializedViewNotFoundException(name)).usable();
    }

    /**
     * Any Iceberg table, a view's included.
     */
    public Optional<BaseTable> table(ConnectorSession session, SchemaTableName name)
    {
        if (!isIcebergTableName(name.getTableName()) || !isDataTable(name.getTableName())) {
            return Optional.empty();
        }
        try {
            BaseTable table = moment.rewind(name, catalog.loadTable(session, name));
            unusedNames.remove(name);
            return Optional.of(table);
        }
        catch (TableNotFoundException e) {
            if (e.getCause() instanceof EntityNotFoundException) {
                unusedNames.add(name);
            }
            return Optional.empty();
        }
        catch (UnknownTableTypeException _) {
            return Optional.empty();
        }
    }

    /**
     * Whether the last look found nothing at all under the name, so that asking Glue again would be a wasted call.
     */
    public boolean isUnused(SchemaTableName name)
    {
        return unusedNames.contains(name);
    }

    /**
     * Whether the session's user may select these columns, with no row filter and no mask. With no columns: whether they may count the rows.
     */
    public boolean mayRead(ConnectorSession session, CatalogSchemaTableName name, Set<String> columns)
    {
        return engine.readsUnrestricted(session, Optional.empty(), name, columns);
    }

    /**
     * The same for a view's owner, who must also be able to grant that.
     */
    public boolean ownerMayRead(ConnectorSession session, StoredQuery view, CatalogSchemaTableName name, Set<String> columns)
    {
        return engine.readsUnrestricted(session, view.owner(), name, columns);
    }

    /**
     * Whether the session's user may read every column that a table of this catalog has or had, since its older files still hold them.
     */
    public boolean mayReadAll(ConnectorSession session, SchemaTableName name)
    {
        Optional<Set<String>> columns = table(session, name).map(table -> table.schemas().values().stream()
                .flatMap(schema -> schema.columns().stream())
                .map(column -> column.name().toLowerCase(ENGLISH))
                .collect(toImmutableSet()));
        return columns.isPresent() && mayRead(session, qualified(name), columns.get());
    }

    public Freshness freshness(ConnectorSession session, ViewEntry view)
    {
        return new FreshnessCheck(lookup(session)).of(view);
    }

    public SourceLookup lookup(ConnectorSession session)
    {
        return new CatalogLookup(this, session, aliases, engine, typeManager);
    }
}
