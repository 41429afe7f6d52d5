package io.trino.server.mv.random;

import io.trino.Session;
import io.trino.plugin.icebergmv.testing.LakeQueryRunner;
import io.trino.plugin.icebergmv.testing.OneTaskOptimizers;
import io.trino.spi.type.TimeZoneKey;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

import static io.trino.plugin.icebergmv.testing.LakeQueryRunner.CATALOG;

/**
 * Runs statements in one schema, and keeps those that changed something, so that a failure can be replayed in any client.
 */
final class Script
{
    private static final String SOURCES = "";

    private final Server server;
    private final String schema;
    private final List<Step> steps = new ArrayList<>();

    /**
     * @param properties by their names in {@code SET SESSION}
     */
    record Settings(String zone, boolean staged, Map<String, String> properties)
    {
        static final Settings PLAIN = new Settings("UTC", false, Map.of()).withCatalog("query_rewrite", "false");

        Settings inZone(String newZone)
        {
            return new Settings(newZone, staged, properties);
        }

        Settings withCatalog(String property, String value)
        {
            return with(CATALOG + "." + property, value);
        }

        Settings with(String property, String value)
        {
            Map<String, String> changed = new TreeMap<>(properties);
            changed.put(property, value);
            return new Settings(zone, staged, changed);
        }
    }

    record Step(String view, Settings settings, String sql) {}

    Script(Server server, String schema)
    {
        this.server = server;
        this.schema = schema;
    }

    String schema()
    {
        return schema;
    }

    Result read(Settings settings, String sql)
            throws StatementFailure
    {
        Session.SessionBuilder builder = Session.builder(LakeQueryRunner.session())
                .setSchema(schema)
                .setTimeZoneKey(TimeZoneKey.getTimeZoneKey(settings.zone()));
        settings.properties().forEach((name, value) -> {
            if (name.startsWith(CATALOG + ".")) {
                builder.setCatalogSessionProperty(CATALOG, name.substring(CATALOG.length() + 1), value);
            }
            else {
                builder.setSystemProperty(name, value);
            }
        });
        Session session = builder.setSystemProperty("task_concurrency", "2").build();
        if (settings.staged()) {
            return server.run(session, sql);
        }
        Session plainWrites = Session.builder(session)
                .setSystemProperty("use_preferred_write_partitioning", "false")
                .setCatalogSessionProperty(CATALOG, "collect_extended_statistics_on_write", "false")
                .build();
        return server.run(OneTaskOptimizers.inOneTask(plainWrites), sql);
    }

    void changeSource(String sql)
            throws StatementFailure
    {
        changeView(SOURCES, Settings.PLAIN, sql);
    }

    void changeView(String view, Settings settings, String sql)
            throws StatementFailure
    {
        read(settings, sql);
        steps.add(new Step(view, settings, sql));
    }

    /**
     * The statements on the sources and on these views, and then the one that went wrong.
     */
    String replay(Collection<String> views, Settings settings, String sql)
    {
        List<Step> relevant = new ArrayList<>(steps.stream().filter(step -> step.view().equals(SOURCES) || views.contains(step.view())).toList());
        relevant.add(new Step(SOURCES, settings, sql));
        StringBuilder text = new StringBuilder();
        String zone = "";
        Map<String, String> properties = new HashMap<>();
        for (Step step : relevant) {
            if (!step.settings().zone().equals(zone)) {
                zone = step.settings().zone();
                text.append("SET TIME ZONE '%s';\n".formatted(zone));
            }
            step.settings().properties().forEach((name, value) -> {
                if (!value.equals(properties.put(name, value))) {
                    text.append("SET SESSION %s = %s;\n".formatted(name, value.matches("true|false|\\d+") ? value : "'" + value + "'"));
                }
            });
            text.append(step.sql()).append(";\n");
        }
        return text.toString();
    }
}
