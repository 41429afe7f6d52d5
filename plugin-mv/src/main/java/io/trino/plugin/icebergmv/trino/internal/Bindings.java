package io.trino.plugin.icebergmv.trino.internal;

import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.NotMaintainableException;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.spi.type.Type;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.analyzer.Field;
import io.trino.sql.analyzer.FieldId;
import io.trino.sql.analyzer.RelationType;
import io.trino.sql.tree.Node;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.HIDDEN_COLUMN;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.UNSUPPORTED_CONSTRUCT;
import static java.util.Objects.requireNonNull;

/**
 * What the binders of one query share: the column that now stands for each field that Trino resolved.
 */
final class Bindings
{
    private final Analysis analysis;
    private final StoredQuery stored;
    private final Map<FieldId, Column> columns = new HashMap<>();
    private final Map<Column, String> hidden = new HashMap<>();
    private int viewDepth;

    Bindings(Analysis analysis, StoredQuery stored)
    {
        this.analysis = analysis;
        this.stored = stored;
    }

    Analysis analysis()
    {
        return analysis;
    }

    /**
     * The definition whose defaults apply here, unless this is inside a logical view, which has its own.
     */
    Optional<StoredQuery> defaults()
    {
        return viewDepth == 0 ? Optional.of(stored) : Optional.empty();
    }

    <T> T insideView(Supplier<T> work)
    {
        viewDepth++;
        T result = work.get();
        viewDepth--;
        return result;
    }

    void define(Node node, List<Column> fields)
    {
        for (int i = 0; i < fields.size(); i++) {
            define(new FieldId(analysis.getScope(node).getRelationId(), i), fields.get(i));
        }
    }

    void define(FieldId field, Column column)
    {
        columns.put(field, column);
    }

    void hide(Column column, String name)
    {
        hidden.put(column, name);
    }

    Column column(FieldId field)
    {
        return readable(requireNonNull(columns.get(field), "field is not bound"));
    }

    Column readable(Column column)
    {
        if (hidden.containsKey(column)) {
            throw new NotMaintainableException(
                    HIDDEN_COLUMN,
                    "The hidden column %s can change while no row does".formatted(hidden.get(column)),
                    "Leave it out of the query");
        }
        return column;
    }

    List<Column> visibleFields(Node node, Bound bound)
    {
        RelationType type = analysis.getOutputDescriptor(node);
        return IntStream.range(0, type.getAllFieldCount())
                .filter(i -> !type.getFieldByIndex(i).isHidden())
                .mapToObj(bound.fields()::get)
                .collect(toImmutableList());
    }

    List<Type> fieldTypes(Node node)
    {
        return analysis.getOutputDescriptor(node).getAllFields().stream().map(Field::getType).collect(toImmutableList());
    }

    static NotMaintainableException unsupported(String construct)
    {
        return new NotMaintainableException(
                UNSUPPORTED_CONSTRUCT,
                construct + " has no incremental rule",
                "Express it another way, or apply it when reading the view");
    }
}
