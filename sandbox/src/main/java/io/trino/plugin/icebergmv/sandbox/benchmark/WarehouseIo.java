package io.trino.plugin.icebergmv.sandbox.benchmark;

import org.apache.iceberg.Files;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.io.SeekableInputStream;

import java.io.File;

import static com.google.common.base.Verify.verify;

/**
 * Gives Iceberg's library the files that the server knows by {@code local:///} locations.
 */
record WarehouseIo(File warehouse)
        implements FileIO
{
    @Override
    public InputFile newInputFile(String location)
    {
        return new LocatedFile(location, resolve(location));
    }

    @Override
    public OutputFile newOutputFile(String location)
    {
        return new LocatedFile(location, resolve(location));
    }

    @Override
    public void deleteFile(String location)
    {
        verify(resolve(location).delete(), "Cannot delete %s", location);
    }

    private File resolve(String location)
    {
        return new File(warehouse, location.substring("local:///".length()));
    }

    private record LocatedFile(String location, File file)
            implements InputFile, OutputFile
    {
        @Override
        public long getLength()
        {
            return file.length();
        }

        @Override
        public boolean exists()
        {
            return file.exists();
        }

        @Override
        public SeekableInputStream newStream()
        {
            return Files.localInput(file).newStream();
        }

        @Override
        public PositionOutputStream create()
        {
            return Files.localOutput(file).create();
        }

        @Override
        public PositionOutputStream createOrOverwrite()
        {
            return Files.localOutput(file).createOrOverwrite();
        }

        @Override
        public InputFile toInputFile()
        {
            return this;
        }
    }
}
