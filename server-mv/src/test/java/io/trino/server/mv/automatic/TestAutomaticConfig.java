package io.trino.server.mv.automatic;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.airlift.configuration.ConfigurationFactory;
import io.trino.server.mv.automatic.AutomaticConfig.Settings;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

@Tag("quick")
final class TestAutomaticConfig
{
    @Test
    void testOffByDefault()
    {
        assertThat(build(Map.of()).settings()).isEmpty();
    }

    @Test
    void testSomeOfTheSettingsIsAnError()
    {
        Map<String, String> all = withSchema("lake.automatic");
        for (Set<String> some : Sets.powerSet(all.keySet())) {
            if (!some.isEmpty() && some.size() < all.size()) {
                assertThatThrownBy(() -> build(Maps.filterKeys(all, some::contains))).hasMessageContaining("Set the three together");
            }
        }
    }

    @Test
    void testSchemaAsPeopleTypeIt()
    {
        for (String schema : List.of("my-lake.auto", "My-Lake.AUTO ", "\"my-lake\" . \"auto\"")) {
            assertThat(build(withSchema(schema)).settings().orElseThrow())
                    .extracting(Settings::catalog, Settings::schema)
                    .containsExactly(Optional.of("my-lake"), "auto");
        }
        assertThat(build(withSchema("auto")).settings().orElseThrow().catalog()).isEmpty();
        for (String schema : List.of("", "a.b.c", "lake.", "a b")) {
            assertThatThrownBy(() -> build(withSchema(schema))).hasMessageContaining("must name one schema");
        }
    }

    private static Map<String, String> withSchema(String schema)
    {
        return Map.of("mv.auto.schema", schema, "mv.auto.owner", "robot", "mv.auto.max-size", "1GB");
    }

    private static AutomaticConfig build(Map<String, String> properties)
    {
        return new ConfigurationFactory(properties).build(AutomaticConfig.class);
    }
}
