package io.trino.plugin.icebergmv.aws;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.airlift.log.Level;
import io.airlift.log.Logging;
import io.trino.plugin.icebergmv.testing.aws.S3StandIn;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.apache.iceberg.aws.s3.S3FileIO;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee11.servlet.ServletContextHandler;
import org.eclipse.jetty.ee11.servlet.ServletHolder;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import software.amazon.awssdk.services.s3.S3Client;

import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

import static io.trino.plugin.icebergmv.testing.aws.AwsClients.awsClient;

/**
 * Iceberg's own REST server, over its JDBC catalog.
 */
public final class RestCatalogServer
{
    private final Map<String, Runnable> beforeCommit = new ConcurrentHashMap<>();
    private final S3StandIn s3;
    private final Server server;

    /**
     * @param likeS3Tables whether namespaces have no location, and each table gets a bucket from the catalog
     */
    public RestCatalogServer(S3StandIn s3, boolean likeS3Tables)
    {
        this.s3 = s3;
        S3FileIO io = new S3FileIO(() -> awsClient(S3Client.builder().forcePathStyle(true), s3.endpoint()));
        io.initialize(Map.of());
        JdbcCatalog catalog = new JdbcCatalog(_ -> io, null, true)
        {
            @Override
            protected String defaultWarehouseLocation(TableIdentifier table)
            {
                return likeS3Tables ? "s3://%s--table-s3".formatted(UUID.randomUUID()) : super.defaultWarehouseLocation(table);
            }

            @Override
            public Map<String, String> loadNamespaceMetadata(Namespace namespace)
            {
                return Maps.filterKeys(super.loadNamespaceMetadata(namespace), key -> !likeS3Tables || !key.equals("location"));
            }
        };
        catalog.initialize(
                "backend",
                Map.of("uri", "jdbc:h2:mem:%s;DB_CLOSE_DELAY=-1".formatted(UUID.randomUUID()), "warehouse", "s3://lake/rest", "jdbc.schema-version", "V1"));

        // It logs every 404 as an error
        Logging.initialize().setLevel(RESTCatalogServlet.class.getName(), Level.OFF);
        ServletContextHandler handler = new ServletContextHandler();
        handler.addServlet(new ServletHolder(new RESTCatalogServlet(new RESTCatalogAdapter(catalog))
        {
            @Override
            protected void doPost(HttpServletRequest request, HttpServletResponse response)
                    throws IOException
            {
                Optional.ofNullable(beforeCommit.remove(request.getRequestURI())).ifPresent(Runnable::run);
                super.doPost(request, response);
            }
        }), "/*");
        QueuedThreadPool threads = new QueuedThreadPool();
        threads.setDaemon(true);
        server = new Server(threads);
        ServerConnector connector = new ServerConnector(server);
        connector.setHost("127.0.0.1");
        server.addConnector(connector);
        server.setHandler(handler);
        try {
            server.start();
        }
        catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    public Map<String, String> catalogProperties()
    {
        return ImmutableMap.<String, String>builder()
                .put("iceberg.catalog.type", "rest")
                .put("iceberg.rest-catalog.uri", server.getURI().toString())
                .putAll(s3.catalogProperties())
                .buildOrThrow();
    }

    void beforeNextCommit(String schema, String table, Runnable action)
    {
        beforeCommit.put("/v1/namespaces/%s/tables/%s".formatted(schema, table), action);
    }
}
