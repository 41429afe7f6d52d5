package io.trino.plugin.icebergmv.incremental;

import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.type.RowType;
import io.trino.spi.type.Type;

import java.time.ZonedDateTime;
import java.util.Optional;

import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * What a refresh query may read. Each table is given as SQL that can follow {@code FROM} and take an alias.
 */
public interface Inputs
{
    /**
     * The {@code bigint} column of a change: 1 for an added row and -1 for a removed one.
     */
    String SIGN = "$sign";

    /**
     * The column that locates a stored row, of {@link #ROW_ID_TYPE}. Its first two fields identify the row,
     * and its last can be NULL, so do not compare it whole.
     */
    String ROW_ID = "$row_id";
    Type ROW_ID_TYPE = RowType.anonymousRow(VARCHAR, BIGINT, INTEGER, VARCHAR, BIGINT);

    /**
     * The name of a stored column in SQL.
     */
    static String column(int position)
    {
        return "c" + position;
    }

    /**
     * The table as it is now.
     */
    String current(CatalogSchemaTableName table);

    /**
     * A table or a store that these inputs gave, with a {@link #SIGN} of 1, on which a dynamic filter can keep all of it unread. Empty for a change.
     */
    Optional<String> signed(String relation);

    /**
     * About how many rows the table has now.
     */
    long rows(CatalogSchemaTableName table);

    /**
     * How the table differs from the last refresh, or empty if it does not.
     */
    Optional<Change> change(CatalogSchemaTableName table);

    /**
     * The view's rows, hidden ones too, in the query's own types.
     */
    StoreScan stored();

    /**
     * Whether it is quicker to write all of the view's rows again than to delete some of them.
     */
    boolean storesFewRows();

    /**
     * Whether it is quicker to look some of the view's rows up than to group all of them.
     */
    boolean storesManyRows();

    /**
     * The rows of an operator's own store.
     */
    Holding stored(Store store);

    /**
     * Whether reading this many rows takes less time than the stages that would look some of them up.
     */
    boolean areQuickToRead(long rows);

    /**
     * False where only the view's new rows are wanted, and no store will be written.
     */
    boolean writesStores();

    /**
     * False to derive the change by the plain rules alone, which is slower and must give the same rows.
     */
    default boolean usesPasses()
    {
        return true;
    }

    /**
     * The most stages that Trino allows a query.
     */
    int maxStages();

    /**
     * Whether this one of the stored columns must come out right. A query that reads the view may need only some.
     */
    boolean needsColumn(int position);

    /**
     * The value that the clock had in the last refresh.
     */
    ZonedDateTime previousClock();

    /**
     * @param previous the table as the last refresh read it
     * @param signedRows the table's columns and {@link #SIGN}. A rewritten file gives its rows with both signs.
     * @param addedRows at least the number of added rows, and zero only if there is none; likewise {@code removedRows}
     * @param rewritesRows whether rows may have been written again, with the columns that the query reads unchanged
     */
    record Change(String previous, String signedRows, long addedRows, long removedRows, boolean rewritesRows) {}

    /**
     * @param isSmall as {@link #storesFewRows}
     */
    record Holding(StoreScan scan, long rows, boolean isSmall) {}
}
