package io.trino.plugin.icebergmv.trino;

import com.google.inject.Key;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.spi.connector.ConnectorContext;
import io.trino.spi.connector.ConnectorExpressionEvaluator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URL;
import java.util.Set;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

@Tag("quick")
final class TestCompatibility
{
    private static final ClassLoader ENGINE = ConnectorContext.class.getClassLoader();

    private final ConnectorContext context = new ConnectorContext()
    {
        @Override
        public ConnectorExpressionEvaluator getExpressionEvaluator()
        {
            return new Lake().server().getCoordinator().getInstance(Key.get(ConnectorExpressionEvaluator.class));
        }
    };

    @Test
    void testMissingFunction()
    {
        assertThat(Compatibility.probe(context, ENGINE, Set.of("abs", "sum")).differences()).isEmpty();
        assertThat(Compatibility.probe(context, ENGINE, Set.of("abs", "withdrawn")).differences())
                .containsExactly("built-in functions [withdrawn] are missing");
    }

    @Test
    void testRenamedFrames()
    {
        assertThat(Compatibility.probe(context, renaming("visitTable", "visitTabl2"), Set.of()).differences())
                .singleElement().asString().contains("has no method visitTable");
        assertThat(Compatibility.probe(context, renaming("getSystemTable", "getSystemTabl2"), Set.of()).differences())
                .hasSize(3).allMatch(difference -> difference.endsWith("that calls getSystemTable"));
        assertThat(Compatibility.probe(context, ClassLoader.getPlatformClassLoader(), Set.of()).differences())
                .hasSameSizeAs(EngineFrame.values()).allMatch(difference -> difference.endsWith("is missing"));
    }

    @Test
    void testExtensionOfAnotherRelease()
    {
        assertThat(Compatibility.probe(context, withExtension(true), Set.of()).differences()).isEmpty();
        assertThat(Compatibility.probe(context, withExtension(false), Set.of()).differences()).containsExactly("its server extension is of another release");
    }

    private static ClassLoader withExtension(boolean hasProtocol)
    {
        return new ClassLoader()
        {
            @Override
            public URL getResource(String name)
            {
                return super.getResource(name.endsWith("MvServer.class") ? "java/lang/Object.class" : name);
            }

            @Override
            public Class<?> loadClass(String name)
                    throws ClassNotFoundException
            {
                return super.loadClass(hasProtocol ? name : name.replace("Protocol", "Missing"));
            }
        };
    }

    // Names of one length keep the class file valid
    private static ClassLoader renaming(String from, String to)
    {
        return new ClassLoader()
        {
            @Override
            public InputStream getResourceAsStream(String name)
            {
                try (InputStream input = ENGINE.getResourceAsStream(name)) {
                    return new ByteArrayInputStream(new String(input.readAllBytes(), ISO_8859_1).replace(from, to).getBytes(ISO_8859_1));
                }
                catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
        };
    }
}
