package io.trino.server.mv.automatic;

import com.google.inject.Inject;
import io.trino.Session;
import io.trino.metadata.QualifiedObjectName;
import io.trino.security.AccessControl;
import io.trino.server.mv.automatic.Journal.Entry;
import io.trino.server.mv.report.ReportTable;
import io.trino.server.mv.report.Viewer;
import io.trino.spi.connector.CatalogSchemaName;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.security.AccessDeniedException;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;

import static io.trino.metadata.MetadataUtil.TableMetadataBuilder.tableMetadataBuilder;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DateTimeEncoding.packDateTimeWithZone;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static io.trino.spi.type.TimestampWithTimeZoneType.TIMESTAMP_TZ_MILLIS;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * What automatic mode has done, and why. A row has a view's query, so it is for those who could ask for that with SHOW CREATE.
 */
public final class ActionsTable
        extends ReportTable
{
    private static final ConnectorTableMetadata TABLE = tableMetadataBuilder(new SchemaTableName("runtime", "mv_automatic_actions"))
            .column("time", TIMESTAMP_TZ_MILLIS)
            .column("catalog_name", VARCHAR)
            .column("schema_name", VARCHAR)
            .column("view_name", VARCHAR)
            .column("action", VARCHAR)
            .column("reason_code", VARCHAR)
            .column("reason", VARCHAR)
            .column("size_bytes", BIGINT)
            .column("view_query", VARCHAR)
            .build();

    private final Journal journal;
    private final AccessControl accessControl;
    private final Optional<String> owner;

    @Inject
    public ActionsTable(Journal journal, AccessControl accessControl, AutomaticConfig config)
    {
        super(TABLE, accessControl);
        this.journal = journal;
        this.accessControl = accessControl;
        this.owner = config.getOwner();
    }

    @Override
    protected List<List<?>> rows(Viewer viewer, TupleDomain<Integer> constraint)
    {
        return journal.entries().stream()
                .filter(entry -> isVisible(viewer.session(), entry))
                .<List<?>>map(entry -> Arrays.asList(
                        packDateTimeWithZone(entry.time().toEpochMilli(), UTC_KEY),
                        entry.catalog().orElse(null),
                        entry.schema(),
                        entry.view().orElse(null),
                        entry.action().name(),
                        entry.code(),
                        entry.reason(),
                        entry.bytes().isPresent() ? entry.bytes().getAsLong() : null,
                        entry.query().orElse(null)))
                .toList();
    }

    private boolean isVisible(Session session, Entry entry)
    {
        if (owner.equals(Optional.of(session.getUser()))) {
            return true;
        }
        String catalog = entry.catalog().orElse("system");
        try {
            entry.view().ifPresentOrElse(
                    view -> accessControl.checkCanShowCreateTable(session.toSecurityContext(), new QualifiedObjectName(catalog, entry.schema(), view)),
                    () -> accessControl.checkCanShowCreateSchema(session.toSecurityContext(), new CatalogSchemaName(catalog, entry.schema())));
            return true;
        }
        catch (AccessDeniedException _) {
            return false;
        }
    }
}
