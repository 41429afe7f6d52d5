package io.trino.plugin.icebergmv.sandbox.awscheck;

import com.google.common.util.concurrent.Futures;
import io.trino.plugin.icebergmv.sandbox.QueryResult;
import io.trino.plugin.icebergmv.sandbox.SandboxException;
import io.trino.plugin.icebergmv.sandbox.SandboxServer;
import io.trino.plugin.icebergmv.sandbox.SqlClient;
import software.amazon.awssdk.services.glue.model.Column;
import software.amazon.awssdk.services.glue.model.Table;
import software.amazon.awssdk.services.glue.model.TableInput;
import software.amazon.awssdk.services.s3.model.ServerSideEncryption;

import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.stream.Stream;

import static com.google.common.base.Strings.nullToEmpty;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Assumption.CONFLICT;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Assumption.DROP;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Assumption.ENCRYPTION;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Assumption.ENTRY;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Assumption.FILL;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Assumption.INCREMENTAL;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Assumption.LINK;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Assumption.RENAME;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Assumption.REWRITE;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Assumption.VENDING;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Verdict.blocked;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Verdict.doesNotHold;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Verdict.expect;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Verdict.holds;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Verdict.holdsIf;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Verdict.skipped;
import static java.util.Locale.ENGLISH;
import static java.util.concurrent.Executors.newVirtualThreadPerTaskExecutor;

/**
 * The life of one view, from its creation to its drop.
 */
final class ViewChecks
{
    private static final int MAX_RACES = 5;
    // Trino's error code. Its SPI is not on this class path
    private static final int TRANSACTION_CONFLICT = 17;
    private static final String DIRECTORY = "totals";

    private final SandboxServer server;
    private final SqlClient sql;
    private final Scratch scratch;
    private final Sales sales;
    private final Options options;
    private String view = "";

    ViewChecks(SandboxServer server, SqlClient sql, Scratch scratch, Sales sales, Options options)
    {
        this.server = server;
        this.sql = sql;
        this.scratch = scratch;
        this.sales = sales;
        this.options = options;
    }

    /**
     * @return whether there is a view to go on with
     */
    boolean create(Verdicts verdicts)
    {
        return verdicts.check(FILL, () -> {
            sales.create();
            view = sales.createView(DIRECTORY, 2, sales.query());
            sales.expectFreshAndRight(view);
            return holds("it is fresh, and has the rows of its query");
        });
    }

    String view()
    {
        return view;
    }

    void use(Verdicts verdicts)
    {
        verdicts.check(INCREMENTAL, this::incremental);
        verdicts.check(REWRITE, this::rewrite);
        verdicts.check(CONFLICT, this::conflict);
        verdicts.check(ENTRY, this::entry);
        verdicts.check(ENCRYPTION, this::encryption);
        verdicts.check(VENDING, this::vending);
    }

    void dispose(Verdicts verdicts)
    {
        verdicts.check(LINK, this::link);
        verdicts.check(RENAME, this::rename);
        verdicts.check(DROP, this::drop);
    }

    private Verdict incremental()
    {
        sales.insert();
        sql.run("UPDATE %s SET amount = 1 WHERE id = 2".formatted(sales.table()));
        sql.run("DELETE FROM %s WHERE shop = 'shop3'".formatted(sales.table()));
        String technique = sales.refresh(view);
        sales.expectFreshAndRight(view);
        return holdsIf(technique.equals("GROUP_AGGREGATE"), "the rows are right, by technique " + technique);
    }

    private Verdict rewrite()
    {
        QueryResult result = sql.run(sales.query());
        sales.expectRight("The rewritten query's rows", result);
        expect("The views used", sql.viewsUsed(result), List.of(view));
        return holds("the rows are those with rewrite off");
    }

    private Verdict conflict()
    {
        for (int race = 1; race <= MAX_RACES; race++) {
            sales.insert();
            List<Optional<SandboxException>> outcomes;
            try (ExecutorService executor = newVirtualThreadPerTaskExecutor()) {
                outcomes = Stream.of("lake", "rival")
                        .map(catalog -> executor.submit(() -> refreshThrough(catalog)))
                        .toList().stream()
                        .map(Futures::getUnchecked)
                        .toList();
            }
            List<SandboxException> failures = outcomes.stream().flatMap(Optional::stream).toList();
            for (SandboxException failure : failures) {
                if (!(failure.getCause() instanceof SQLException error && error.getErrorCode() == TRANSACTION_CONFLICT)) {
                    throw failure;
                }
            }
            sales.expectFreshAndRight(view);
            if (!failures.isEmpty()) {
                String recorded =
                        "SELECT count(*) FROM system.mv_refresh_history WHERE schema_name = '%s' AND view_name = '%s' AND reason_code = 'TRANSACTION_CONFLICT'";
                expect("Conflicts in the history", sql.run(recorded.formatted(scratch.database(), view)).onlyNumber(), 1L);
                return holds("the change was applied once");
            }
        }
        return blocked("in %s tries the two never overlapped".formatted(MAX_RACES));
    }

