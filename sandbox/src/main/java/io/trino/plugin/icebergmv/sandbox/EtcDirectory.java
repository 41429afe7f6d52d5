package io.trino.plugin.icebergmv.sandbox;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import java.util.stream.Stream;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.FileVisitOption.FOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;

/**
 * Lays configuration files over those already in a directory.
 */
final class EtcDirectory
{
    private EtcDirectory() {}

    static void overlay(Path source, Path target)
            throws IOException
    {
        List<Path> files;
        try (Stream<Path> paths = Files.walk(source, FOLLOW_LINKS)) {
            files = paths.filter(Files::isRegularFile).toList();
        }
        for (Path file : files) {
            Path destination = target.resolve(source.relativize(file));
            Files.createDirectories(destination.getParent());
            if (Files.exists(destination) && amendsDefaults(file)) {
                amend(destination, file);
            }
            else {
                Files.copy(file, destination, REPLACE_EXISTING);
            }
        }
    }

    // A catalog that names its connector is complete, and would be refused with the settings of another
    private static boolean amendsDefaults(Path file)
            throws IOException
    {
        return file.toString().endsWith(".properties") && !load(file).containsKey("connector.name");
    }

    private static void amend(Path file, Path changes)
            throws IOException
    {
        // Of two lines with one key, the later holds
        Files.writeString(file, Files.readString(file, ISO_8859_1) + "\n" + Files.readString(changes, ISO_8859_1), ISO_8859_1);
    }

    private static Properties load(Path file)
            throws IOException
    {
        Properties properties = new Properties();
        try (Reader reader = Files.newBufferedReader(file, ISO_8859_1)) {
            properties.load(reader);
        }
        return properties;
    }
}
