package io.trino.plugin.icebergmv.sandbox.awscheck;

import io.trino.plugin.icebergmv.sandbox.SandboxException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.glue.GlueClient;
import software.amazon.awssdk.services.glue.model.ConcurrentModificationException;
import software.amazon.awssdk.services.glue.model.Table;
import software.amazon.awssdk.services.glue.model.TableInput;

import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Assumption.FIRST_VERSION;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Assumption.LISTING;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Assumption.SKIP_ARCHIVE;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Assumption.STALE_VERSION;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Assumption.WHOLE_UPDATE;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Verdict.doesNotHold;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Verdict.expect;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Verdict.holds;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Verdict.holdsIf;
import static java.util.Locale.ENGLISH;

/**
 * The behaviour of Glue that commits rest on, tried on an entry with no files.
 */
final class GlueChecks
{
    private final GlueClient glue;
    private final Scratch scratch;
    private final String name;

    GlueChecks(GlueClient glue, Scratch scratch)
    {
        this.glue = glue;
        this.scratch = scratch;
        this.name = scratch.name("entry");
    }

    void run(Verdicts verdicts)
    {
        try {
            scratch.createEntry(input(Map.of("first", "1")).name(name.toUpperCase(ENGLISH)).build());
        }
        catch (SdkException e) {
            throw new SandboxException("Cannot create a table in database %s: %s".formatted(scratch.database(), e.getMessage()), e);
        }
        verdicts.check(LISTING, this::listing);
        verdicts.check(WHOLE_UPDATE, this::wholeUpdate);
        verdicts.check(STALE_VERSION, this::staleVersion);
        verdicts.check(SKIP_ARCHIVE, this::skipArchive);
        verdicts.check(FIRST_VERSION, this::firstVersion);
    }

    private Verdict listing()
    {
        Map<String, Map<String, String>> listed = glue.getTablesPaginator(request -> request.databaseName(scratch.database()).expression(name)).stream()
                .flatMap(page -> page.tableList().stream())
                .collect(toImmutableMap(Table::name, Table::parameters));
        return holdsIf(listed.getOrDefault(name, Map.of()).containsKey("first"), "it listed " + listed);
    }

    private Verdict wholeUpdate()
    {
        update(version(), "second");
        Set<String> parameters = scratch.existingEntry(name).parameters().keySet();
        return holdsIf(
                parameters.contains("second") && !parameters.contains("first"),
                "after an update that named only 'second', the parameters are " + parameters);
    }

    private Verdict staleVersion()
    {
        String stale = version();
        update(stale, "winner");
        try {
            update(stale, "loser");
            return doesNotHold("a second update of version %s was accepted, so one commit can overwrite another".formatted(stale));
        }
        catch (ConcurrentModificationException _) {
            expect("The first update is kept", scratch.existingEntry(name).parameters().containsKey("winner"), true);
            return holds("a second update of version %s failed with ConcurrentModificationException".formatted(stale));
        }
    }

    private Verdict skipArchive()
    {
        long before = keptVersions();
        for (int update = 0; update < 3; update++) {
            update(version(), "update" + update);
        }
        long added = keptVersions() - before;
        return holdsIf(added == 0, "3 updates added %s to the versions kept".formatted(added));
    }

    private Verdict firstVersion()
    {
        scratch.write(() -> glue.deleteTable(request -> request.databaseName(scratch.database()).name(name)));
        scratch.createEntry(input(Map.of()).build());
        String version = version();
        return holdsIf(Set.of("0", "1", "2").contains(version), "created again, the entry has version " + version);
    }

    private long keptVersions()
    {
        return glue.getTableVersionsPaginator(request -> request.databaseName(scratch.database()).tableName(name)).stream()
                .mapToLong(page -> page.tableVersions().size())
                .sum();
    }

    private String version()
    {
        return Optional.ofNullable(scratch.existingEntry(name).versionId()).orElseThrow(() -> new SandboxException("The entry has no VersionId"));
    }

    private void update(String version, String parameter)
    {
        TableInput input = input(Map.of(parameter, "1")).build();
        scratch.write(() -> glue.updateTable(request -> request.databaseName(scratch.database()).tableInput(input).versionId(version).skipArchive(true)));
    }

    private TableInput.Builder input(Map<String, String> parameters)
    {
        return TableInput.builder()
                .name(name)
                .tableType("EXTERNAL_TABLE")
                .storageDescriptor(storage -> storage.location(scratch.location("entry")))
                .parameters(parameters);
    }
}
