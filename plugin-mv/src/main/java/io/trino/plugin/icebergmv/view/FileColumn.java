package io.trino.plugin.icebergmv.view;

import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.type.Type;
import io.trino.spi.type.TypeOperators;

import java.util.Optional;

import static java.util.Locale.ENGLISH;

/**
 * A column of a query's own type, and the fields of the data files that hold it.
 *
 * @param zoneField the exact form of each value that {@code field} holds without its zone; NULL for the others
 */
public record FileColumn(String name, Type type, Form form, IcebergColumnHandle field, Optional<IcebergColumnHandle> zoneField)
        implements ColumnHandle
{
    public static FileColumn plain(String name, IcebergColumnHandle field)
    {
        return new FileColumn(name.toLowerCase(ENGLISH), field.getType(), Form.PLAIN, field, Optional.empty());
    }

    public ValueCodec codec(TypeOperators operators)
    {
        return switch (form) {
            case PLAIN -> ValueCodec.unchanged(type);
            case FOR_READERS -> ValueCodec.forReaders(type, operators);
            case EXACT -> ValueCodec.exact(type, operators);
        };
    }

    @Override
    public String toString()
    {
        return name + ":" + type.getDisplayName();
    }

    public enum Form
    {
        PLAIN,
        FOR_READERS,
        EXACT,
    }
}
