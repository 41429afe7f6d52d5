package io.trino.plugin.icebergmv.connector;

import com.google.common.base.Defaults;
import com.google.common.reflect.Reflection;
import com.google.inject.Provider;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaMethod;
import com.tngtech.archunit.core.domain.JavaMethodCall;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.trino.plugin.hive.parquet.ParquetPageSource;
import io.trino.plugin.iceberg.IcebergConnector;
import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.iceberg.IcebergPageSink;
import io.trino.plugin.iceberg.IcebergPageSinkProvider;
import io.trino.plugin.iceberg.IcebergPageSourceProvider;
import io.trino.plugin.iceberg.IcebergSplitManager;
import io.trino.plugin.iceberg.IcebergTransactionManager;
import io.trino.plugin.iceberg.catalog.IcebergTableOperationsProvider;
import io.trino.plugin.iceberg.catalog.TrinoCatalog;
import io.trino.plugin.iceberg.catalog.TrinoCatalogFactory;
import io.trino.plugin.iceberg.functions.IcebergFunctionProvider;
import io.trino.plugin.icebergmv.IcebergMvPlugin;
import io.trino.plugin.icebergmv.refresh.run.RefreshMetadata;
import io.trino.plugin.icebergmv.refresh.run.RefreshTarget;
import io.trino.plugin.icebergmv.refresh.write.RefreshPageSinks;
import io.trino.plugin.icebergmv.scan.FileScanPageSources;
import io.trino.plugin.icebergmv.scan.pinned.FileScanMetadata;
import io.trino.plugin.icebergmv.security.ForwardingTrinoCatalog;
import io.trino.plugin.icebergmv.security.TablesOnly;
import io.trino.spi.connector.Connector;
import io.trino.spi.connector.ConnectorMetadata;
import io.trino.spi.connector.ConnectorPageSink;
import io.trino.spi.connector.ConnectorPageSinkProvider;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.ConnectorPageSourceProvider;
import io.trino.spi.connector.ConnectorPageSourceProviderFactory;
import io.trino.spi.connector.ConnectorSplitManager;
import io.trino.spi.connector.ConnectorSplitSource;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.function.FunctionProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static com.google.common.collect.MoreCollectors.onlyElement;
import static io.trino.plugin.icebergmv.connector.MetadataRouter.overrides;
import static io.trino.testing.InterfaceTestUtils.assertAllMethodsOverridden;
import static io.trino.testing.InterfaceTestUtils.assertProperForwardingMethodsAreCalled;
import static java.lang.reflect.Modifier.isPublic;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * What the wrappers of Trino's Iceberg connector assume of it. These fail when a new version of Trino adds a method.
 */
@Tag("quick")
final class TestForwarding
{
    private static final JavaClasses PLUGIN = new ClassFileImporter().importUrl(IcebergMvPlugin.class.getProtectionDomain().getCodeSource().getLocation());

    @Test
    void testCatalogForwardsEverything()
    {
        assertAllMethodsOverridden(TrinoCatalog.class, ForwardingTrinoCatalog.class);
        assertProperForwardingMethodsAreCalled(TrinoCatalog.class, catalog -> new ForwardingTrinoCatalog(catalog) {});
    }

    @Test
    void testProceduresCallOnlyGuardedMethods()
    {
        JavaClasses procedures = new ClassFileImporter().importPackages("io.trino.plugin.iceberg.procedure", "io.trino.plugin.iceberg.functions");
        Set<String> guarded = Stream.of(TablesOnly.class.getDeclaredMethods()).map(Method::getName).collect(toImmutableSet());
        assertThat(procedures.stream()
                .flatMap(type -> type.getMethodCallsFromSelf().stream())
                .filter(call -> call.getTargetOwner().isEquivalentTo(TrinoCatalog.class))
                .map(JavaMethodCall::getName))
                .contains("registerTable")
                .allMatch(name -> guarded.contains(name) || name.equals("namespaceExists"));

        List<Class<?>> provided = Stream.of(IcebergOverrides.class.getDeclaredMethods())
                .filter(method -> List.of(method.getParameterTypes()).contains(TablesOnly.Factory.class))
                .<Class<?>>map(Method::getReturnType)
                .toList();
        assertThat(procedures.stream()
                .filter(type -> type.isAssignableTo(Provider.class))
                .flatMap(type -> type.getConstructors().stream())
                .filter(constructor -> constructor.getRawParameterTypes().stream().anyMatch(type -> type.isEquivalentTo(TrinoCatalogFactory.class)))
                .<Class<?>>map(constructor -> constructor.getOwner().reflect()))
                .containsExactlyInAnyOrderElementsOf(provided);
    }

