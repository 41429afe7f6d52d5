package io.trino.server.mv.safety;

import io.trino.server.mv.shape.BaseScan;
import io.trino.sql.planner.Symbol;

import java.util.Map;

/**
 * What a table's metadata says of its values.
 */
public interface ColumnBounds
{
    /**
     * The greatest absolute value of each of these columns, if every file of the table records its bounds.
     *
     * @param columns the name of the column that each symbol holds
     */
    Map<Symbol, Double> magnitudes(BaseScan scan, Map<Symbol, String> columns);
}
