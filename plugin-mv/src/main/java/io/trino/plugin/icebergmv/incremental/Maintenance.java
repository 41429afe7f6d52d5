package io.trino.plugin.icebergmv.incremental;

import io.trino.plugin.icebergmv.algebra.NotMaintainableException;
import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.incremental.state.StoredGroups;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;

/**
 * How one query's stored rows are kept up to date.
 */
public interface Maintenance
{
    static Outcome<Maintenance> of(Relation query, StateChoice state)
    {
        return NotMaintainableException.catching(() -> new CompiledMaintenance(query, state));
    }

    /**
     * The rules for the same query with other state.
     */
    Outcome<Maintenance> with(StateChoice state);

    /**
     * The rules for the query with other kinds of join, which gave the same rows at the last refresh. Stores that mean the same keep their signatures.
     */
    Outcome<Maintenance> withJoins(Relation variant, StateChoice state);

    /**
     * The names of the optional state that these rules keep, as {@link StateChoice#asRecorded} takes them.
     */
    Set<String> keptState();

    /**
     * Whether an operator inside the query has a store of its own.
     */
    boolean hasOperatorStores();

    /**
     * The most general technique that a refresh of this query uses.
     */
    Technique technique();

    /**
     * Present if a refresh goes back to the sources for each group or window partition that a change touches.
     */
    Optional<Reason> whyTouchedRowsAreRecomputed();

    /**
     * The position of the stored column that counts the rows which the query's top aggregate reads for each group.
     */
    OptionalInt groupRowsColumn();

    /**
     * Whether the view's groups are combined from stored groups of one side of its join.
     */
    boolean hasPartialGroups();

    /**
     * The types of the columns stored beside the declared ones.
     */
    List<Type> stateTypes();

    /**
     * Which stored column has, of a source's timestamp column, each group's latest value in the last second of its period.
     */
    OptionalInt lateTimesPosition(SchemaTableName table, String column);

    /**
     * Of the view's own rows, visible and hidden.
     */
    WriteColumns writeColumns();

    /**
     * For each store by name, a text that differs whenever rows stored under another cannot be merged into.
     */
    Map<String, String> signatures();

    /**
     * Whether any query made here can write to {@link Store#HIDDEN}.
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
     * All rows with their state, from the tables alone.
     *
     * @param tables gives the SQL that names each
     */
    Program recompute(Function<CatalogSchemaTableName, String> tables);

    /**
     * The same for each operator's store.
     */
    List<Program> recomputeStores(Function<CatalogSchemaTableName, String> tables);

    /**
     * Present if query rewrite can read the state of the view's groups.
     */
    Optional<StoredGroups> storedGroups();

    /**
     * The rows to add and to remove. A deleted row keeps its stored values.
     */
    Outcome<Update> update(Inputs inputs);

    /**
     * For each source whose rows reach only output rows with the same value in this output column, the source's column.
     */
    Map<CatalogSchemaTableName, String> sourcesPartitionedBy(int outputColumn);

    /**
     * @param program writes the view's own rows
     * @param restates whether it yields every row that the view will have, and no deletes
     * @param advice what makes this update more expensive than it need be
     */
    record Update(
            Program program,
            boolean restates,
            List<StoreUpdate> stores,
            Technique technique,
            Recomputed recomputed,
            Reads reads,
            Optional<String> advice) {}

    /**
     * The same for an operator's store.
     */
    record StoreUpdate(Program program, boolean restates) {}

    /**
     * @param scans how often an update reads each relation of its inputs
     * @param wholeTables the tables that no key narrows
     * @param wholeRows of those, and of such stores
     */
    record Reads(Map<String, Integer> scans, Set<CatalogSchemaTableName> wholeTables, long wholeRows) {}
}
