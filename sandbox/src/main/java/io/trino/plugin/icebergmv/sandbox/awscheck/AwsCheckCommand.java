package io.trino.plugin.icebergmv.sandbox.awscheck;

import io.trino.plugin.icebergmv.sandbox.Build;
import io.trino.plugin.icebergmv.sandbox.Commands;
import io.trino.plugin.icebergmv.sandbox.SandboxServer;
import io.trino.plugin.icebergmv.sandbox.SqlClient;
import io.trino.plugin.icebergmv.sandbox.awscheck.Options.Part;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

import java.io.IOException;
import java.util.concurrent.Callable;

import static io.trino.plugin.icebergmv.sandbox.awscheck.Assumption.ATHENA_TYPES;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Assumption.AWS_SNAPSHOTS;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Assumption.INCREMENTAL;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Assumption.STALE_VERSION;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Verdict.blocked;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Verdict.skipped;
import static java.util.Objects.requireNonNull;

@Command(
        name = "bin/aws-check",
        description = {
                "Checks on your own AWS account what iceberg_mv could only assume, and prints a verdict for each assumption.",
                "",
                "It starts a local Trino server, makes a few small tables and views named aws_check_*, and reads some through Athena. "
                        + "It deletes what it made, also after a failure or Ctrl-C, and changes nothing else. "
                        + "Credentials come from the AWS SDK's default chain. AWS bills the requests and four small Athena queries.",
                ""},
        exitCodeListHeading = "%nExit status:%n",
        exitCodeList = {
                "0:All that was tried holds",
                "1:An assumption does not hold, the check could not start, or it left something behind",
                "2:A wrong option",
                "3:Something, such as a missing right, kept a check from running"},
        sortOptions = false,
        usageHelpWidth = 120)
public final class AwsCheckCommand
        implements Callable<Integer>
{
    private final Build build = Build.current();

    @Mixin
    private final Options options = new Options();

    @Spec
    private @Nullable CommandSpec spec;

    public static void main(String[] arguments)
    {
        System.exit(Commands.execute(new AwsCheckCommand(), arguments));
    }

    @Override
    public Integer call()
            throws IOException, InterruptedException
    {
        options.validate(requireNonNull(spec).commandLine());
        try (Account account = new Account(options)) {
            Scratch scratch = new Scratch(account, options);
            Runtime.getRuntime().addShutdownHook(new Thread(() -> scratch.cleanUp(System.out)));
            System.out.printf("Working in %s.%s_* and %s%n", scratch.database(), scratch.id(), scratch.location(""));
            int status;
            boolean isClean;
            try {
                status = check(account, scratch);
            }
            finally {
                isClean = scratch.cleanUp(System.out);
            }
            return isClean ? status : 1;
        }
    }

    private int check(Account account, Scratch scratch)
            throws IOException, InterruptedException
    {
        Verdicts verdicts = new Verdicts(System.out, scratch::isClosed);
        if (options.runs(Part.GLUE)) {
            new GlueChecks(account.glue(), scratch).run(verdicts);
        }
        if (options.runs(Part.VIEWS)) {
            SandboxServer server = CheckServer.start(build, options, account, scratch);
            try (SqlClient sql = server.connect()) {
                checkViews(verdicts, account, scratch, server, sql);
            }
        }
        verdicts.settle(STALE_VERSION, ATHENA_TYPES, skipped("left out by --skip"));
        return verdicts.finish();
    }

    private void checkViews(Verdicts verdicts, Account account, Scratch scratch, SandboxServer server, SqlClient sql)
    {
        Sales sales = new Sales(sql, scratch);
        ViewChecks views = new ViewChecks(server, sql, scratch, sales, options);
        if (!views.create(verdicts)) {
            verdicts.settle(INCREMENTAL, ATHENA_TYPES, blocked("there is no view to try it on"));
            return;
        }
        views.use(verdicts);
        if (options.runs(Part.ATHENA)) {
            new AthenaChecks(new Athena(account.athena(), scratch, options.workgroup), sales).run(verdicts, views.view());
        }
        views.dispose(verdicts);
        verdicts.check(
                AWS_SNAPSHOTS,
                () -> options.awsView.map(name -> AwsViewCheck.check(sql, scratch, name)).orElse(skipped("name such a view with --aws-view")));
    }
}
