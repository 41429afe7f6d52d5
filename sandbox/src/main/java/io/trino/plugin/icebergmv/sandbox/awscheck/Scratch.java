package io.trino.plugin.icebergmv.sandbox.awscheck;

import com.google.common.base.CharMatcher;
import io.trino.plugin.icebergmv.sandbox.SandboxException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.glue.model.Database;
import software.amazon.awssdk.services.glue.model.EntityNotFoundException;
import software.amazon.awssdk.services.glue.model.Table;
import software.amazon.awssdk.services.glue.model.TableInput;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;
import software.amazon.awssdk.services.s3.model.S3Object;

import java.io.PrintStream;
import java.net.URI;
import java.security.SecureRandom;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Locale.ENGLISH;

/**
 * All that one run may create: Glue entries with the names that it hands out, and the files in one new directory.
 * Both carry a random id, and cleaning up deletes these and nothing else.
 */
final class Scratch
{
    private final Account account;
    private final String database;
    private final String catalogId;
    private final String id = "aws_check_" + HexFormat.of().toHexDigits(new SecureRandom().nextLong());
    private final String bucket;
    private final String directory;
    private final Set<String> names = new LinkedHashSet<>();
    private final Deque<AutoCloseable> writers = new ArrayDeque<>();
    private final List<String> leftovers = new ArrayList<>();
    private volatile boolean isClosed;
    private boolean isCleaned;

    /**
     * Only reads.
     */
    Scratch(Account account, Options options)
    {
        this.account = account;
        this.database = options.database;
        URI location = URI.create(CharMatcher.is('/').trimTrailingFrom(options.prefix) + "/" + id + "/");
        this.bucket = location.getAuthority();
        this.directory = location.getPath().substring(1);
        this.catalogId = findDatabase(options.region).catalogId();
        try {
            if (!files("").isEmpty()) {
                throw new SandboxException("There are files in %s already".formatted(location));
            }
        }
        catch (SdkException e) {
            throw new SandboxException("Cannot list %s: %s".formatted(options.prefix, e.getMessage()), e);
        }
    }

    String id()
    {
        return id;
    }

    String database()
    {
        return database;
    }

    String catalogId()
    {
        return catalogId;
    }

    /**
     * The name of an entry that may then be created.
     */
    String name(String suffix)
    {
        return write(() -> {
            names.add(id + "_" + suffix);
            return id + "_" + suffix;
        });
    }

    String location(String subdirectory)
    {
        return "s3://%s/%s%s".formatted(bucket, directory, subdirectory);
    }

    Optional<Table> entry(String name)
    {
        try {
            return Optional.of(account.glue().getTable(request -> request.databaseName(database).name(name)).table());
        }
        catch (EntityNotFoundException _) {
            return Optional.empty();
        }
    }

    Table existingEntry(String name)
    {
        return entry(name).orElseThrow(() -> new SandboxException("Glue has no entry " + name));
    }

    void createEntry(TableInput input)
    {
        write(() -> {
            checkArgument(names.contains(input.name().toLowerCase(ENGLISH)), "Not a name of this run: %s", input.name());
            return account.glue().createTable(request -> request.databaseName(database).tableInput(input));
        });
    }

    /**
     * The keys of the objects in a subdirectory.
     */
    List<String> files(String subdirectory)
    {
        return account.s3().listObjectsV2Paginator(request -> request.bucket(bucket).prefix(directory + subdirectory)).contents().stream()
                .map(S3Object::key)
                .toList();
    }

    HeadObjectResponse describeFile(String key)
    {
        return account.s3().headObject(request -> request.bucket(bucket).key(key));
    }

    /**
     * Makes a call that cleaning up waits for, and cannot be followed by.
     */
    synchronized <T> T write(Supplier<T> call)
    {
        if (isClosed) {
            throw new SandboxException("Cancelled");
        }
        return call.get();
    }

    /**
     * Takes something that writes by itself, to be stopped before anything is deleted.
     */
    void stopFirst(AutoCloseable writer)
    {
        write(() -> writers.add(writer));
    }

    /**
     * Notes something that the run caused and that is not its to delete.
     */
    synchronized void leave(String what)
    {
        leftovers.add(what);
    }

    boolean isClosed()
    {
        return isClosed;
    }

    /**
     * Asks nothing of Trino, which may be what has failed. Only the first call does anything.
     *
     * @return whether everything is gone
     */
    boolean cleanUp(PrintStream out)
    {
        isClosed = true;
        synchronized (this) {
            if (!isCleaned) {
                isCleaned = true;
                deleteEverything();
                leftovers.forEach(out::println);
                out.println(leftovers.isEmpty() ? "Deleted all that the check created." : "Delete these yourself. All else that the check created is gone.");
            }
            return leftovers.isEmpty();
        }
    }

    private void deleteEverything()
    {
        writers.reversed().forEach(writer -> attempt("stop a query or the server", writer));
        for (String name : names) {
            attempt("delete the Glue table %s.%s".formatted(database, name), () -> deleteEntry(name));
        }
        attempt("delete the files in " + location(""), () -> files("").forEach(key -> account.s3().deleteObject(request -> request.bucket(bucket).key(key))));
    }

    // A denied delete of what was never created leaves nothing behind
    private void deleteEntry(String name)
    {
        try {
            account.glue().deleteTable(request -> request.databaseName(database).name(name));
        }
        catch (SdkException e) {
            if (!(e instanceof EntityNotFoundException) && entry(name).isPresent()) {
                throw e;
            }
        }
    }

    private void attempt(String what, AutoCloseable step)
    {
        try {
            step.close();
        }
        catch (Exception e) {
            leftovers.add("Could not %s: %s".formatted(what, e.getMessage()));
        }
    }

    private Database findDatabase(String region)
    {
        Database found;
        try {
            found = account.glue().getDatabase(request -> request.name(database)).database();
        }
        catch (EntityNotFoundException e) {
            throw new SandboxException("Glue has no database %s in %s. Create it first: the check creates none".formatted(database, region), e);
        }
        catch (SdkException e) {
            throw new SandboxException("Cannot read database %s from Glue: %s".formatted(database, e.getMessage()), e);
        }
        if (found.targetDatabase() != null || found.federatedDatabase() != null) {
            throw new SandboxException("Database %s is a resource link or is federated. Name one that this account holds".formatted(database));
        }
        return found;
    }
}
