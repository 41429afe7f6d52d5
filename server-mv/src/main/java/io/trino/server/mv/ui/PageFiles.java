package io.trino.server.mv.ui;

import com.google.common.io.Files;
import com.google.common.io.Resources;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.regex.Pattern;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

/**
 * Finds the page's own files and those of its libraries on the class path.
 */
final class PageFiles
{
    private static final Pattern OWN_NAME = Pattern.compile("[a-z-]+\\.(html|js|css)");
    private static final Map<String, String> WEB_JAR_OF_FILE = Map.of(
            "cytoscape.min.js", "cytoscape",
            "uPlot.iife.min.js", "uplot",
            "uPlot.min.css", "uplot");

    private PageFiles() {}

    static Optional<PageFile> read(String name)
            throws IOException
    {
        Optional<URL> location = locate(name);
        if (location.isEmpty()) {
            return Optional.empty();
        }
        String extension = Files.getFileExtension(name);
        String mediaType = "text/%s; charset=utf-8".formatted(extension.equals("js") ? "javascript" : extension);
        return Optional.of(new PageFile(mediaType, Resources.toString(location.orElseThrow(), UTF_8)));
    }

    private static Optional<URL> locate(String name)
            throws IOException
    {
        String webJar = WEB_JAR_OF_FILE.get(name);
        if (webJar != null) {
            return Optional.of(Resources.getResource(PageFiles.class, "/META-INF/resources/webjars/%s/%s/dist/%s".formatted(webJar, version(webJar), name)));
        }
        return Optional.of(name).filter(OWN_NAME.asMatchPredicate()).map(PageFiles.class::getResource);
    }

    private static String version(String webJar)
            throws IOException
    {
        Properties properties = new Properties();
        try (InputStream input = Resources.getResource(PageFiles.class, "/META-INF/maven/org.webjars.npm/%s/pom.properties".formatted(webJar)).openStream()) {
            properties.load(input);
        }
        return requireNonNull(properties.getProperty("version"), "version is null");
    }

    record PageFile(String mediaType, String text) {}
}
