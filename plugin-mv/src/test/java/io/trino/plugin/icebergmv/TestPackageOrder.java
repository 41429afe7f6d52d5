package io.trino.plugin.icebergmv;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.stream.Stream;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static java.util.stream.Stream.concat;

@Tag("quick")
final class TestPackageOrder
{
    private static final String ROOT = IcebergMvPlugin.class.getPackageName();
    private static final List<String> LAYERS = concat(
            Stream.of(
                    "function", "algebra", "incremental", "trino", "changes", "view", "catalog", "security",
                    "scan", "maintain", "proof", "refresh", "rewrite", "schedule", "foreign", "system", "connector")
                    .map(name -> ROOT + "." + name + ".."),
            Stream.of(ROOT))
            .toList();

    private final JavaClasses plugin = new ClassFileImporter().importUrl(IcebergMvPlugin.class.getProtectionDomain().getCodeSource().getLocation());

    @Test
    void testEachPackageDependsOnlyOnThoseBeforeIt()
    {
        classes().that().resideInAPackage(ROOT + "..").should().resideInAnyPackage(LAYERS.toArray(String[]::new)).check(plugin);
        for (int layer = 0; layer < LAYERS.size() - 1; layer++) {
            noClasses().that().resideInAPackage(LAYERS.get(layer))
                    .should().dependOnClassesThat().resideInAnyPackage(LAYERS.subList(layer + 1, LAYERS.size()).toArray(String[]::new))
                    .allowEmptyShould(true)
                    .check(plugin);
        }
    }

    // In a real server the plugin's class loader cannot see the engine, though in a test server it can
    @Test
    void testOnlyEngineInternalUsesTrinoMain()
    {
        noClasses().that().resideInAPackage(ROOT + "..")
                .and().resideOutsideOfPackage(ROOT + ".trino.internal..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "io.trino", "io.trino.sql..", "io.trino.metadata..",
                        "io.trino.security..", "io.trino.execution..", "io.trino.operator..", "io.trino.type..")
                .check(plugin);
    }
}
