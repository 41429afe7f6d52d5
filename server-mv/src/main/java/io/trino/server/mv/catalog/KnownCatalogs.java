package io.trino.server.mv.catalog;

import com.google.inject.Inject;
import io.trino.connector.CatalogHandle;
import io.trino.metadata.Catalog;
import io.trino.metadata.CatalogManager;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.sql.planner.plan.TableScanNode;

import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Comparator.naturalOrder;

/**
 * The catalogs that hold views, each asked once to describe itself.
 */
public final class KnownCatalogs
{
    // Another plugin has its own copy of the class
    private static final String ICEBERG_HANDLE = "io.trino.plugin.iceberg.IcebergTableHandle";

    private final CatalogManager catalogManager;
    private final Map<CatalogHandle, Reply.Catalog> descriptions = new ConcurrentHashMap<>();

    @Inject
    public KnownCatalogs(CatalogManager catalogManager)
    {
        this.catalogManager = catalogManager;
    }

    /**
     * The catalog whose views could stand in for a scan: its own, or one that lists it as an alias.
     */
    public Optional<String> homeOf(ViewCatalogs catalogs, TableScanNode scan)
    {
        CatalogHandle handle = scan.getTable().catalogHandle();
        if (scan.isUpdateTarget() || handle.getType().isInternal()) {
            return Optional.empty();
        }
        String name = handle.getCatalogName().toString();
        if (ViewCatalogs.holdsViews(catalogManager, handle.getCatalogName())) {
            return Optional.of(name);
        }
        if (!scan.getTable().connectorHandle().getClass().getName().equals(ICEBERG_HANDLE)) {
            return Optional.empty();
        }
        return list().stream()
                .filter(catalog -> describe(catalog, catalogs::describe).aliases().contains(name))
                .map(catalog -> catalog.getCatalogName().toString())
                .min(naturalOrder());
    }

    Set<CatalogHandle> list()
    {
        Set<CatalogHandle> present = catalogManager.getCatalogNames().stream()
                .filter(name -> ViewCatalogs.holdsViews(catalogManager, name))
                .flatMap(name -> catalogManager.getCatalog(name).stream())
                .map(Catalog::getCatalogHandle)
                .collect(toImmutableSet());
        descriptions.keySet().retainAll(present);
        return present;
    }

    Reply.Catalog describe(CatalogHandle catalog, Function<String, Reply.Catalog> ask)
    {
        return descriptions.computeIfAbsent(catalog, _ -> ask.apply(catalog.getCatalogName().toString()));
    }
}
