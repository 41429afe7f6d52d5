package io.trino.plugin.icebergmv.foreign;

import com.google.common.collect.Lists;
import com.google.inject.Inject;
import io.trino.metastore.TableInfo;
import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.iceberg.catalog.TrinoCatalog;
import io.trino.plugin.iceberg.catalog.hms.TrinoHiveCatalog;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.catalog.ViewSurvey;
import io.trino.plugin.icebergmv.catalog.glue.ForeignEntries;
import io.trino.plugin.icebergmv.security.VersionedReads;
import io.trino.spi.connector.ConnectorMetadata;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.security.ConnectorIdentity;
import io.trino.spi.type.TypeManager;

import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

import static com.google.common.base.Suppliers.memoize;
import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.metastore.TableInfo.ExtendedRelationType.TRINO_MATERIALIZED_VIEW;

/**
 * Finds the materialized views that this connector did not make.
 *
 * @param tasks present on Glue
 */
public record ForeignViews(TableMetadataFactory metadataFactory, Optional<AwsRefreshTasks> tasks, ForeignEntries foreignEntries, TypeManager typeManager)
{
    @Inject
    public ForeignViews {}

    /**
     * What must answer before the rest of the connector's metadata.
     */
    public List<ConnectorMetadata> metadataAround(ConnectorMetadata others, ViewCatalog catalog, VersionedReads versionedReads)
    {
        return tasks.<ConnectorMetadata>map(glue -> new AwsViewMetadata(others, catalog, versionedReads, glue, foreignEntries, typeManager)).stream().toList();
    }

    /**
     * @param names all of the schema's if empty
     */
    public List<ForeignView> find(ConnectorSession session, ViewSurvey survey, String schema, Optional<List<String>> names)
    {
        ViewCatalog catalog = survey.catalog();
        Supplier<IcebergMetadata> tables = memoize(() -> metadataFactory.create(session.getIdentity(), catalog.trinoCatalog()));
        return candidates(session, survey, schema, names).stream()
                .filter(name -> mayExist(session, survey, name))
                .<ForeignView>map(name -> foreignEntries.awsView(name)
                        .<ForeignView>map(entry -> new AwsView(session, catalog, foreignEntries, survey, name, entry))
                        .orElseGet(() -> new TrinoView(session, catalog, tables.get(), name)))
                .collect(toImmutableList());
    }

    // The survey has looked at these names already, so Glue need not be asked again
    private List<SchemaTableName> candidates(ConnectorSession session, ViewSurvey survey, String schema, Optional<List<String>> names)
    {
        TrinoCatalog catalog = survey.catalog().trinoCatalog();
        if (!(catalog instanceof TrinoHiveCatalog)) {
            return foreignEntries.names(Optional.of(schema)).stream()
                    .filter(name -> names.map(wanted -> wanted.contains(name.getTableName())).orElse(true))
                    .toList();
        }
        if (names.isPresent()) {
            return Lists.transform(names.get(), name -> new SchemaTableName(schema, name));
        }
        return catalog.listTables(session, Optional.of(schema)).stream()
                .filter(table -> table.extendedRelationType() == TRINO_MATERIALIZED_VIEW)
                .map(TableInfo::tableName)
                .toList();
    }

    private boolean mayExist(ConnectorSession session, ViewSurvey survey, SchemaTableName name)
    {
        ViewCatalog catalog = survey.catalog();
        try {
            return foreignEntries.awsView(name).isPresent()
                    ? survey.table(name).isPresent()
                    : catalog.trinoCatalog().getMaterializedView(session, name).isPresent();
        }
        catch (RuntimeException _) {
            // It is reported with its error
            return true;
        }
    }

    public interface TableMetadataFactory
    {
        IcebergMetadata create(ConnectorIdentity identity, TrinoCatalog catalog);
    }
}
