package io.trino.plugin.icebergmv.schedule;

import com.google.inject.Inject;
import io.trino.spi.catalog.CatalogName;
import io.trino.spi.connector.SchemaTableName;
import jakarta.annotation.PreDestroy;
import org.weakref.jmx.MBeanExporter;
import org.weakref.jmx.ObjectNameBuilder;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Keeps an MBean for each view that the configuration allows to be named. JMX has no access control by table.
 */
public final class NamedViewMetrics
{
    private static final Pattern UNSAFE = Pattern.compile("[^a-z0-9_]");

    private final Optional<Pattern> namedViews;
    private final String catalog;
    private final MBeanExporter exporter;
    private final Map<SchemaTableName, ViewMetrics> exported = new HashMap<>();
    private boolean isStopped;

    @Inject
    public NamedViewMetrics(MetricsConfig config, CatalogName catalog, MBeanExporter exporter)
    {
        this.namedViews = config.getNamedViews();
        this.catalog = catalog.toString();
        this.exporter = exporter;
    }

    boolean includes(SchemaTableName view)
    {
        return namedViews.filter(pattern -> pattern.matcher(view.toString()).matches()).isPresent();
    }

    synchronized void publish(List<ViewStats.View> views)
    {
        if (isStopped) {
            return;
        }
        Set<SchemaTableName> gone = new HashSet<>(exported.keySet());
        for (ViewStats.View view : views) {
            if (includes(view.name())) {
                gone.remove(view.name());
                exported.computeIfAbsent(view.name(), _ -> export(view)).update(view);
            }
        }
        for (SchemaTableName view : gone) {
            exporter.unexport(objectName(view));
            exported.remove(view);
        }
    }

    @PreDestroy
    public synchronized void stop()
    {
        publish(List.of());
        isStopped = true;
    }

    private ViewMetrics export(ViewStats.View view)
    {
        ViewMetrics metrics = new ViewMetrics(view);
        exporter.export(objectName(view.name()), metrics);
        return metrics;
    }

    private String objectName(SchemaTableName view)
    {
        return new ObjectNameBuilder("trino.plugin.icebergmv.schedule")
                .withProperty("type", ViewMetrics.class.getSimpleName())
                .withProperty("name", "%s_SCHEMA_%s_VIEW_%s".formatted(catalog, escape(view.getSchemaName()), escape(view.getTableName())))
                .withProperty("schema", view.getSchemaName())
                .withProperty("view", view.getTableName())
                .build();
    }

    // Trino's /metrics keeps only the type and the name, and would make one name of two that differ in other characters than these
    private static String escape(String lowerCaseName)
    {
        return UNSAFE.matcher(lowerCaseName).replaceAll(match -> "U%XU".formatted(match.group().codePointAt(0)));
    }
}
