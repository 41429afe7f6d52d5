package io.trino.plugin.icebergmv.schedule;

import com.google.inject.Inject;
import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import io.airlift.log.Logger;
import io.trino.jdbc.NonRegisteringTrinoDriver;
import io.trino.jdbc.TrinoConnection;
import io.trino.jdbc.TrinoStatement;
import io.trino.plugin.iceberg.IcebergErrorCode;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.catalog.BackgroundSession;
import io.trino.plugin.icebergmv.refresh.run.RefreshLog;
import io.trino.plugin.icebergmv.refresh.run.RefreshRequest;
import io.trino.plugin.icebergmv.refresh.run.RefreshTickets;
import io.trino.plugin.icebergmv.trino.AnalyzedQuery;
import io.trino.plugin.icebergmv.view.FileFault;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.ViewErrorCode;
import io.trino.spi.ErrorCodeSupplier;
import io.trino.spi.Node;
import io.trino.spi.StandardErrorCode;
import io.trino.spi.TrinoException;
import io.trino.spi.catalog.CatalogName;
import io.trino.spi.connector.SchemaTableName;
import jakarta.annotation.PreDestroy;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.Locale;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import static io.trino.plugin.icebergmv.view.ViewErrorCode.MATERIALIZED_VIEW_REFRESH_NOT_SUBMITTED;
import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNull;

/**
 * Submits an ordinary REFRESH statement to this coordinator, in the name of the view's owner.
 */
public final class RefreshClient
{
    private static final Logger log = Logger.get(RefreshClient.class);

    private static final String SOURCE = "iceberg_mv";
    // The failure has set the damaged view aside, so the next attempt reads none of its files
    private static final RetryPolicy<Object> AFTER_DAMAGE = RetryPolicy.builder()
            .handleIf(failure -> failure instanceof TrinoException known && FileFault.reportedBy(known).isPresent())
            .withMaxAttempts(2)
            .build();
    private static final Pattern DRIVER_PREFIX = Pattern.compile("^Query failed \\(#\\w+\\): ");

    private final NonRegisteringTrinoDriver driver = new NonRegisteringTrinoDriver() {};
    private final ClientConfig config;
    private final String url;
    private final CatalogName catalog;
    private final RefreshTickets tickets;
    private final RefreshLog refreshLog;
    private final BackgroundSession background;

    @Inject
    public RefreshClient(ClientConfig config, Node node, CatalogName catalog, RefreshTickets tickets, RefreshLog refreshLog, BackgroundSession background)
    {
        this.config = config;
        this.url = "jdbc:trino://" + config.getUrl()
                .map(given -> given.getHost() + ":" + (given.getPort() >= 0 ? given.getPort() : config.usesTls() ? 443 : 80))
                .orElseGet(() -> node.getHostAndPort().toString());
        this.catalog = catalog;
        this.tickets = tickets;
        this.refreshLog = refreshLog;
        this.background = background;
    }

    @PreDestroy
    public void close()
            throws IOException
    {
        driver.close();
    }

    /**
     * In the time zone and language of the view's last refresh, which only its owner may change.
     */
    void refreshAsBefore(MaterializedView view, RefreshRequest request)
    {
        refresh(
                view,
                request,
                view.state().map(state -> state.start().timeZone()).orElse(view.definition().creation().timeZone()),
                view.state().map(state -> state.context().sessionValues().get(AnalyzedQuery.LANGUAGE)).map(Locale::forLanguageTag).orElse(ENGLISH));
    }

    /**
     * Returns or throws once the refresh is in the view's history.
     */
    void refresh(MaterializedView view, RefreshRequest request, String timeZone, Locale locale)
    {
        String owner = view.definition().owner();
        long startMillis = System.currentTimeMillis();
        AtomicReference<String> queryId = new AtomicReference<>("not_submitted_" + startMillis);
        try {
            Failsafe.with(AFTER_DAMAGE).run(() -> submit(request, owner, timeZone, locale, queryId::set));
        }
        catch (TrinoException e) {
            if (!request.isWithdrawn().getAsBoolean() &&
                    !RefreshRequest.wasOvertaken(e) &&
                    !e.getErrorCode().equals(StandardErrorCode.SERVER_STARTING_UP.toErrorCode())) {
                refreshLog.submissionFailed(background, view, request.toRecord(requireNonNull(queryId.get()), owner, startMillis), e);
            }
            throw e;
        }
    }

