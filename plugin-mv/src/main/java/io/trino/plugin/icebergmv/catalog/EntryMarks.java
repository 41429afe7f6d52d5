package io.trino.plugin.icebergmv.catalog;

import io.airlift.log.Logger;
import io.trino.plugin.icebergmv.view.StoredFormat;
import org.apache.iceberg.TableMetadata;

import java.util.Map;
import java.util.function.Function;

import static org.apache.iceberg.BaseMetastoreTableOperations.PREVIOUS_METADATA_LOCATION_PROP;

/**
 * Tells from the parameters of a catalog's entry that it is a view's, for when its metadata file cannot be read.
 */
public final class EntryMarks
{
    /**
     * Only a hint: a commit by Trino's own connector drops it in Glue, and earlier versions did not set it in a metastore.
     */
    public static final String VIEW_PARAMETER = "iceberg_mv";

    private static final Logger log = Logger.get(EntryMarks.class);

    private EntryMarks() {}

    /**
     * @param reader of a metadata file
     */
    public static boolean isView(Map<String, String> parameters, Function<String, TableMetadata> reader)
    {
        if (parameters.containsKey(VIEW_PARAMETER)) {
            return true;
        }
        String previous = parameters.get(PREVIOUS_METADATA_LOCATION_PROP);
        try {
            return previous != null && StoredFormat.isView(reader.apply(previous));
        }
        catch (RuntimeException e) {
            log.debug(e, "Cannot read %s", previous);
            return false;
        }
    }
}