    private Optional<SandboxException> refreshThrough(String catalog)
    {
        try (SqlClient client = server.connect()) {
            client.run("SET SESSION %s.refresh_policy = 'INCREMENTAL'".formatted(catalog));
            client.run("REFRESH MATERIALIZED VIEW %s.\"%s\".%s".formatted(catalog, scratch.database(), view));
            return Optional.empty();
        }
        catch (SandboxException e) {
            return Optional.of(e);
        }
    }

    private Verdict entry()
    {
        sql.run("COMMENT ON COLUMN %s.total IS '%s'".formatted(view, "Two lines,\nin €. ".repeat(30)));
        Table entry = scratch.existingEntry(view);
        expect("The table type", String.valueOf(entry.tableType()), "EXTERNAL_TABLE");
        expect("Parameter table_type", entry.parameters().getOrDefault("table_type", "").toUpperCase(ENGLISH), "ICEBERG");
        List<Column> columns = entry.storageDescriptor() == null ? List.of() : entry.storageDescriptor().columns();
        expect("The columns", columns.stream().map(Column::name).toList(), List.of("shop", "total", "price"));
        return holds("Glue took a comment that was shortened to 255 bytes");
    }

    private Verdict encryption()
    {
        if (options.kmsKey.isEmpty()) {
            return skipped("name a key with --kms-key");
        }
        List<String> files = scratch.files(DIRECTORY + "/");
        long encrypted = files.stream().filter(key -> scratch.describeFile(key).serverSideEncryption() == ServerSideEncryption.AWS_KMS).count();
        return holdsIf(encrypted == files.size() && encrypted > 0, "%s of the view's %s files are".formatted(encrypted, files.size()));
    }

    // The connector uses nothing but vended credentials for an entry that is registered
    private Verdict vending()
    {
        if (!options.lakeFormation) {
            return skipped("it takes --lake-formation");
        }
        if (!Boolean.TRUE.equals(scratch.existingEntry(view).isRegisteredWithLakeFormation())) {
            return blocked("Glue does not show the view as registered with Lake Formation");
        }
        sales.insert();
        sales.refresh(view);
        sales.expectFreshAndRight(view);
        return holds("the view is registered, and was refreshed and read");
    }

    private Verdict link()
    {
        sales.refresh(view);
        String link = scratch.name("link");
        scratch.createEntry(TableInput.builder()
                .name(link)
                .targetTable(target -> target.catalogId(scratch.catalogId()).databaseName(scratch.database()).name(view))
                .build());
        sales.expectRight("The rows through the link", sql.run("TABLE " + link));
        try {
            sql.run("REFRESH MATERIALIZED VIEW " + link);
            return doesNotHold("a refresh through the link was accepted");
        }
        catch (SandboxException e) {
            if (!nullToEmpty(e.getMessage()).contains("resource link")) {
                throw e;
            }
        }
        List<String> files = scratch.files(DIRECTORY + "/");
        sql.run("DROP MATERIALIZED VIEW " + link);
        expect("The link exists after its drop", scratch.entry(link).isPresent(), false);
        expect("The view's files after the drop of the link", scratch.files(DIRECTORY + "/").size(), files.size());
        sales.expectFreshAndRight(view);
        return holds("the link is gone, and the view has all its files");
    }

    private Verdict rename()
    {
        String before = view;
        String after = scratch.name("renamed");
        sql.run("ALTER MATERIALIZED VIEW %s RENAME TO %s".formatted(before, after));
        view = after;
        expect("The old entry exists", scratch.entry(before).isPresent(), false);
        sales.refresh(view);
        sales.expectFreshAndRight(view);
        return holds("the view is fresh under its new name alone");
    }

    private Verdict drop()
    {
        sql.run("DROP MATERIALIZED VIEW " + view);
        expect("The entry exists", scratch.entry(view).isPresent(), false);
        expect("Files left", scratch.files(DIRECTORY + "/").size(), 0);
        return holds("both are gone");
    }
}
