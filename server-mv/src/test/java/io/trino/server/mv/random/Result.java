package io.trino.server.mv.random;

import com.google.common.collect.ImmutableMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import io.trino.spi.QueryId;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.function.Function;

import static com.google.common.collect.ImmutableMultiset.toImmutableMultiset;

record Result(QueryId queryId, List<String> names, List<Type> types, List<List<Cell>> rows)
{
    boolean hasColumnsOf(Result other)
    {
        return names.equals(other.names) && types.equals(other.types);
    }

    Result select(List<String> columns)
    {
        List<Integer> positions = columns.stream().map(names::indexOf).toList();
        return new Result(
                queryId,
                columns,
                positions.stream().map(types::get).toList(),
                rows.stream().map(row -> positions.stream().map(row::get).toList()).toList());
    }

    Multiset<List<String>> text(Function<Cell, String> form)
    {
        return ImmutableMultiset.copyOf(Lists.transform(rows, row -> row.stream().map(form).toList()));
    }

    Multiset<String> column(int position)
    {
        return rows.stream().map(row -> row.get(position).exact()).collect(toImmutableMultiset());
    }
}
