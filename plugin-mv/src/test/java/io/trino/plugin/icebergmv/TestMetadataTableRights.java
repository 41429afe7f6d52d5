package io.trino.plugin.icebergmv;

import io.trino.Session;
import io.trino.metadata.Metadata;
import io.trino.metadata.QualifiedObjectName;
import io.trino.metadata.TableHandle;
import io.trino.plugin.icebergmv.testing.GlueLake;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.spi.security.Identity;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import java.util.Optional;

import static io.trino.testing.TestingSession.testSessionBuilder;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * The users are those of access-rules.json.
 */
final class TestMetadataTableRights
{
    @RegisterExtension
    final GlueLake fixture = new GlueLake();
    private final Lake admin = fixture.lake();

    @Test
    void testEveryCallerNeedsTheRight()
    {
        admin.createView("totals", "", GlueLake.TOTALS);
        Lake masked = admin.as("sees_no_totals");
        assertThat(resolveOutsideAnalyzer("admin")).isPresent();
        assertThatThrownBy(() -> resolveOutsideAnalyzer("sees_no_totals")).hasMessageContaining("without the right to all of");
        masked.assertFails("DESCRIBE \"totals$files\"").hasMessageContaining("Access Denied");
        masked.assertRows("SHOW TABLES", "sales", "totals");

        Lake reader = admin.as("reader");
        assertThat(reader.query("DESCRIBE \"totals$files\"").getRowCount()).isPositive();
        reader.assertRows("SELECT count(*) > 0 FROM information_schema.columns WHERE table_schema = '${schema}' AND table_name = 'totals$files'", "true");

        // The definer's right holds while another user's query runs, and for that reference alone
        admin.run(
                "CREATE VIEW sizes AS SELECT (SELECT sum(record_count) " +
                        "FROM \"totals$files\") AS files, (SELECT max(added_rows_count) FROM \"totals$manifests\") AS manifests");
        masked.assertRows("TABLE sizes", "2, 2");
        masked.assertFails("SELECT * FROM sizes, \"totals$files\"").hasMessageContaining("Access Denied");
    }

    private Optional<TableHandle> resolveOutsideAnalyzer(String user)
    {
        Session session = testSessionBuilder(admin.server().getSessionPropertyManager()).setIdentity(Identity.ofUser(user)).build();
        Metadata metadata = admin.server().getPlannerContext().getMetadata();
        return admin.server().inTransaction(session, open -> metadata.getTableHandle(open, new QualifiedObjectName("lake", admin.schema(), "totals$files")));
    }
}
