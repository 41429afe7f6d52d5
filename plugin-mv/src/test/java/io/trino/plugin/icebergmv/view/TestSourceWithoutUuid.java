package io.trino.plugin.icebergmv.view;

import io.trino.plugin.icebergmv.testing.GlueLake;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.ViewFiles;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import java.io.IOException;
import java.nio.file.Files;
import java.util.UUID;

import static org.assertj.core.api.Assertions.assertThat;

final class TestSourceWithoutUuid
{
    @RegisterExtension
    final GlueLake fixture = new GlueLake();
    private final Lake lake = fixture.lake();

    @Test
    void testTableOfFormatOne()
            throws IOException
    {
        lake.run("CREATE TABLE old WITH (format_version = 1) AS SELECT 1 AS n");
        TableMetadata table = lake.table("old").operations().current();
        String location = "%s/metadata/00009-%s.metadata.json".formatted(table.location(), UUID.randomUUID());
        Files.writeString(ViewFiles.path(lake, location), TableMetadataParser.toJson(table).replace("\"table-uuid\":\"%s\",".formatted(table.uuid()), ""));
        GlueLake.pointAt(lake, "old", location);
        assertThat(lake.table("old").operations().current().uuid()).isNull();

        lake.createView("SELECT n FROM old").assertFresh();
        lake.run("INSERT INTO old VALUES 2", "REFRESH MATERIALIZED VIEW mv");
        lake.assertRows("TABLE mv", "1", "2");
    }
}
