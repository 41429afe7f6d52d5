package io.trino.server.mv.automatic;

import io.trino.Session;
import io.trino.metadata.Metadata;
import io.trino.metadata.QualifiedObjectName;
import io.trino.metadata.QualifiedTablePrefix;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.plugin.icebergmv.common.protocol.StoredView;
import io.trino.server.mv.advisor.Recommendation;
import io.trino.server.mv.automatic.AutomaticConfig.Settings;
import io.trino.server.mv.automatic.Situation.Lease;
import io.trino.server.mv.catalog.BackgroundTransactions;
import io.trino.server.mv.catalog.ViewCatalogs;
import io.trino.spi.connector.CatalogSchemaName;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.security.Identity;
import io.trino.sql.tree.Identifier;
import io.trino.sql.tree.StringLiteral;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

import static io.trino.SystemSessionProperties.QUERY_MAX_WRITE_PHYSICAL_SIZE;
import static io.trino.sql.ExpressionFormatter.formatExpression;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toCollection;

/**
 * The schema of the automatic views, as their owner reads and changes it.
 */
final class ViewSchema
{
    private static final int MAX_STEM_LENGTH = 40;

    private final OwnerClient client;
    private final Metadata metadata;
    private final BackgroundTransactions transactions;
    private final Settings settings;
    private final String catalog;

    ViewSchema(OwnerClient client, Metadata metadata, BackgroundTransactions transactions, Settings settings, String catalog)
    {
        this.client = client;
        this.metadata = metadata;
        this.transactions = transactions;
        this.settings = settings;
        this.catalog = catalog;
    }

    String catalog()
    {
        return catalog;
    }

    Identity owner()
    {
        return client.identity(settings.owner());
    }

    Reply.Inventory inventory()
    {
        return read(session -> exists(session)
                ? new ViewCatalogs(metadata, session).inventory(catalog, settings.schema())
                : new Reply.Inventory(List.of(), List.of()));
    }

    /**
     * Clusters that want the same view choose the same name, so that only one of them creates it.
     */
    String freeName(Recommendation view, String key)
    {
        String stem = view.tables().stream().map(table -> table.getSchemaTableName().getTableName()).sorted().distinct().collect(joining("_"))
                .replaceAll("[^a-z0-9]+", "_");
        String wanted = "auto_%s_%s".formatted(stem.substring(0, Math.min(stem.length(), MAX_STEM_LENGTH)), key.substring(0, 8));
        Set<String> taken = read(session -> metadata.listTables(session, new QualifiedTablePrefix(catalog, settings.schema()))).stream()
                .map(QualifiedObjectName::objectName)
                .collect(toCollection(HashSet::new));
        inventory().views().stream()
                .filter(other -> Mark.leaseOf(other, settings.owner()).isPresent())
                .forEach(other -> taken.remove(other.name().getTableName()));
        String name = wanted;
        for (int suffix = 2; taken.contains(name); suffix++) {
            name = wanted + "_" + suffix;
        }
        return name;
    }

    /**
     * With no schedule, so that nothing refreshes it before its size is known.
     */
    void create(String name, String query, String key, Lease lease)
    {
        if (!read(this::exists)) {
            client.run(client.session(owner()).build(), "CREATE SCHEMA IF NOT EXISTS " + quoted(catalog, settings.schema()));
        }
        Mark mark = Mark.ofNew(new SchemaTableName(settings.schema(), name), settings.owner(), key, lease);
        client.run(client.session(owner()).build(), "CREATE MATERIALIZED VIEW %s COMMENT %s AS %s".formatted(quoted(name), literal(mark.toComment()), query));
    }

    /**
     * @param room the refresh fails once it has written more bytes
     */
    void fill(String name, long room)
    {
        inventory().views().stream()
                .filter(view -> view.name().getTableName().equals(name) && Mark.leaseOf(view, settings.owner()).isPresent())
                .findFirst()
                .map(view -> ifUnchanged(view).setSystemProperty(QUERY_MAX_WRITE_PHYSICAL_SIZE, room + "B").build())
                .ifPresent(session -> client.run(session, "REFRESH MATERIALIZED VIEW " + quoted(name)));
    }

    void schedule(StoredView view, Lease lease)
    {
        client.run(ifUnchanged(view).build(), "ALTER MATERIALIZED VIEW %s SET PROPERTIES target_lag = %s, comment = %s".formatted(
                quoted(view.name().getTableName()),
                literal(settings.targetLag()),
                literal(Mark.ofScheduled(view, settings.targetLag(), lease).toComment())));
    }

    void drop(StoredView view)
    {
        client.run(ifUnchanged(view).build(), "DROP MATERIALIZED VIEW " + quoted(view.name().getTableName()));
    }

    // A user may replace the view while the statement waits in a queue
    private Session.SessionBuilder ifUnchanged(StoredView view)
    {
        String expected = view.declaration().fingerprint();
        return client.session(Identity.from(owner()).withExtraCredentials(Map.of(StoredView.EXPECTED_DECLARATION, expected)).build());
    }

    private boolean exists(Session session)
    {
        return metadata.schemaExists(session, new CatalogSchemaName(catalog, settings.schema()));
    }

    private <T> T read(Function<Session, T> work)
    {
        Identity owner = owner();
        return transactions.run(session -> session.setIdentity(owner).setOriginalIdentity(owner), work);
    }

    private String quoted(String view)
    {
        return quoted(catalog, settings.schema()) + "." + identifier(view);
    }

    private static String quoted(String catalog, String schema)
    {
        return identifier(catalog) + "." + identifier(schema);
    }

    private static String identifier(String name)
    {
        return formatExpression(new Identifier(name, true));
    }

    private static String literal(String text)
    {
        return formatExpression(new StringLiteral(text));
    }
}
