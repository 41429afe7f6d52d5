package io.trino.plugin.icebergmv.scan.accelerate;

import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.session.PropertyMetadata;

import static io.trino.spi.session.PropertyMetadata.booleanProperty;

/**
 * The switch for this package. With it off, Trino's own reader and pruning give the same rows.
 */
public final class Accelerators
{
    public static final PropertyMetadata<Boolean> ENABLED = booleanProperty(
            "scan_accelerators_enabled",
            "Speed up the scans of refreshes and of stored rows. Off, Trino's own reader gives the same rows",
            true,
            true);

    public static final PropertyMetadata<Boolean> ALWAYS_SUMMARIZE = booleanProperty(
            "always_summarize_keys",
            "Send the keys of a change to scans as a summary, however few they are",
            false,
            true);

    private Accelerators() {}

    public static boolean alwaysSummarizesKeys(ConnectorSession session)
    {
        return session.getProperty(ALWAYS_SUMMARIZE.getName(), Boolean.class);
    }

    public static boolean areEnabled(ConnectorSession session)
    {
        return session.getProperty(ENABLED.getName(), Boolean.class);
    }

    /**
     * A predicate that allows at least the same values, with no more than this many ranges for each column.
     */
    public static <T> TupleDomain<T> simplify(ConnectorSession session, TupleDomain<T> predicate, int maxRanges)
    {
        return areEnabled(session) ? KeyRanges.simplify(predicate, maxRanges) : predicate.simplify(maxRanges);
    }
}
