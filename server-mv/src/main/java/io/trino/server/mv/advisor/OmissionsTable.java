package io.trino.server.mv.advisor;

import com.google.inject.Inject;
import io.trino.security.AccessControl;
import io.trino.server.mv.report.Viewer;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.predicate.TupleDomain;

import java.util.List;

import static io.trino.metadata.MetadataUtil.TableMetadataBuilder.tableMetadataBuilder;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * A row for each shape that no advised view serves.
 */
final class OmissionsTable
        extends AdviceTable
{
    private static final ConnectorTableMetadata TABLE = tableMetadataBuilder(new SchemaTableName("runtime", "mv_unadvised"))
            .column("shape_id", VARCHAR)
            .column("reason_code", VARCHAR)
            .column("reason", VARCHAR)
            .build();

    private final Advisor advisor;

    @Inject
    OmissionsTable(Advisor advisor, AccessControl accessControl, OwnQueries queries)
    {
        super(TABLE, accessControl, queries);
        this.advisor = advisor;
    }

    @Override
    protected List<List<?>> rows(Viewer viewer, TupleDomain<Integer> constraint)
    {
        return advisor.advise(AdviceRequest.forReader(viewer.session())).omissions().entrySet().stream()
                .<List<?>>map(entry -> List.of(entry.getKey(), entry.getValue().code().name(), entry.getValue().reason()))
                .toList();
    }
}
