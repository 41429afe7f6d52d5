package io.trino.plugin.icebergmv.refresh;

import com.google.inject.Module;
import io.trino.plugin.iceberg.catalog.TrinoCatalogFactory;
import io.trino.plugin.iceberg.encryption.DefaultEncryptionManagerFactory;
import io.trino.plugin.iceberg.encryption.EncryptionManagerFactory;
import io.trino.plugin.icebergmv.ExtraCatalogs;
import io.trino.plugin.icebergmv.catalog.BackgroundSession;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.spi.connector.SchemaTableName;
import io.trino.testing.QueryRunner;
import org.apache.iceberg.Table;
import org.apache.iceberg.encryption.UnitestKMS;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Map;
import java.util.Optional;

import static com.google.inject.multibindings.OptionalBinder.newOptionalBinder;
import static org.apache.iceberg.TableProperties.ENCRYPTION_TABLE_KEY;

final class TestEncryptedSources
{
    private static final String REFUSAL = ".secret is encrypted by Iceberg";

    @Test
    void testNoViewStoresTheRowsOfAnEncryptedTable()
    {
        QueryRunner server = new Lake().server();
        ExtraCatalogs catalogs = new ExtraCatalogs(server);
        UnitestKMS keys = new UnitestKMS();
        keys.initialize(Map.of());
        Module encryption = binder -> newOptionalBinder(binder, EncryptionManagerFactory.class)
                .setBinding()
                .toInstance(new DefaultEncryptionManagerFactory(Optional.of(keys)));
        String catalog = catalogs.add(encryption);
        String other = catalogs.add(encryption);
        Lake lake = new Lake(server, catalog).inOneTask();
        lake.run(
                "CREATE TABLE secret WITH (format_version = 3) AS SELECT 1 AS x",
                "CREATE VIEW logical AS TABLE secret",
                "CREATE MATERIALIZED VIEW unfilled AS TABLE secret");
        lake.createView("stored", "", "SELECT x FROM secret");
        lake.run("CREATE MATERIALIZED VIEW above AS TABLE stored", "INSERT INTO secret VALUES 2");

        BackgroundSession session = catalogs.service(catalog, BackgroundSession.class);
        Table secret = catalogs.service(catalog, TrinoCatalogFactory.class)
                .create(session.getIdentity())
                .loadTable(session, new SchemaTableName(lake.schema(), "secret"));
        long first = secret.currentSnapshot().parentId();
        long last = secret.currentSnapshot().snapshotId();
        secret.updateProperties().set(ENCRYPTION_TABLE_KEY, UnitestKMS.MASTER_KEY_NAME1).commit();
        lake.assertRows("TABLE secret", "1", "2");
        lake.assertFails("INSERT INTO secret VALUES 3").hasMessageContaining("Writing to encrypted Iceberg tables is not supported");

        for (String source : List.of(
                "secret",
                "logical",
                "unfilled",
                "stored",
                "secret FOR VERSION AS OF " + first,
                "\"secret$partitions\"",
                other + ".${schema}.secret",
                other + ".${schema}.logical",
                other + ".${schema}.\"secret$partitions\"",
                "TABLE(system.table_changes('${schema}', 'secret', %s, %s))".formatted(first, last))) {
            lake.assertFails("CREATE MATERIALIZED VIEW mv AS SELECT count(*) AS n FROM " + source).hasMessageContaining(REFUSAL);
        }
        for (String view : List.of("unfilled", "stored", "above")) {
            lake.assertFails("REFRESH MATERIALIZED VIEW " + view).hasMessageContaining(REFUSAL);
        }
        lake.assertRows(
                "SELECT reason_code FROM system.mv_refresh_history WHERE view_name = 'stored' AND state = 'FAILED'",
                "MATERIALIZED_VIEW_SOURCE_ENCRYPTED");
        lake.assertRows("SELECT count(*) FROM \"unfilled$files\"", "0");
    }
}
