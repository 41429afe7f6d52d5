package io.trino.plugin.icebergmv.view;

import com.google.common.base.Throwables;
import io.trino.filesystem.TrinoFileSystem;
import io.trino.plugin.iceberg.IcebergErrorCode;
import io.trino.spi.ErrorCode;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.RESTException;
import software.amazon.awssdk.core.exception.SdkException;

import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.InterruptedIOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_BAD_DATA;
import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_CANNOT_OPEN_SPLIT;
import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_CURSOR_ERROR;
import static java.util.stream.Collectors.joining;

/**
 * What a failure to read a file says about the file itself. Throttling, an outage or a refusal says nothing.
 */
public enum FileFault
{
    /**
     * The storage has no such file, or a shorter one. Ask it again before acting: a local file system reports a refusal in the same way.
     */
    LOST(ViewErrorCode.MATERIALIZED_VIEW_FILE_LOST, "is lost"),
    /**
     * The storage gave the bytes, and the reader refused them.
     */
    CORRUPT(ViewErrorCode.MATERIALIZED_VIEW_FILE_CORRUPT, "is corrupt");

    private static final String FILE_SYSTEMS = TrinoFileSystem.class.getPackageName() + ".";
    private static final Set<ErrorCode> READ_ERRORS = Stream.of(ICEBERG_BAD_DATA, ICEBERG_CANNOT_OPEN_SPLIT, ICEBERG_CURSOR_ERROR)
            .map(IcebergErrorCode::toErrorCode)
            .collect(toImmutableSet());

    private final ViewErrorCode code;
    private final String description;

    FileFault(ViewErrorCode code, String description)
    {
        this.code = code;
        this.description = description;
    }

    public static Optional<FileFault> of(Throwable failure)
    {
        List<Throwable> causes = Throwables.getCausalChain(failure);
        if (causes.stream().anyMatch(FileFault::isLoss)) {
            return Optional.of(LOST);
        }
        return causes.stream().anyMatch(FileFault::hasOtherCause) ? Optional.empty() : Optional.of(CORRUPT);
    }

    /**
     * The fault in an {@link #error}, of which only the code and the message reach the coordinator.
     */
    public static Optional<FileFault> reportedBy(TrinoException error)
    {
        return Stream.of(values()).filter(fault -> fault.code.toErrorCode().equals(error.getErrorCode())).findFirst();
    }

    /**
     * @param locations a data file and its delete files
     */
    public TrinoException error(SchemaTableName view, List<String> locations, Throwable cause)
    {
        String message = "Materialized view %s cannot be read, because %s. Run the statement again, and refresh the view to rebuild it";
        return new TrinoException(code, message.formatted(view, describe(locations)), cause);
    }

    public String describe(List<String> locations)
    {
        return "its file %s %s".formatted(locations.stream().map(FileFault::fileName).collect(joining(" or ")), description);
    }

    public static String fileName(String location)
    {
        return location.substring(location.lastIndexOf('/') + 1);
    }

    private static boolean isLoss(Throwable cause)
    {
        return cause instanceof FileNotFoundException ||
                cause instanceof NotFoundException ||
                (cause instanceof EOFException && isFromStorage(cause));
    }

    private static boolean hasOtherCause(Throwable cause)
    {
        return switch (cause) {
            case TrinoException known -> !READ_ERRORS.contains(known.getErrorCode());
            case InterruptedException _, InterruptedIOException _, CancellationException _, RejectedExecutionException _ -> true;
            case SdkException _, RESTException _, Error _ -> true;
            default -> isFromStorage(cause);
        };
    }

    // Storage clients and decoders throw the same types, so only the place tells them apart
    private static boolean isFromStorage(Throwable cause)
    {
        return Stream.of(cause.getStackTrace()).anyMatch(frame -> frame.getClassName().startsWith(FILE_SYSTEMS));
    }
}
