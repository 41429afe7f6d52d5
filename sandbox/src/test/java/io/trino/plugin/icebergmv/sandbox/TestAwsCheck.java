package io.trino.plugin.icebergmv.sandbox;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Lists;
import io.trino.plugin.icebergmv.testing.aws.AthenaStandIn;
import io.trino.plugin.icebergmv.testing.aws.GlueError;
import io.trino.plugin.icebergmv.testing.aws.GlueFault;
import io.trino.plugin.icebergmv.testing.aws.GlueStandIn;
import io.trino.plugin.icebergmv.testing.aws.LakeFormationStandIn;
import io.trino.plugin.icebergmv.testing.aws.LakeFormationStandIn.Grant;
import io.trino.plugin.icebergmv.testing.aws.S3StandIn;
import org.apache.iceberg.TableMetadataParser;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

import static com.google.common.collect.MoreCollectors.onlyElement;
import static io.trino.plugin.icebergmv.testing.aws.GlueCall.callTo;
import static io.trino.plugin.icebergmv.testing.aws.GlueData.DEFAULT_ACCOUNT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

@Tag("long")
final class TestAwsCheck
{
    private static final String DATABASE = "scratch";
    private static final String PREFIX = "s3://bucket/scratch";
    private static final String CLEANED = "Deleted all that the check created.";
    private static final Map<String, String> ENVIRONMENT = Map.of(
            "AWS_ACCESS_KEY_ID", GlueStandIn.ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY", GlueStandIn.SECRET_KEY,
            "AWS_EC2_METADATA_DISABLED", "true");

    @AutoClose
    private final GlueStandIn glue = new GlueStandIn();
    @AutoClose
    private final S3StandIn s3 = new S3StandIn();
    private final List<String> othersFiles = List.of(PREFIX + "/aws_check_0/file", PREFIX + "/file", PREFIX + "2/file");
    private ObjectNode othersEntry;

    @TempDir
    private Path data;

    // What another run and another user have put there
    @BeforeEach
    void fillAccount()
    {
        othersFiles.forEach(file -> s3.put(file, new byte[1]));
        glue.data().addDatabase(DATABASE);
        glue.data().linkTable(DATABASE, "aws_check_0_sales", DEFAULT_ACCOUNT, DATABASE, "missing");
        othersEntry = glue.data().table(DATABASE, "aws_check_0_sales");
    }

    @Test
    void testWholeRun()
            throws Exception
    {
        int port = SandboxServer.freePort(0);
        new AthenaStandIn(glue, s3, query -> {
            try (SqlClient sql = new SqlClient(URI.create("http://127.0.0.1:" + port))) {
                return sql.run(query).rows();
            }
        });
        registerViewWithLakeFormation();
        glue.injectOnce(callTo("GetTable", "made_by_aws"), _ -> awsViewOfSales());

        String output = run(0, "--port=" + port, "--kms-key=alias/lake", "--lake-formation", "--aws-view=made_by_aws");
        assertThat(output).containsSubsequence(
                "holds          Glue refuses an update with a stale VersionId",
                "holds          SkipArchive keeps no earlier version",
                "holds          An incremental refresh takes inserts, updates and deletes: the rows are right, by technique GROUP_AGGREGATE",
                "holds          A query on the table is answered from the view",
                "holds          Of two refreshes at once",
                "holds          Lake Formation vends credentials",
                "holds          Athena reads the declared columns, and the rows of the last refresh: it gave that refresh's 3 rows",
                "holds          In a view that AWS made, SubObjectVersionIds are the sources' snapshot ids",
                "not checked    A rename loses Lake Formation's grants and tags: the check changes no permission",
                "Holds: 19. Does not hold: 0. Not checked: 6.",
                CLEANED);
        assertAccountIsAsBefore();
    }

    @Test
    void testGlueThatMisbehaves()
            throws Exception
    {
        glue.inject(callTo("UpdateTable").and(call -> call.request().remove(List.of("VersionId", "SkipArchive")) != null), Integer.MAX_VALUE, Supplier::get);
        glue.injectOnce(callTo("GetTables"), GlueFault.fail(GlueError.accessDenied()));
        assertThat(run(1, "--skip=views")).containsSubsequence(
                "not checked    GetTables gives names in lower case, with parameters: Injected denial",
                "holds          An update replaces the whole entry",
                "does not hold  Glue refuses an update with a stale VersionId, also with SkipArchive: a second update of version 1 was accepted",
                "does not hold  SkipArchive keeps no earlier version: 3 updates added 3",
                "not checked    A view can be created and filled: left out by --skip",
                CLEANED);
        assertAccountIsAsBefore();
    }

