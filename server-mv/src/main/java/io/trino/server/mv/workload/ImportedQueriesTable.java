package io.trino.server.mv.workload;

import com.google.inject.Inject;
import io.trino.security.AccessControl;
import io.trino.server.mv.report.ReportTable;
import io.trino.server.mv.report.Viewer;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.ArrayType;

import java.util.Arrays;
import java.util.List;

import static io.trino.metadata.MetadataUtil.TableMetadataBuilder.tableMetadataBuilder;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * What became of each text that the user last handed in.
 */
public final class ImportedQueriesTable
        extends ReportTable
{
    private static final ConnectorTableMetadata TABLE = tableMetadataBuilder(new SchemaTableName("runtime", "mv_imported_queries"))
            .column("position", BIGINT)
            .column("outcome", VARCHAR)
            .column("reason", VARCHAR)
            .column("shape_ids", new ArrayType(VARCHAR))
            .build();

    private final ImportedQueries imported;

    @Inject
    public ImportedQueriesTable(ImportedQueries imported, AccessControl accessControl)
    {
        super(TABLE, accessControl);
        this.imported = imported;
    }

    @Override
    protected List<List<?>> rows(Viewer viewer, TupleDomain<Integer> constraint)
    {
        return imported.of(viewer.session().getUser()).outcomes().stream()
                .<List<?>>map(outcome -> Arrays.asList(
                        (long) outcome.position(),
                        outcome.reason().isPresent() ? "SKIPPED" : "IMPORTED",
                        outcome.reason().orElse(null),
                        textArray(outcome.shapes())))
                .toList();
    }
}
