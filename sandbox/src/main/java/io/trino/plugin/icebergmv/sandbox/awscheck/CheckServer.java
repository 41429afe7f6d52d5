package io.trino.plugin.icebergmv.sandbox.awscheck;

import com.google.common.base.Joiner;
import io.trino.plugin.icebergmv.sandbox.Build;
import io.trino.plugin.icebergmv.sandbox.SandboxServer;
import io.trino.plugin.icebergmv.sandbox.ServerSettings;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

import static com.google.common.io.MoreFiles.deleteRecursively;
import static com.google.common.io.RecursiveDeleteOption.ALLOW_INSECURE;

/**
 * A local Trino server on the user's account. Its catalogs {@code lake} and {@code rival} stand for two clusters on one Glue.
 */
final class CheckServer
{
    private CheckServer() {}

    static SandboxServer start(Build build, Options options, Account account, Scratch scratch)
            throws IOException, InterruptedException
    {
        Path data = options.data.orElse(build.checkout().resolve(".sandbox", "aws-check"));
        Path overlay = Files.createTempDirectory("aws-check");
        try {
            // The account's own views must be neither refreshed nor read, so nothing is scheduled, and the one schema that is polled does not exist
            String catalog = """
                    connector.name=iceberg_mv
                    mv.scheduler.enabled=false
                    mv.poll-schemas=%s
                    %s
                    """.formatted(scratch.id(), Joiner.on('\n').withKeyValueSeparator('=').join(account.catalogProperties()));
            Path catalogs = Files.createDirectory(overlay.resolve("catalog"));
            Files.writeString(catalogs.resolve("lake.properties"), catalog);
            Files.writeString(catalogs.resolve("rival.properties"), catalog + "mv.catalog-aliases=lake\n");

            ServerSettings settings = new ServerSettings(options.port, data, List.of(overlay), true);
            System.out.println("Starting Trino. Its log is " + settings.logFile());
            SandboxServer server = SandboxServer.start(build, settings, account.credentialVariables());
            scratch.stopFirst(server);
            return server;
        }
        finally {
            deleteRecursively(overlay, ALLOW_INSECURE);
        }
    }
}
