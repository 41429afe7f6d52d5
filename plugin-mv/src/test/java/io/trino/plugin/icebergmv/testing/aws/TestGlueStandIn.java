package io.trino.plugin.icebergmv.testing.aws;

import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.glue.GlueClient;
import software.amazon.awssdk.services.glue.model.AlreadyExistsException;
import software.amazon.awssdk.services.glue.model.Column;
import software.amazon.awssdk.services.glue.model.ConcurrentModificationException;
import software.amazon.awssdk.services.glue.model.EntityNotFoundException;
import software.amazon.awssdk.services.glue.model.OperationTimeoutException;
import software.amazon.awssdk.services.glue.model.ResourceNumberLimitExceededException;
import software.amazon.awssdk.services.glue.model.Table;
import software.amazon.awssdk.services.glue.model.TableInput;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntFunction;

import static io.trino.plugin.icebergmv.testing.aws.AwsClients.glueClient;
import static io.trino.plugin.icebergmv.testing.aws.GlueCall.callTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestGlueStandIn
{
    @AutoClose
    private final GlueStandIn glue = new GlueStandIn();
    @AutoClose
    private final GlueClient client = glueClient(glue.endpoint());

    @BeforeEach
    void createTable()
    {
        client.createDatabase(request -> request.databaseInput(database -> database.name("Sales")));
        create(table -> table.name("Orders").parameters(Map.of("first", "1")));
    }

    @Test
    void testNamesAreLowerCase()
    {
        assertThat(orders().name()).isEqualTo("orders");
        assertThat(orders().databaseName()).isEqualTo("sales");
        assertThatThrownBy(() -> create(table -> table.name("ORDERS"))).isInstanceOf(AlreadyExistsException.class);
    }

    @Test
    void testAccountsAreSeparate()
    {
        assertThatThrownBy(() -> client.getTable(request -> request.catalogId("999999999999").databaseName("sales").name("orders")))
                .isInstanceOf(EntityNotFoundException.class);
    }

    @Test
    void testUpdateReplacesTheEntryAndChecksItsVersion()
    {
        update("0", true);
        assertThat(orders().parameters()).isEmpty();
        assertThat(orders().versionId()).isEqualTo("1");
        assertThatThrownBy(() -> update("0", true)).isInstanceOf(ConcurrentModificationException.class);

        client.deleteTable(request -> request.databaseName("sales").name("orders"));
        assertThatThrownBy(() -> update("1", true)).isInstanceOf(EntityNotFoundException.class);
        create(table -> table.name("orders"));
        assertThat(orders().versionId()).isEqualTo("0");
    }

    @Test
    void testOnlyArchivedVersionsCountTowardsTheLimit()
    {
        glue.data().setVersionLimit(2);
        update("0", false);
        assertThatThrownBy(() -> update("1", false)).isInstanceOf(ResourceNumberLimitExceededException.class);
        update("1", true);
        assertThat(glue.data().keptVersions("sales", "orders")).isEqualTo(2);
    }

    @Test
    void testPaging()
    {
        for (int index = 0; index < 100; index++) {
            String name = "table_" + index;
            create(table -> table.name(name));
        }
        assertThat(client.getTablesPaginator(request -> request.databaseName("sales")).stream().map(page -> page.tableList().size()))
                .containsExactly(100, 1);
    }

    @Test
    void testSizeLimitsAreInBytes()
    {
        assertLimit(255, size -> TableInput.builder().name(text(size)));
        assertLimit(512_000, size -> TableInput.builder().name("parameter").parameters(Map.of("key", text(size))));
        assertLimit(409_600, size -> TableInput.builder().name("view").viewOriginalText(text(size)));
        assertLimit(2_048, size -> TableInput.builder().name("description").description(text(size)));
        assertLimit(131_072, size -> withColumn("type", Column.builder().type(text(size))));
        assertLimit(255, size -> withColumn("comment", Column.builder().comment(text(size))));
        assertThatThrownBy(() -> create(withColumn("lines", Column.builder().comment("a\nb")).build())).hasMessageContaining("single line");
    }

    @Test
    void testSdkRetriesWhenThrottled()
    {
        glue.injectOnce(callTo("GetTable", "orders"), GlueFault.throttle());
        assertThat(glue.callsDuring(this::orders)).containsExactly("GetTable", "GetTable");
    }

    @Test
    void testRetryOfAnAppliedUpdateConflictsWithItself()
    {
        for (GlueFault fault : List.of(GlueFault.applyThenFail(GlueError.internal()), GlueFault.applyThenDisconnect())) {
            String version = orders().versionId();
            glue.injectOnce(callTo("UpdateTable", "orders"), fault);
            assertThatThrownBy(() -> update(version, true)).isInstanceOf(ConcurrentModificationException.class);
        }
        assertThat(orders().versionId()).isEqualTo("2");
    }

    @Test
    void testFailedCallHasNoEffect()
    {
        try (Injection injection = glue.inject(callTo("UpdateTable"), 10, GlueFault.fail(GlueError.timedOut()))) {
            assertThatThrownBy(() -> update("0", true)).isInstanceOf(OperationTimeoutException.class);
            assertThat(injection.hits()).isEqualTo(1);
        }
        update("0", true);
    }

    @Test
    void testHooksSeeTheStateAroundACall()
    {
        List<String> seen = new ArrayList<>();
        glue.injectOnce(callTo("UpdateTable"), GlueFault.before(() -> seen.add(orders().versionId())));
        glue.injectOnce(callTo("UpdateTable"), GlueFault.after(() -> seen.add(orders().versionId())));
        update("0", true);
        update("1", true);
        assertThat(seen).containsExactly("0", "2");
    }

    private void assertLimit(int limit, IntFunction<TableInput.Builder> tableOfSize)
    {
        assertThatThrownBy(() -> create(tableOfSize.apply(limit + 1).build())).hasMessageContaining("less than or equal to " + limit);
        create(tableOfSize.apply(limit).build());
    }

    private static TableInput.Builder withColumn(String table, Column.Builder column)
    {
        return TableInput.builder().name(table).storageDescriptor(storage -> storage.columns(column.name("c").build()));
    }

    private static String text(int bytes)
    {
        return "東" + "x".repeat(bytes - 3);
    }

    private void create(Consumer<TableInput.Builder> table)
    {
        create(TableInput.builder().applyMutation(table).build());
    }

    private void create(TableInput table)
    {
        client.createTable(request -> request.databaseName("sales").tableInput(table));
    }

    private void update(String version, boolean skipArchive)
    {
        client.updateTable(request -> request.databaseName("sales").versionId(version).skipArchive(skipArchive).tableInput(table -> table.name("orders")));
    }

    private Table orders()
    {
        return client.getTable(request -> request.databaseName("SALES").name("orders")).table();
    }
}
