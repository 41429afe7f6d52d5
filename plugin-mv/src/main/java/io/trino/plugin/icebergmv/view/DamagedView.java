package io.trino.plugin.icebergmv.view;

import com.fasterxml.jackson.core.JacksonException;
import com.google.common.base.Ascii;
import com.google.common.base.Throwables;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.ValidationException;

import java.io.FileNotFoundException;
import java.util.List;
import java.util.Optional;
import java.util.zip.ZipException;

import static io.trino.plugin.icebergmv.view.ViewErrorCode.MATERIALIZED_VIEW_DAMAGED;

/**
 * A view that can be listed, dropped and replaced, and nothing else.
 *
 * @param table empty if the metadata file itself cannot be read
 * @param mayRecover whether the fault may be the storage's and not the view's. Such a view cannot be replaced, which would delete it
 */
public record DamagedView(SchemaTableName name, Optional<TableMetadata> table, String cause, boolean mayRecover)
        implements ViewEntry
{
    private static final int MAX_CAUSE_LENGTH = 200;
    private static final List<Class<? extends Exception>> SIGNS_OF_DAMAGE = List.of(
            FileNotFoundException.class,
            NotFoundException.class,
            JacksonException.class,
            ZipException.class,
            IllegalArgumentException.class,
            ValidationException.class);

    public static DamagedView unreadable(SchemaTableName name, RuntimeException failure)
    {
        List<Throwable> causes = Throwables.getCausalChain(failure);
        return new DamagedView(
                name,
                Optional.empty(),
                "its metadata file cannot be read (%s)".formatted(Ascii.truncate(String.valueOf(causes.getLast().getMessage()), MAX_CAUSE_LENGTH, "...")),
                causes.stream().noneMatch(found -> SIGNS_OF_DAMAGE.stream().anyMatch(sign -> sign.isInstance(found))));
    }

    public String message()
    {
        return "Materialized view '%s' cannot be used, because %s. %s".formatted(name, cause, mayRecover
                ? "Try again once the storage can be read. If it never will be, DROP MATERIALIZED VIEW still works on it"
                : "DROP MATERIALIZED VIEW and CREATE OR REPLACE MATERIALIZED VIEW still work on it");
    }

    public TrinoException error()
    {
        return new TrinoException(MATERIALIZED_VIEW_DAMAGED, message());
    }

    @Override
    public MaterializedView usable()
    {
        throw error();
    }
}
