package io.trino.plugin.icebergmv.maintain;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.trino.AnalyzedQuery;
import io.trino.plugin.icebergmv.trino.Caller;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.plugin.icebergmv.view.Expectation;
import io.trino.plugin.icebergmv.view.RefreshPolicy;
import io.trino.plugin.icebergmv.view.ViewDefinition;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;

import java.util.List;
import java.util.Optional;

import static io.trino.plugin.icebergmv.view.ViewErrorCode.MATERIALIZED_VIEW_NOT_INCREMENTAL;
import static io.trino.spi.StandardErrorCode.INVALID_MATERIALIZED_VIEW_PROPERTY;
import static java.util.stream.Collectors.joining;

/**
 * Refuses settings that the view's query could never meet.
 */
public final class DefinitionCheck
{
    private final ViewCatalog catalog;
    private final QueryInspector inspector;
    private final Engine engine;

    @Inject
    public DefinitionCheck(ViewCatalog catalog, QueryInspector inspector, Engine engine)
    {
        this.catalog = catalog;
        this.inspector = inspector;
        this.engine = engine;
    }

    public void checkPolicy(ConnectorSession session, ViewDefinition definition)
    {
        RefreshPolicy policy = definition.settings().refreshPolicy();
        if (policy.demandsIncremental()) {
            InspectedQuery query = Caller.asPolicyCheck(() -> inspector.inspect(session, catalog, definition.query()));
            // Whether a refresh reads most rows depends on the tables' sizes, and only the strict policy then fails
            Optional<Reason> obstacle = policy == RefreshPolicy.INCREMENTAL_STRICT
                    ? query.forecast(TableFacts.of(session, catalog)).whyRecomputed()
                    : query.whyNotIncremental();
            obstacle.ifPresent(reason -> {
                throw new TrinoException(
                        MATERIALIZED_VIEW_NOT_INCREMENTAL,
                        "refresh_policy is %s, but the query cannot be refreshed incrementally (%s): %s. %s"
                                .formatted(policy, reason.code(), reason.message(), reason.fix()));
            });
        }
    }

    /**
     * An expectation runs as the owner, whoever set it, so it may look at nothing but the row.
     */
    public void checkExpectations(ConnectorSession session, ViewDefinition definition)
    {
        String row = definition.columns().stream()
                .map(column -> "CAST(NULL AS %s) AS %s".formatted(column.type(), Sql.identifier(column.name())))
                .collect(joining(", "));
        for (Expectation expectation : definition.settings().expectations()) {
            AnalyzedQuery query;
            try {
                query = engine.analyze(session, new StoredQuery(
                        "SELECT 1 FROM (SELECT %s) WHERE %s".formatted(row, expectation.condition()),
                        Optional.empty(),
                        Optional.empty(),
                        List.of(),
                        Optional.empty()));
            }
            catch (TrinoException e) {
                throw invalid(expectation, e.getRawMessage());
            }
            if (!query.sources().isEmpty() || !query.routines().isEmpty() || !query.sessionValues().isEmpty() || query.volatility().isPresent()) {
                throw invalid(
                        expectation,
                        "it must depend on the row alone, not on a table, a routine, the session, the current time or a non-deterministic function");
            }
        }
    }

    private static TrinoException invalid(Expectation expectation, String cause)
    {
        return new TrinoException(INVALID_MATERIALIZED_VIEW_PROPERTY, "Invalid expectation '%s': %s".formatted(expectation.text(), cause));
    }
}