    @Test
    void testSignalCleansUp()
            throws Exception
    {
        // As if the server had written a file, and slowly enough for the signal to find a call under way
        glue.setLatency(Duration.ofMillis(200));
        try (RunningCommand check = start("--skip=views")) {
            s3.put(check.awaitLine("Working in .* and (s3://.*)") + "sales/file", new byte[1]);
            check.awaitLine("(holds) .*");
            assertThat(glue.data().tableNames(DATABASE)).hasSize(2);
            check.close();
            assertThat(check.awaitExit(143)).contains(CLEANED).doesNotContain("does not hold", "Holds:");
        }
        assertAccountIsAsBefore();
    }

    @Test
    void testNamesWhatItCouldNotDelete()
            throws Exception
    {
        glue.inject(callTo("DeleteTable"), Integer.MAX_VALUE, GlueFault.fail(GlueError.accessDenied()));
        assertThat(run(1, "--skip=views")).containsPattern("Could not delete the Glue table scratch.aws_check_\\w+_entry: Injected denial").doesNotContain(CLEANED);
    }

    @Test
    void testBadInput()
            throws Exception
    {
        assertThat(run(2, "--kms-key=a\nb=c")).contains("--kms-key must be a key's id, ARN or alias", "Usage: bin/aws-check", "Exit status:");
        glue.injectOnce(callTo("GetDatabase"), GlueFault.fail(GlueError.notFound("Database")));
        assertThat(run(1)).endsWith("Glue has no database scratch in us-east-1. Create it first: the check creates none");
        assertAccountIsAsBefore();
    }

    // Only from the check of encryption to that of Athena, since the stand-in denies the check's own credentials a registered location
    private void registerViewWithLakeFormation()
    {
        LakeFormationStandIn lakeFormation = new LakeFormationStandIn(glue, s3);
        Supplier<String> view = () -> tableOfRun("totals");
        glue.injectOnce(
                callTo("GetTable").and(_ -> s3.requests(PREFIX).stream().anyMatch(request -> request.operation().equals("HEAD") && request.path().endsWith(".parquet"))),
                GlueFault.before(() -> lakeFormation.register(DEFAULT_ACCOUNT, DATABASE, view.get(), Grant.ALL, Duration.ofHours(1))));
        glue.injectOnce(callTo("StartQueryExecution"), GlueFault.before(() -> lakeFormation.deregister(DEFAULT_ACCOUNT, DATABASE, view.get())));
    }

    private ObjectNode awsViewOfSales()
    {
        String sales = tableOfRun("sales");
        byte[] metadata = s3.content(glue.data().table(DATABASE, sales).at("/Parameters/metadata_location").asText()).orElseThrow();
        ObjectNode response = JsonNodeFactory.instance.objectNode();
        ObjectNode view = response.putObject("Table").put("Name", "made_by_aws").put("IsMaterializedView", true).putObject("ViewDefinition");
        view.putArray("SubObjects").add("arn:aws:glue:%s:%s:table/%s/%s".formatted(GlueStandIn.REGION, DEFAULT_ACCOUNT, DATABASE, sales));
        view.putArray("SubObjectVersionIds").add(TableMetadataParser.fromJson(new String(metadata, UTF_8)).currentSnapshot().snapshotId());
        return response;
    }

    private String tableOfRun(String suffix)
    {
        return glue.data().tableNames(DATABASE).stream().filter(name -> name.matches("aws_check_\\w{16}_" + suffix)).collect(onlyElement());
    }

    private void assertAccountIsAsBefore()
    {
        assertThat(glue.data().tableNames(DATABASE)).containsExactly("aws_check_0_sales");
        assertThat(glue.data().table(DATABASE, "aws_check_0_sales")).isEqualTo(othersEntry);
        assertThat(s3.objects("s3://")).map(path -> "s3://" + path).containsExactlyInAnyOrderElementsOf(othersFiles);
        othersFiles.forEach(file -> assertThat(s3.requests(file)).isEmpty());
    }

    private String run(int expectedStatus, String... options)
            throws IOException, InterruptedException
    {
        try (RunningCommand check = start(options)) {
            return check.awaitExit(expectedStatus);
        }
    }

    private RunningCommand start(String... options)
            throws IOException
    {
        List<String> arguments = Lists.newArrayList("--database=" + DATABASE, "--prefix=" + PREFIX, "--region=" + GlueStandIn.REGION, "--data=" + data);
        arguments.add("--endpoint=s3=" + s3.endpoint());
        Stream.of("glue", "athena", "lakeformation").forEach(service -> arguments.add("--endpoint=%s=%s".formatted(service, glue.endpoint())));
        arguments.addAll(List.of(options));
        return new RunningCommand(ENVIRONMENT, "aws-check", arguments.toArray());
    }
}
