package io.trino.plugin.icebergmv.security;

import com.google.common.base.Splitter;
import com.google.inject.Inject;
import io.trino.filesystem.Location;
import io.trino.filesystem.TrinoFileSystemFactory;
import io.trino.plugin.iceberg.CatalogType;
import io.trino.plugin.iceberg.IcebergConfig;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.catalog.ViewDirectory;
import io.trino.plugin.icebergmv.catalog.ViewSurvey;
import io.trino.plugin.icebergmv.catalog.ViewSurveys;
import io.trino.plugin.icebergmv.catalog.glue.ForeignEntries;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.SchemaTableName;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Map.Entry;
import java.util.Optional;

import static io.trino.plugin.iceberg.IcebergTableProperties.getTableLocation;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;

/**
 * Keeps tables from adopting the files of a view, ours or AWS's. Such a table would show what the view hides, and dropping it would delete the view.
 */
public final class ViewLocations
{
    private final ViewSurveys surveys;
    private final ViewDirectory directory;
    private final ForeignEntries foreignEntries;
    private final TrinoFileSystemFactory fileSystems;
    private final boolean isGlue;
    private final boolean hasUniqueLocations;

    @Inject
    ViewLocations(
            ViewSurveys surveys,
            ViewDirectory directory,
            ForeignEntries foreignEntries,
            TrinoFileSystemFactory fileSystems,
            IcebergConfig config)
    {
        this.surveys = surveys;
        this.directory = directory;
        this.foreignEntries = foreignEntries;
        this.fileSystems = fileSystems;
        this.isGlue = config.getCatalogType() == CatalogType.GLUE;
        this.hasUniqueLocations = config.isUniqueTableLocation();
    }

    public void checkApart(ConnectorSession session, String location)
    {
        ViewSurvey survey = surveys.start(session);
        // Any other catalog would have to load every table, so there the background listing stands for other clusters' views
        if (isGlue) {
            survey.allViews();
        }
        checkApartFromKnownViews(session, survey.catalog(), location);
    }

    /**
     * Trino refuses a new table in a location that has files, unless the statement says OR REPLACE. Only that case is worth a listing of the catalog.
     */
    public void checkNewTable(ConnectorSession session, ViewCatalog catalog, ConnectorTableMetadata table, boolean replace)
    {
        Optional<String> location = getTableLocation(table.getProperties());
        if (!replace) {
            location.ifPresent(place -> checkApartFromKnownViews(session, catalog, place));
            return;
        }
        if ((location.isEmpty() && hasUniqueLocations) || catalog.table(session, table.getTable()).isPresent()) {
            return;
        }
        location.or(() -> Optional.ofNullable(catalog.trinoCatalog().defaultTableLocation(session, table.getTable()))).ifPresent(place -> {
            if (mayHaveFiles(session, place)) {
                checkApart(session, place);
            }
            else {
                checkApartFromKnownViews(session, catalog, place);
            }
        });
    }

    private void checkApartFromKnownViews(ConnectorSession session, ViewCatalog catalog, String location)
    {
        List<String> path = path(location);
        for (SchemaTableName view : viewsAt(path)) {
            // A load forgets a view that is gone
            catalog.find(session, view);
        }
        if (!viewsAt(path).isEmpty()) {
            throw new TrinoException(NOT_SUPPORTED, "A table cannot take the files at %s: a materialized view is stored there".formatted(location));
        }
    }

    private boolean mayHaveFiles(ConnectorSession session, String location)
    {
        try {
            return fileSystems.create(session).listFiles(Location.of(location)).hasNext();
        }
        catch (IOException | UncheckedIOException | TrinoException _) {
            return true;
        }
    }

    private List<SchemaTableName> viewsAt(List<String> path)
    {
        Map<SchemaTableName, String> locations = new HashMap<>(foreignEntries.awsViewLocations());
        directory.views().forEach((name, view) -> locations.put(name, view.location()));
        return locations.entrySet().stream()
                .filter(view -> overlap(path, path(view.getValue())))
                .map(Entry::getKey)
                .toList();
    }

    private static boolean overlap(List<String> first, List<String> second)
    {
        int shared = Math.min(first.size(), second.size());
        return first.subList(0, shared).equals(second.subList(0, shared));
    }

    // Without the scheme, since one store goes by several, such as s3 and s3a
    private static List<String> path(String location)
    {
        List<String> names = new ArrayList<>();
        for (String name : Splitter.on('/').omitEmptyStrings().split(location.replaceFirst("^[^/]*:", ""))) {
            if (name.equals("..") && !names.isEmpty()) {
                names.removeLast();
            }
            else if (!name.equals(".")) {
                names.add(name);
            }
        }
        return names;
    }
}
