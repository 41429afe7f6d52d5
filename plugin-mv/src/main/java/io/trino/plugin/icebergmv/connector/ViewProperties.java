package io.trino.plugin.icebergmv.connector;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import com.google.inject.Inject;
import io.trino.plugin.iceberg.IcebergMaterializedViewProperties;
import io.trino.plugin.icebergmv.schedule.Schedule;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.view.Expectation;
import io.trino.plugin.icebergmv.view.RefreshPolicy;
import io.trino.plugin.icebergmv.view.ViewSettings;
import io.trino.spi.TrinoException;
import io.trino.spi.session.PropertyMetadata;
import io.trino.spi.type.ArrayType;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.iceberg.IcebergTableProperties.FORMAT_VERSION_PROPERTY;
import static io.trino.plugin.icebergmv.schedule.Schedule.REFRESH_CRON;
import static io.trino.plugin.icebergmv.schedule.Schedule.REFRESH_INTERVAL;
import static io.trino.plugin.icebergmv.schedule.Schedule.REFRESH_SUSPENDED;
import static io.trino.plugin.icebergmv.schedule.Schedule.TARGET_LAG;
import static io.trino.spi.StandardErrorCode.INVALID_MATERIALIZED_VIEW_PROPERTY;
import static io.trino.spi.session.PropertyMetadata.booleanProperty;
import static io.trino.spi.session.PropertyMetadata.enumProperty;
import static io.trino.spi.session.PropertyMetadata.stringProperty;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * The properties of a view: Iceberg's, and this connector's own.
 */
final class ViewProperties
{
    private static final String REFRESH_POLICY = "refresh_policy";
    private static final String QUERY_REWRITE = "query_rewrite";
    private static final String EXPECTATIONS = "expectations";
    // Trino refuses COMMENT ON for a materialized view before it asks the connector
    static final String COMMENT = "comment";
    static final Set<String> OWN = Set.of(REFRESH_POLICY, REFRESH_INTERVAL, REFRESH_CRON, TARGET_LAG, REFRESH_SUSPENDED, QUERY_REWRITE, EXPECTATIONS, COMMENT);

    // Athena cannot read version 3
    private static final int DEFAULT_FORMAT_VERSION = 2;
    private static final int MAX_EXPECTATIONS = 100;

    private final Engine engine;
    private final List<PropertyMetadata<?>> properties;

    @Inject
    ViewProperties(IcebergMaterializedViewProperties iceberg, Engine engine)
    {
        this.engine = engine;
        this.properties = ImmutableList.<PropertyMetadata<?>>builder()
                .addAll(Lists.transform(
                        iceberg.getMaterializedViewProperties(),
                        property -> property.getName().equals(FORMAT_VERSION_PROPERTY) ? formatVersion(property) : property))
                .add(enumProperty(REFRESH_POLICY, "When to refresh incrementally and when in full", RefreshPolicy.class, RefreshPolicy.AUTO, false))
                .add(stringProperty(REFRESH_INTERVAL, "Refresh this often if stale, such as '2h'", null, false))
                .add(stringProperty(REFRESH_CRON, "Refresh at these times if stale, such as '0 3 * * *' (UTC) or '0 3 * * * Asia/Tokyo'", null, false))
                .add(stringProperty(TARGET_LAG, "Keep staleness under this, such as '1 minute', or 'DOWNSTREAM' to follow the views above", null, false))
                .add(booleanProperty(REFRESH_SUSPENDED, "Keep the schedule, but do not run it", false, false))
                .add(booleanProperty(QUERY_REWRITE, "May answer queries that name only base tables", true, false))
                .add(stringProperty(COMMENT, "The view's comment, as its COMMENT clause sets it", null, false))
                .add(new PropertyMetadata<>(
                        EXPECTATIONS,
                        "Checks on the view's rows",
                        new ArrayType(VARCHAR),
                        List.class,
                        null,
                        false,
                        List.class::cast,
                        value -> value))
                .build();
    }

    List<PropertyMetadata<?>> all()
    {
        return properties;
    }

    ViewSettings toSettings(Map<String, Object> values)
    {
        List<?> expectations = (List<?>) values.getOrDefault(EXPECTATIONS, List.of());
        if (expectations.size() > MAX_EXPECTATIONS) {
            throw new TrinoException(INVALID_MATERIALIZED_VIEW_PROPERTY, "A view can have at most %s expectations".formatted(MAX_EXPECTATIONS));
        }
        if (expectations.stream().anyMatch(Objects::isNull)) {
            throw new TrinoException(INVALID_MATERIALIZED_VIEW_PROPERTY, "Invalid expectation: it is NULL");
        }
        ViewSettings settings = new ViewSettings(
                (RefreshPolicy) values.getOrDefault(REFRESH_POLICY, RefreshPolicy.AUTO),
                Optional.ofNullable((String) values.get(REFRESH_INTERVAL)),
                Optional.ofNullable((String) values.get(REFRESH_CRON)),
                Optional.ofNullable((String) values.get(TARGET_LAG)),
                (boolean) values.getOrDefault(REFRESH_SUSPENDED, false),
                (boolean) values.getOrDefault(QUERY_REWRITE, true),
                expectations.stream().map(text -> expectation((String) text)).collect(toImmutableList()));
        // Parsing the schedule checks it
        Schedule.of(settings);
        return settings;
    }

    static Optional<String> comment(Optional<String> clause, Map<String, Object> values)
    {
        Optional<String> property = Optional.ofNullable((String) values.get(COMMENT));
        if (clause.isPresent() && property.isPresent()) {
            throw new TrinoException(INVALID_MATERIALIZED_VIEW_PROPERTY, "Give either a COMMENT clause or the comment property, not both");
        }
        return clause.or(() -> property);
    }

    /**
     * The settings that differ from their defaults.
     */
    static Map<String, Object> fromSettings(ViewSettings settings)
    {
        Map<String, Object> values = new HashMap<>();
        if (settings.refreshPolicy() != RefreshPolicy.AUTO) {
            values.put(REFRESH_POLICY, settings.refreshPolicy());
        }
        settings.refreshInterval().ifPresent(value -> values.put(REFRESH_INTERVAL, value));
        settings.refreshCron().ifPresent(value -> values.put(REFRESH_CRON, value));
        settings.targetLag().ifPresent(value -> values.put(TARGET_LAG, value));
        if (settings.refreshSuspended()) {
            values.put(REFRESH_SUSPENDED, true);
        }
        if (!settings.queryRewrite()) {
            values.put(QUERY_REWRITE, false);
        }
        if (!settings.expectations().isEmpty()) {
            values.put(EXPECTATIONS, Lists.transform(settings.expectations(), Expectation::text));
        }
        return values;
    }

    private Expectation expectation(String text)
    {
        try {
            return Expectation.parse(text, engine::formatExpression);
        }
        catch (RuntimeException e) {
            throw new TrinoException(
                    INVALID_MATERIALIZED_VIEW_PROPERTY,
                    "Invalid expectation '%s': %s. Write a condition, and after it ON VIOLATION DROP ROW, ON VIOLATION FAIL or nothing"
                            .formatted(text, e.getMessage()),
                    e);
        }
    }

    private static PropertyMetadata<?> formatVersion(PropertyMetadata<?> iceberg)
    {
        return new PropertyMetadata<>(
                iceberg.getName(),
                iceberg.getDescription(),
                INTEGER,
                Integer.class,
                DEFAULT_FORMAT_VERSION,
                false,
                value -> (Integer) iceberg.decode(value),
                value -> value);
    }
}
