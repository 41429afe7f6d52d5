package io.trino.plugin.icebergmv.scan.accelerate;

import com.google.common.hash.HashCode;
import io.airlift.log.Logger;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import java.util.zip.CheckedOutputStream;
import java.util.zip.Checksum;

import static java.util.Comparator.comparing;

/**
 * Fingerprints on a node's own disk. They would confirm a guess at a key, so only the server's user may enter the directory.
 * A file that is missing, damaged or cannot be written only makes the node read a key column again.
 */
final class FingerprintFiles
{
    static final int VERSION = 1;

    private static final Logger log = Logger.get(FingerprintFiles.class);

    private static final Set<PosixFilePermission> OWNER_ONLY = PosixFilePermissions.fromString("rwx------");
    private static final String SUFFIX = ".fingerprints";
    private static final Duration MAX_IDLE = Duration.ofDays(30);
    private static final Duration SWEEP_INTERVAL = Duration.ofHours(1);
    private static final long MIN_FREE_BYTES = 1L << 30;

    private final Path directory;
    private final long maxBytes;
    private final Clock clock;
    private final AtomicBoolean hasWarned = new AtomicBoolean();

    private long bytes;
    private Instant nextSweep = Instant.MIN;

    private record Entry(Path path, long bytes, Instant lastUsed) {}

    FingerprintFiles(Path directory, long maxBytes, Clock clock)
    {
        this.directory = directory;
        this.maxBytes = maxBytes;
        this.clock = clock;
    }

    Optional<RowFingerprints> read(HashCode id)
    {
        Path file = fileOf(id);
        if (!Files.exists(file)) {
            return Optional.empty();
        }
        try {
            checkIsPrivate();
            try (CheckedInputStream checked = new CheckedInputStream(Files.newInputStream(file), checksumFor(id))) {
                DataInputStream input = new DataInputStream(checked);
                RowFingerprints rows = RowFingerprints.readFrom(input);
                if (checked.getChecksum().getValue() != input.readLong()) {
                    throw new IOException("Wrong checksum");
                }
                Files.setLastModifiedTime(file, FileTime.from(clock.instant()));
                return Optional.of(rows);
            }
        }
        catch (IOException | UnsupportedOperationException e) {
            log.debug(e, "Cannot use %s", file);
            return Optional.empty();
        }
    }

    void write(HashCode id, RowFingerprints rows)
    {
        if (rows.bytes() > maxBytes) {
            return;
        }
        try {
            Files.createDirectories(directory, PosixFilePermissions.asFileAttribute(OWNER_ONLY));
            checkIsPrivate();
            makeRoom(rows.bytes());
            if (Files.getFileStore(directory).getUsableSpace() < MIN_FREE_BYTES + rows.bytes()) {
                throw new IOException("The disk is nearly full");
            }
            // With this suffix, one that a crash leaves behind is swept like any other
            Path partial = Files.createTempFile(directory, "partial", SUFFIX);
            try (CheckedOutputStream checked = new CheckedOutputStream(Files.newOutputStream(partial), checksumFor(id))) {
                DataOutputStream output = new DataOutputStream(checked);
                rows.writeTo(output);
                output.writeLong(checked.getChecksum().getValue());
            }
            Files.setLastModifiedTime(partial, FileTime.from(clock.instant()));
            Files.move(partial, fileOf(id), StandardCopyOption.ATOMIC_MOVE);
        }
        catch (IOException | UnsupportedOperationException e) {
            if (!hasWarned.getAndSet(true)) {
                log.warn(e, "Cannot keep fingerprints in %s, so refreshes will read key columns again after a restart", directory);
            }
        }
    }

    // Other catalogs may write to the directory too, so only a listing tells its size
    private synchronized void makeRoom(long newBytes)
            throws IOException
    {
        Instant now = clock.instant();
        if (bytes + newBytes > maxBytes || now.isAfter(nextSweep)) {
            nextSweep = now.plus(SWEEP_INTERVAL);
            List<Entry> entries = list();
            bytes = entries.stream().mapToLong(Entry::bytes).sum();
            // A tenth is freed, so that the next files need no listing
            long target = bytes + newBytes > maxBytes ? maxBytes - maxBytes / 10 : maxBytes;
            for (Entry entry : entries) {
                if (bytes + newBytes > target || entry.lastUsed().plus(MAX_IDLE).isBefore(now)) {
                    Files.deleteIfExists(entry.path());
                    bytes -= entry.bytes();
                }
            }
        }
        bytes += newBytes;
    }

    private List<Entry> list()
            throws IOException
    {
        List<Entry> entries = new ArrayList<>();
        try (DirectoryStream<Path> files = Files.newDirectoryStream(directory, "*" + SUFFIX)) {
            for (Path path : files) {
                File file = path.toFile();
                entries.add(new Entry(path, file.length(), Instant.ofEpochMilli(file.lastModified())));
            }
        }
        entries.sort(comparing(Entry::lastUsed));
        return entries;
    }

    // Whoever could write there could hide rows from a refresh
    private void checkIsPrivate()
            throws IOException
    {
        PosixFileAttributes attributes = Files.readAttributes(directory, PosixFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
        if (!attributes.isDirectory() || !attributes.permissions().equals(OWNER_ONLY) || !attributes.owner().equals(serverUser())) {
            throw new IOException("It must be a directory of the server's own user, with mode 700");
        }
    }

    // In a container, the user may have no name
    private UserPrincipal serverUser()
            throws IOException
    {
        Path process = Path.of("/proc/self");
        return Files.exists(process)
                ? Files.getOwner(process)
                : directory.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName(System.getProperty("user.name"));
    }

    private Path fileOf(HashCode id)
    {
        return directory.resolve("%s-%s%s".formatted(id, VERSION, SUFFIX));
    }

    // So that a file is valid under its own name only
    private static Checksum checksumFor(HashCode id)
    {
        Checksum checksum = new CRC32C();
        checksum.update(id.asBytes());
        return checksum;
    }
}
