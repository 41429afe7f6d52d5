package io.trino.plugin.icebergmv.catalog;

import io.trino.plugin.iceberg.UnknownTableTypeException;
import io.trino.plugin.iceberg.catalog.TrinoCatalog;
import io.trino.plugin.icebergmv.view.DamagedView;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.FreshnessCheck;
import io.trino.plugin.icebergmv.view.LinkedViews;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.SourceLookup;
import io.trino.plugin.icebergmv.view.ViewDefinition;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.ErrorCode;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.MaterializedViewNotFoundException;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.connector.TableNotFoundException;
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

    private final CatalogServices services;
    private final TrinoCatalog catalog;
    private final long directoryVersion;
    private final VersionedReads versionedReads;
    private final Map<SchemaTableName, ViewEntry> views = new ConcurrentHashMap<>();
    private final Set<SchemaTableName> unusedNames = ConcurrentHashMap.newKeySet();

    public ViewCatalog(CatalogServices services, TrinoCatalog catalog)
    {
        this.services = services;
        this.catalog = catalog;
        this.directoryVersion = services.directory().version();
        this.versionedReads = new VersionedReads(services);
    }

    public CatalogServices services()
    {
        return services;
    }

    public TrinoCatalog trinoCatalog()
    {
        return catalog;
    }

    public VersionedReads versionedReads()
    {
        return versionedReads;
    }

    public CatalogSchemaTableName qualified(SchemaTableName name)
    {
        return new CatalogSchemaTableName(services.catalogName().toString(), name);
    }

    public boolean contains(CatalogSchemaTableName name)
    {
        return name.getCatalogName().equals(services.catalogName().toString());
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
            boolean isView = services.directory().find(name).isPresent() || services.store().isMarkedAsView(name);
            entry = isView ? Optional.of(DamagedView.unreadable(name, e)) : Optional.empty();
        }
        if (entry.orElse(null) instanceof MaterializedView view) {
            services.directory().put(view);
        }
        else if (entry.isEmpty() && services.directory().find(name).isPresent()) {
            services.directory().removeUnlisted(name::equals, directoryVersion);
        }
        entry.ifPresent(found -> views.put(name, found));
        return entry;
    }

    /**
     * The view in a table that has just been loaded or listed under the name. Empty for a plain table.
     */
    public Optional<ViewEntry> read(SchemaTableName name, TableMetadata table)
    {
        return ViewEntry.read(name, table).map(view -> services.links().isLinked(name) ? LinkedViews.of(view) : view);
    }

    /**
     * For a table that a listing of columns has just passed over, at no further call to the catalog.
     */
    public Optional<ViewDefinition> knownDefinition(ConnectorSession session, SchemaTableName name)
    {
        if (services.store().listsColumnsWithoutLoading()) {
            return services.directory().find(name).map(ViewDirectory.KnownView::definition);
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
            BaseTable table = catalog.loadTable(session, name);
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
        return services.engine().readsUnrestricted(session, Optional.empty(), name, columns);
    }

    /**
     * The same for every column that a table of this catalog has or had, since its older files still hold them.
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
        return new CatalogLookup(this, session);
    }
}
