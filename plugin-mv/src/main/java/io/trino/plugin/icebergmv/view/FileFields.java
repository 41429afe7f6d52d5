package io.trino.plugin.icebergmv.view;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.incremental.Store;
import io.trino.spi.type.Type;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.iceberg.IcebergUtil.getColumnHandle;
import static io.trino.plugin.iceberg.TypeConverter.toIcebergTypeForNewColumn;
import static java.util.Locale.ENGLISH;

/**
 * Where a view's columns, and then its state columns, sit in its data files.
 * Whatever is not a declared column has a field id that the table's schema lacks, so other readers never see it.
 *
 * @param fileSchema the table's columns, and then the private fields
 */
public record FileFields(Schema fileSchema, List<FileColumn> columns)
{
    private static final int FIRST_PRIVATE_FIELD_ID = 1_000_000_000;
    private static final int FIRST_HIDDEN_FIELD_ID = 1_500_000_000;

    public static boolean isPrivateField(int fieldId)
    {
        return fieldId >= FIRST_PRIVATE_FIELD_ID;
    }

    /**
     * What the names of private fields start with, and no column's name does.
     */
    public static String privatePrefix(Schema tableSchema)
    {
        return Sql.unusedPrefix("_iceberg_mv_", Lists.transform(tableSchema.columns(), NestedField::name));
    }

    public static FileFields of(Store store, Schema tableSchema, int declaredColumns, TypeManager typeManager)
    {
        List<Type> types = store.types();
        if (store.isPrivate()) {
            return ofPrivateStore(tableSchema, types, typeManager);
        }
        return visible(tableSchema, types.subList(0, declaredColumns), types.subList(declaredColumns, types.size()), typeManager);
    }

    /**
     * The rows on the main branch. The fields that hold time zones get their ids first, so that the declared columns can be read without knowing the state.
     */
    public static FileFields visible(Schema tableSchema, List<Type> declaredTypes, List<Type> stateTypes, TypeManager typeManager)
    {
        PrivateFields fields = new PrivateFields(tableSchema, FIRST_PRIVATE_FIELD_ID, typeManager);
        ImmutableList.Builder<FileColumn> columns = ImmutableList.builder();
        for (int index = 0; index < declaredTypes.size(); index++) {
            Type type = declaredTypes.get(index);
            IcebergColumnHandle field = getColumnHandle(tableSchema.columns().get(index), typeManager);
            Optional<IcebergColumnHandle> zoneField = Optional.of(type)
                    .filter(_ -> ValueCodec.forReaders(type, typeManager.getTypeOperators()).losesZone())
                    .map(fields::add);
            columns.add(new FileColumn(field.getName().toLowerCase(ENGLISH), type, FileColumn.Form.FOR_READERS, field, zoneField));
        }
        stateTypes.forEach(type -> columns.add(fields.addColumn(type)));
        return new FileFields(fields.schema(), columns.build());
    }

    /**
     * The rows of a private store, such as the hidden ones. Their declared columns are NULL, so reading the branch reveals no value.
     */
    private static FileFields ofPrivateStore(Schema tableSchema, List<Type> types, TypeManager typeManager)
    {
        PrivateFields fields = new PrivateFields(tableSchema, FIRST_HIDDEN_FIELD_ID, typeManager);
        List<FileColumn> columns = types.stream().map(fields::addColumn).collect(toImmutableList());
        return new FileFields(fields.schema(), columns);
    }

    private static final class PrivateFields
    {
        private final List<NestedField> fields;
        private final String prefix;
        private final AtomicInteger nextId;
        private final TypeManager typeManager;

        PrivateFields(Schema tableSchema, int firstId, TypeManager typeManager)
        {
            this.fields = new ArrayList<>(tableSchema.columns());
            this.prefix = privatePrefix(tableSchema);
            this.nextId = new AtomicInteger(firstId);
            this.typeManager = typeManager;
        }

        FileColumn addColumn(Type type)
        {
            IcebergColumnHandle field = add(type);
            return new FileColumn(field.getName(), type, FileColumn.Form.EXACT, field, Optional.empty());
        }

        IcebergColumnHandle add(Type type)
        {
            int id = nextId.getAndIncrement();
            Type stored = ValueCodec.exact(type, typeManager.getTypeOperators()).storedType();
            fields.add(NestedField.optional(id, prefix + id, toIcebergTypeForNewColumn(stored, nextId)));
            return getColumnHandle(fields.getLast(), typeManager);
        }

        Schema schema()
        {
            return new Schema(fields);
        }
    }
}
