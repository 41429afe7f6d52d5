package io.trino.plugin.icebergmv.incremental;

import io.trino.plugin.icebergmv.algebra.NotMaintainableException;
import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * How one query's stored rows are kept up to date.
 * <p>
 * Each query made here yields the view's columns and then the state columns as {@code c0}, {@code c1}, ...,
 * then {@code action}, a {@link RowAction}, and {@code row_id}, the {@link Inputs#ROW_ID} of a row to delete.
 */
public interface Maintenance
{
    static Outcome<Maintenance> of(Relation query)
    {
        return NotMaintainableException.catching(() -> new CompiledMaintenance(query));
    }

    /**
     * The most general technique that a refresh of this query uses.
     */
    Technique technique();

    /**
     * Present if that is {@link Technique#GENERIC_AGGREGATE}.
     */
    Optional<Reason> whyGroupsAreRecomputed();

    /**
     * Whether the state holds a sum and a count behind each average.
     */
    boolean mergesGroups();

    /**
     * The types of the columns stored beside the declared ones.
     */
    List<Type> stateTypes();

    /**
     * Differs whenever rows stored under another value cannot be merged into.
     */
    String stateSignature();

    /**
     * Whether any query made here can yield {@link RowAction#INSERT_HIDDEN}.
     */
    boolean hidesRows();

    /**
     * Whether the rows move with the clock, so that they can change while no source does.
     */
    boolean followsClock();

    /**
     * The tables that the queries made here read, with the columns that they name.
     */
    Map<CatalogSchemaTableName, Set<String>> scannedColumns();

    /**
     * All rows with their state, from {@link Inputs#current} alone.
     */
    String recompute(Inputs inputs);

    /**
     * The rows to add and to remove. A deleted row keeps its stored values.
     */
    Outcome<Update> update(Inputs inputs);

    /**
     * For each source whose rows reach only output rows with the same value in this output column, the source's column.
     */
    Map<CatalogSchemaTableName, String> sourcesPartitionedBy(int outputColumn);

    /**
     * @param restates whether the query yields every row that the view will have, and no deletes
     * @param scans how often the query reads each relation of its inputs, for estimating its cost
     * @param advice what makes this update dearer than it need be
     */
    record Update(String sql, boolean restates, Technique technique, Recomputed recomputed, Map<String, Integer> scans, Optional<String> advice) {}
}
