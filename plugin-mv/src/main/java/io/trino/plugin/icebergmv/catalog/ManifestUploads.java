package io.trino.plugin.icebergmv.catalog;

import com.google.common.base.Throwables;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.io.StorageCredential;
import org.apache.iceberg.io.SupportsStorageCredentials;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

import static java.util.Objects.requireNonNull;

/**
 * Stores the manifests and manifest lists of one commit side by side. Iceberg writes them one after another, and reads some of them back.
 */
final class ManifestUploads
        implements FileIO, SupportsStorageCredentials
{
    // A larger file is stored before Iceberg goes on, so that a commit of any size holds little memory
    private static final int MAX_HELD_BYTES = 1 << 20;

    private final FileIO storage;
    private final Executor executor;
    private final Map<String, Upload> uploads = new ConcurrentHashMap<>();

    private record Upload(InputFile content, CompletableFuture<Void> stored) {}

    ManifestUploads(FileIO storage, Executor executor)
    {
        this.storage = storage;
        this.executor = executor;
    }

    /**
     * Returns once no upload is under way, and throws if one failed.
     */
    void await()
    {
        try {
            all().join();
        }
        catch (CompletionException e) {
            Throwables.throwIfUnchecked(requireNonNull(e.getCause()));
            throw e;
        }
    }

    /**
     * The storage itself, once no upload can still arrive there.
     */
    FileIO settled()
    {
        all().exceptionally(_ -> null).join();
        return storage;
    }

    private CompletableFuture<Void> all()
    {
        return CompletableFuture.allOf(uploads.values().stream().map(Upload::stored).toArray(CompletableFuture<?>[]::new));
    }

    @Override
    public InputFile newInputFile(String path)
    {
        Upload upload = uploads.get(path);
        return upload == null ? storage.newInputFile(path) : upload.content();
    }

    @Override
    public InputFile newInputFile(String path, long length)
    {
        Upload upload = uploads.get(path);
        return upload == null ? storage.newInputFile(path, length) : upload.content();
    }

    @Override
    public OutputFile newOutputFile(String path)
    {
        return path.endsWith(".avro") ? new HeldFile(path) : storage.newOutputFile(path);
    }

    @Override
    public void deleteFile(String path)
    {
        settled().deleteFile(path);
        uploads.remove(path);
    }

    @Override
    public Map<String, String> properties()
    {
        return storage.properties();
    }

    @Override
    public List<StorageCredential> credentials()
    {
        return storage instanceof SupportsStorageCredentials vended ? vended.credentials() : List.of();
    }

    @Override
    public void setCredentials(List<StorageCredential> credentials)
    {
        throw new UnsupportedOperationException("The credentials are those of the table's own storage");
    }

    private void upload(String path, byte[] content)
    {
        if (content.length > MAX_HELD_BYTES) {
            store(path, content);
            return;
        }
        uploads.put(path, new Upload(new InMemoryInputFile(path, content), CompletableFuture.runAsync(() -> store(path, content), executor)));
    }

    private void store(String path, byte[] content)
    {
        try (OutputStream output = storage.newOutputFile(path).create()) {
            output.write(content);
        }
        catch (IOException e) {
            throw new UncheckedIOException("Cannot write " + path, e);
        }
    }

    private final class HeldFile
            implements OutputFile
    {
        private final String path;

        HeldFile(String path)
        {
            this.path = path;
        }

        @Override
        public PositionOutputStream create()
        {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            return new PositionOutputStream()
            {
                private boolean closed;

                @Override
                public long getPos()
                {
                    return bytes.size();
                }

                @Override
                public void write(int value)
                {
                    bytes.write(value);
                }

                @Override
                public void write(byte[] values, int offset, int length)
                {
                    bytes.write(values, offset, length);
                }

                @Override
                public void close()
                {
                    if (!closed) {
                        closed = true;
                        upload(path, bytes.toByteArray());
                    }
                }
            };
        }

        @Override
        public PositionOutputStream createOrOverwrite()
        {
            return create();
        }

        @Override
        public String location()
        {
            return path;
        }

        @Override
        public InputFile toInputFile()
        {
            return newInputFile(path);
        }
    }
}
