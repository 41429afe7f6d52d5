package io.trino.plugin.icebergmv.sandbox.benchmark;

import io.trino.plugin.icebergmv.sandbox.SqlClient;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.logging.Level;
import java.util.logging.Logger;

import static java.util.UUID.randomUUID;

/**
 * Gives a table a snapshot for each file that a few statements add, as a streaming writer would, in far less time than a statement for each.
 * Iceberg writes every snapshot's manifests, and the catalog hears only of the last.
 */
final class SmallCommits
        extends StaticTableOperations
{
    // Iceberg logs every commit. The field keeps the logger, and so its level, from the garbage collector
    private static final Logger ICEBERG_LOG = Logger.getLogger("org.apache.iceberg");

    private TableMetadata current;

    private SmallCommits(TableMetadata start, FileIO io)
    {
        super(start, io);
        current = start;
    }

    static void replay(Sources sources, String table, Runnable inserts)
    {
        ICEBERG_LOG.setLevel(Level.WARNING);
        SqlClient client = sources.client();
        FileIO io = new WarehouseIo(sources.site().server().warehouse().toFile());
        TableMetadata before = TableMetadataParser.read(io, metadataFile(client, table));
        inserts.run();
        String afterInserts = metadataFile(client, table);

        SmallCommits commits = new SmallCommits(before, io);
        Table replayed = new BaseTable(commits, table);
        try (CloseableIterable<FileScanTask> added = new BaseTable(new StaticTableOperations(afterInserts, io), table).newIncrementalAppendScan()
                .fromSnapshotExclusive(before.currentSnapshot().snapshotId())
                .includeColumnStats()
                .planFiles()) {
            added.forEach(task -> replayed.newAppend().appendFile(task.file()).commit());
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }

        String version = afterInserts.substring(afterInserts.lastIndexOf('/') + 1).replaceFirst("-.*", "");
        String fileName = "%s-%s.metadata.json".formatted(version, randomUUID());
        TableMetadataParser.write(commits.current(), io.newOutputFile(commits.metadataFileLocation(fileName)));
        String schema = sources.dataset().schema();
        client.run("CALL system.unregister_table('%s', '%s')".formatted(schema, table));
        client.run("CALL system.register_table('%s', '%s', '%s', '%s')".formatted(schema, table, before.location(), fileName));
    }

    @Override
    public TableMetadata current()
    {
        return current;
    }

    @Override
    public void commit(TableMetadata base, TableMetadata metadata)
    {
        current = TableMetadata.buildFrom(metadata).discardChanges().build();
    }

    @Override
    public String metadataFileLocation(String fileName)
    {
        return current.location() + "/metadata/" + fileName;
    }

    private static String metadataFile(SqlClient client, String table)
    {
        return client.run("SELECT max_by(file, timestamp) FROM \"%s$metadata_log_entries\"".formatted(table)).onlyValue();
    }
}