    @Test
    void testWrappersOverrideWhatTrinoDoes()
    {
        assertOverridesLike(Connector.class, IcebergConnector.class, IcebergMvConnector.class);
        assertOverridesLike(ConnectorSplitManager.class, IcebergSplitManager.class, IcebergMvSplitManager.class);
        assertOverridesLike(ConnectorPageSinkProvider.class, IcebergPageSinkProvider.class, RefreshPageSinks.class);
        assertOverridesLike(ConnectorPageSourceProvider.class, IcebergPageSourceProvider.class, FileScanPageSources.class);
        assertOverridesLike(ConnectorPageSourceProvider.class, IcebergPageSourceProvider.class, only(ConnectorPageSourceProvider.class, "CorrectedReader"));
        // The time spent validating ORC files is only a statistic
        assertOverridesLike(ConnectorPageSink.class, IcebergPageSink.class, only(ConnectorPageSink.class, "ExactWriter"), "getValidationCpuNanos");
        assertOverridesLike(ConnectorPageSink.class, IcebergPageSink.class, only(ConnectorPageSink.class, "RefreshPageSink"), "getValidationCpuNanos");
        assertOverridesLike(FunctionProvider.class, IcebergFunctionProvider.class, IcebergMvFunctions.class);
        assertAllMethodsOverridden(IcebergTableOperationsProvider.class, only(IcebergTableOperationsProvider.class, "AuthorizedTableOperations"));
        assertAllMethodsOverridden(ConnectorSplitSource.class, only(ConnectorSplitSource.class, "ScanSplits"));
        // The engine counts the rows that it yields, and readers report their memory to a context
        assertOverridesLike(
                ConnectorPageSource.class,
                ParquetPageSource.class,
                only(ConnectorPageSource.class, "NarrowedPageSource"),
                "getCompletedPositions",
                "getMemoryUsage");
        // The factory of page sources is a lambda
        assertThat(ConnectorPageSourceProviderFactory.class.getMethods()).hasSize(1);
        assertThat(Stream.of(IcebergTransactionManager.class.getDeclaredMethods()).filter(method -> isPublic(method.getModifiers())))
                .isNotEmpty()
                .allMatch(method -> overrides(OpenTransactions.class, method));
    }

    @Test
    void testEveryCallAboutViewsHasAPart()
    {
        assertThat(Stream.of(ConnectorMetadata.class.getMethods())
                .filter(method -> method.getName().contains("MaterializedView") && overrides(IcebergMetadata.class, method)))
                .isNotEmpty()
                .allMatch(TestForwarding::isRouted);
    }

    @Test
    void testNoOverloadOrDefaultGetsRoundAPart()
    {
        Set<String> routed = Stream.of(ConnectorMetadata.class.getMethods()).filter(TestForwarding::isRouted).map(Method::getName).collect(toImmutableSet());
        // A default that runs in Trino's metadata calls Trino's metadata, and not the router
        List<String> unrouted = new ClassFileImporter().importClass(ConnectorMetadata.class).getMethods().stream()
                .filter(method -> !isRouted(method.reflect()))
                // The engine calls the overload that replaces it
                .filter(method -> !(method.getName().equals("getMaterializedViewFreshness") && method.isAnnotatedWith(Deprecated.class)))
                .filter(method -> routed.contains(method.getName())
                        || (!overrides(IcebergMetadata.class, method.reflect()) && method.getMethodCallsFromSelf().stream()
                        .anyMatch(call -> call.getTargetOwner().equals(method.getOwner()) && routed.contains(call.getName()))))
                .map(JavaMethod::getFullName)
                .toList();
        assertThat(unrouted).isEmpty();
    }

    @Test
    void testHandleIsFoundInAnyPosition()
    {
        RefreshTarget handle = new RefreshTarget(new SchemaTableName("schema", "view"));
        ConnectorMetadata router = MetadataRouter.route(Map.of(RefreshTarget.class, failingWith("owner")), List.of(), failingWith("tables"));
        int laterPositions = 0;
        for (Method method : ConnectorMetadata.class.getMethods()) {
            for (int position = 0; position < method.getParameterCount(); position++) {
                if (method.getParameterTypes()[position] == ConnectorTableHandle.class) {
                    Object[] arguments = Stream.of(method.getParameterTypes()).map(Defaults::defaultValue).toArray();
                    assertThatThrownBy(() -> method.invoke(router, arguments)).hasRootCauseMessage("tables");
                    arguments[position] = handle;
                    assertThatThrownBy(() -> method.invoke(router, arguments), "%s", method).hasRootCauseMessage("owner");
                    laterPositions += position > 1 ? 1 : 0;
                }
            }
        }
        assertThat(laterPositions).isPositive();
    }

    @Test
    void testAmbiguousRoutesAreRefused()
    {
        assertThatThrownBy(() -> MetadataRouter.route(Map.of(), List.of(failingWith("first"), failingWith("second")), failingWith("tables")))
                .hasMessageContaining("Two parts override");
        assertThatThrownBy(() -> MetadataRouter.route(Map.of(ConnectorTableHandle.class, failingWith("owner")), List.of(), failingWith("tables")))
                .hasMessageContaining("not final");
    }

    private static ConnectorMetadata failingWith(String message)
    {
        return Reflection.newProxy(ConnectorMetadata.class, (_, _, _) -> {
            throw new IllegalStateException(message);
        });
    }

    private static boolean isRouted(Method method)
    {
        return implementations(ConnectorMetadata.class)
                .filter(part -> part != FileScanMetadata.class && part != RefreshMetadata.class)
                .anyMatch(part -> overrides(part, method));
    }

    private static <I> void assertOverridesLike(Class<I> type, Class<? extends I> trinos, Class<? extends I> ours, String... exceptions)
    {
        Set<Method> excluded = Stream.of(type.getMethods())
                .filter(method -> (!overrides(trinos, method) && !overrides(ours, method)) || List.of(exceptions).contains(method.getName()))
                .collect(toImmutableSet());
        assertAllMethodsOverridden(type, ours, excluded);
    }

    private static <I> Class<? extends I> only(Class<I> type, String name)
    {
        return implementations(type).filter(found -> found.getName().contains(name)).collect(onlyElement());
    }

    private static <I> Stream<Class<? extends I>> implementations(Class<I> type)
    {
        return PLUGIN.stream().filter(found -> found.isAssignableTo(type)).map(found -> found.reflect().asSubclass(type));
    }
}
