package io.trino.server.mv.saved;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.airlift.json.JsonMapperProvider;
import io.airlift.log.Logger;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

/**
 * A record that is kept as a JSON file with a version. What it holds can be gathered again, so a failure is logged and never thrown.
 */
public final class SavedDocument<T extends Record>
{
    private static final Logger log = Logger.get(SavedDocument.class);
    private static final ObjectMapper MAPPER = new JsonMapperProvider().get();
    private static final String VERSION = "version";
    private static final String CONTENT = "content";

    private final Optional<Path> file;
    private final int version;
    private final Class<T> type;
    private boolean failing;

    /**
     * @param version to be raised when an older release could misread the content. Members may be added without that
     */
    public SavedDocument(SavedDocumentsConfig config, String name, int version, Class<T> type)
    {
        this.file = config.getDirectory().map(directory -> Path.of(directory, name + ".json").toAbsolutePath());
        this.version = version;
        this.type = type;
    }

    /**
     * A file that is damaged or of another version is set aside, so that the next save does not destroy it.
     */
    public synchronized Optional<T> load()
    {
        return file.filter(Files::exists).flatMap(this::read);
    }

    /**
     * After a crash, the file has either this content or the previous one. Only the server's user can read it.
     */
    public synchronized void save(T content)
    {
        file.ifPresent(path -> {
            try {
                write(path, MAPPER.writeValueAsBytes(MAPPER.createObjectNode().put(VERSION, version).putPOJO(CONTENT, content)));
                failing = false;
            }
            catch (IOException | RuntimeException e) {
                if (!failing) {
                    log.warn(e, "Cannot write %s, so a restart loses its latest content. Set mv.data-directory to a writable directory", path);
                }
                failing = true;
            }
        });
    }

    private Optional<T> read(Path path)
    {
        try {
            JsonNode document = MAPPER.readTree(Files.readAllBytes(path));
            if (document.path(VERSION).asInt(-1) != version) {
                throw new IOException("It has version %s, and this release reads version %s".formatted(document.get(VERSION), version));
            }
            return Optional.of(MAPPER.treeToValue(document.required(CONTENT), type));
        }
        catch (IOException | RuntimeException e) {
            Path aside = path.resolveSibling(path.getFileName() + ".unreadable");
            try {
                Files.move(path, aside, REPLACE_EXISTING);
            }
            catch (IOException moveFailure) {
                e.addSuppressed(moveFailure);
            }
            log.warn(e, "Cannot read %s. Starting without it, and keeping it as %s", path, aside.getFileName());
            return Optional.empty();
        }
    }

    private static void write(Path path, byte[] bytes)
            throws IOException
    {
        Path directory = Files.createDirectories(requireNonNull(path.getParent()));
        Path temporary = Files.createTempFile(directory, path.getFileName().toString(), ".tmp");
        try {
            Files.write(temporary, bytes, WRITE, SYNC);
            Files.move(temporary, path, ATOMIC_MOVE);
        }
        finally {
            Files.deleteIfExists(temporary);
        }
    }
}
