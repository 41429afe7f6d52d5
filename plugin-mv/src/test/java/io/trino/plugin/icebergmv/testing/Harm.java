package io.trino.plugin.icebergmv.testing;

import com.google.common.primitives.Bytes;
import io.trino.filesystem.Location;
import io.trino.filesystem.memory.MemoryFileSystemCache;
import io.trino.testing.QueryRunner;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

import static io.trino.plugin.icebergmv.connector.ConnectorServices.service;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * What can happen to a file. The server's cache is emptied too, as time would do.
 */
public enum Harm
{
    DELETE(_ -> Optional.empty()),
    TRUNCATE(bytes -> Optional.of(Arrays.copyOf(bytes, bytes.length - 40))),
    /**
     * Leaves a well-formed file with no rows. The header and each block end in the same 16 bytes.
     */
    DROP_AVRO_BLOCKS(bytes -> Optional.of(Arrays.copyOf(bytes, Bytes.indexOf(bytes, Arrays.copyOfRange(bytes, bytes.length - 16, bytes.length)) + 16))),
    OVERWRITE(bytes -> Optional.of("x".repeat(bytes.length).getBytes(US_ASCII))),
    /**
     * A data file keeps its footer, so the damage shows only when a column is decoded.
     */
    OVERWRITE_START(bytes -> {
        Arrays.fill(bytes, 4, 40, (byte) 0xFF);
        return Optional.of(bytes);
    });

    @SuppressWarnings("ImmutableEnumChecker")
    private final Function<byte[], Optional<byte[]>> change;

    Harm(Function<byte[], Optional<byte[]>> change)
    {
        this.change = change;
    }

    /**
     * To each file under the location whose name matches.
     */
    public void inflict(QueryRunner server, String location, String namePattern)
    {
        inflictBehindCache(server, location, namePattern);
        service(server, MemoryFileSystemCache.class).flushCache();
    }

    public void inflictBehindCache(QueryRunner server, String location, String namePattern)
    {
        List<Path> files = ViewFiles.under(LakeQueryRunner.warehouse(server).resolve(Location.of(location).path())).stream()
                .filter(file -> file.getFileName().toString().matches(namePattern))
                .toList();
        assertThat(files).as(namePattern).isNotEmpty();
        try {
            for (Path file : files) {
                Optional<byte[]> content = change.apply(Files.readAllBytes(file));
                Files.delete(file);
                if (content.isPresent()) {
                    Files.write(file, content.get());
                }
            }
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
