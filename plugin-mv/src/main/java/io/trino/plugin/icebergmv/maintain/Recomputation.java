package io.trino.plugin.icebergmv.maintain;

import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.NamedProject;
import io.trino.plugin.icebergmv.algebra.Read;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.incremental.Program;
import io.trino.plugin.icebergmv.incremental.WriteColumns;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.spi.connector.CatalogSchemaTableName;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static java.util.Objects.requireNonNull;

/**
 * The programs that compute all of a view's rows from its sources.
 */
public final class Recomputation
{
    private Recomputation() {}

    /**
     * Names each source at the snapshot that was inspected.
     */
    public static Function<CatalogSchemaTableName, String> sources(InspectedView inspected, PinnedScans scans)
    {
        Map<CatalogSchemaTableName, SourceState> sources = Maps.uniqueIndex(inspected.query().sources(), SourceState::qualifiedName);
        return table -> scans.snapshot(
                inspected.session(),
                table.getSchemaTableName(),
                requireNonNull(sources.get(table)).snapshotId(),
                PinnedScans.Extent.WHOLE);
    }

    /**
     * The user's own query, fitted to the declared columns.
     */
    public static Program ofQuery(InspectedView inspected, WriteColumns columns)
    {
        List<Column> results = inspected.query().columnTypes().stream().map(Column::new).toList();
        Relation rows = Read.ofQuery(inspected.query().analyzed().qualifiedSql(), results);
        if (OutputColumns.areDeclared(inspected)) {
            return new Program(columns, columns.insert(rows, results, TRUE));
        }

        Map<Column, String> names = new LinkedHashMap<>();
        results.forEach(result -> names.put(result, "q" + names.size()));
        Map<Column, Scalar> fitted = new LinkedHashMap<>();
        Streams.forEachPair(
                columns.types().stream(),
                OutputColumns.values(inspected, "refresh").stream(),
                (type, sql) -> fitted.put(new Column(type), NamedProject.text(type, sql)));
        return new Program(columns, columns.insert(new NamedProject(rows, names, fitted), List.copyOf(fitted.keySet()), TRUE));
    }
}