    void submit(RefreshRequest request, String user, String timeZone, Locale locale, Consumer<String> queryIdListener)
    {
        SchemaTableName view = request.view();
        String ticket = tickets.issue(request);
        try (Connection connection = driver.connect(url, properties(user, ticket)); Statement statement = connection.createStatement()) {
            connection.unwrap(TrinoConnection.class).setTimeZoneId(timeZone);
            connection.unwrap(TrinoConnection.class).setLocale(locale);
            statement.unwrap(TrinoStatement.class).setProgressMonitor(progress -> {
                queryIdListener.accept(progress.getQueryId());
                if (request.isWithdrawn().getAsBoolean()) {
                    cancel(statement);
                }
            });
            statement.execute("REFRESH MATERIALIZED VIEW " + Sql.name(catalog.toString(), view.getSchemaName(), view.getTableName()));
        }
        catch (SQLException | RuntimeException e) {
            throw translate(e, view, user);
        }
        finally {
            tickets.revoke(ticket);
        }
    }

    private Properties properties(String user, String ticket)
    {
        Properties properties = new Properties();
        properties.setProperty("user", config.getUser().orElse(user));
        properties.setProperty("sessionUser", user);
        properties.setProperty("source", SOURCE);
        properties.setProperty("extraCredentials", RefreshTickets.CREDENTIAL + ":" + ticket);
        properties.setProperty("SSL", String.valueOf(config.usesTls()));
        config.getPassword().ifPresent(value -> properties.setProperty("password", value));
        config.getAccessToken().ifPresent(value -> properties.setProperty("accessToken", value));
        config.getAccessTokenFile().ifPresent(file -> properties.setProperty("accessToken", readToken(file)));
        config.getKeystorePath().ifPresent(value -> properties.setProperty("SSLKeyStorePath", value));
        config.getKeystorePassword().ifPresent(value -> properties.setProperty("SSLKeyStorePassword", value));
        config.getTruststorePath().ifPresent(value -> properties.setProperty("SSLTrustStorePath", value));
        config.getTruststorePassword().ifPresent(value -> properties.setProperty("SSLTrustStorePassword", value));
        return properties;
    }

    private static String readToken(Path file)
    {
        try {
            return Files.readString(file).strip();
        }
        catch (IOException e) {
            throw new UncheckedIOException("Cannot read the token in " + file, e);
        }
    }

    private static void cancel(Statement statement)
    {
        try {
            statement.cancel();
        }
        catch (SQLException e) {
            // Its ticket no longer lets it commit
            log.debug(e, "Cannot cancel a refresh");
        }
    }

    private TrinoException translate(Exception failure, SchemaTableName view, String user)
    {
        Matcher prefix = DRIVER_PREFIX.matcher(String.valueOf(failure.getMessage()));
        if (failure instanceof SQLException reported && prefix.find()) {
            ErrorCodeSupplier code = Stream.<ErrorCodeSupplier[]>of(StandardErrorCode.values(), IcebergErrorCode.values(), ViewErrorCode.values())
                    .flatMap(Arrays::stream)
                    .filter(known -> known.toErrorCode().getCode() == reported.getErrorCode())
                    .findFirst()
                    .orElse(ViewErrorCode.MATERIALIZED_VIEW_REFRESH_FAILED);
            return new TrinoException(code, prefix.replaceFirst(""), failure);
        }
        return new TrinoException(
                MATERIALIZED_VIEW_REFRESH_NOT_SUBMITTED,
                "Cannot submit the refresh of %s as its owner %s to %s. Check the catalog's mv.client settings: %s"
                        .formatted(view, user, url, failure.getMessage()),
                failure);
    }
}
