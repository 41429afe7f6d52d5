package io.trino.plugin.icebergmv.view;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.common.protocol.JoinUse;
import io.trino.spi.connector.SchemaTableName;

import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.util.Locale.ENGLISH;

/**
 * What a refresh counted of the joins between a view's tables, at the snapshots that it read. A count that is absent proves nothing.
 */
public record JoinProof(@JsonProperty("joins") List<Join> joins, @JsonProperty("totals") Optional<Totals> totals)
{
    public static final JoinProof NONE = new JoinProof(List.of(), Optional.empty());

    public JoinProof
    {
        joins = ImmutableList.copyOf(joins);
    }

    public Optional<Join> find(Key key)
    {
        return joins.stream().filter(join -> join.key().equals(key)).findFirst();
    }

    /**
     * How many rows find no match in the join, if that is known.
     */
    public OptionalLong unmatchedRows(Join join)
    {
        OptionalLong dropped = join.role() == Role.INNER ? droppedRows() : OptionalLong.empty();
        if (dropped.equals(OptionalLong.of(0))) {
            return dropped;
        }
        if (join.unmatchedRows().isPresent()) {
            return join.unmatchedRows();
        }
        return joins.stream().filter(other -> other.role() == Role.INNER).count() == 1 ? dropped : OptionalLong.empty();
    }

    /**
     * How many of the fact table's rows the inner joins drop together. The totals tell only while no join repeats a row, since the two could cancel.
     */
    public OptionalLong droppedRows()
    {
        boolean noneRepeats = joins.stream().filter(join -> join.role() != Role.OTHER).allMatch(Join::repeatsNoRow);
        return totals.filter(_ -> noneRepeats).stream().mapToLong(rows -> rows.factRows() - rows.joinedRows()).findFirst();
    }

    /**
     * A join in one direction. It stands for all of the view's joins with this key, and its counts are their sums.
     *
     * @param asked whether a query has needed it, so that its rows are counted however large its tables are
     * @param duplicateKeys of the joined table
     * @param repeatedRows those that find more than one match
     */
    public record Join(
            @JsonProperty("key") Key key,
            @JsonProperty("role") Role role,
            @JsonProperty("asked") boolean asked,
            @JsonProperty("duplicate-keys") OptionalLong duplicateKeys,
            @JsonProperty("unmatched-rows") OptionalLong unmatchedRows,
            @JsonProperty("repeated-rows") OptionalLong repeatedRows)
    {
        public boolean hasUniqueKeys()
        {
            return duplicateKeys.equals(OptionalLong.of(0));
        }

        public boolean repeatsNoRow()
        {
            return hasUniqueKeys() || repeatedRows.equals(OptionalLong.of(0));
        }
    }

    /**
     * The first two lead away from the fact table.
     */
    public enum Role
    {
        @JsonProperty("inner")
        INNER,
        @JsonProperty("outer")
        OUTER,
        @JsonProperty("other")
        OTHER,
    }

    public record Key(@JsonProperty("from") Side from, @JsonProperty("to") Side to)
    {
        public static Key of(JoinUse use)
        {
            return new Key(Side.of(use.from().table(), use.from().columns()), Side.of(use.to().table(), use.to().columns()));
        }
    }

    /**
     * @param columns those that the join's condition reads
     */
    public record Side(@JsonProperty("schema") String schema, @JsonProperty("table") String table, @JsonProperty("columns") List<String> columns)
    {
        public static Side of(SchemaTableName table, Collection<String> columns)
        {
            return new Side(
                    table.getSchemaName(),
                    table.getTableName(),
                    columns.stream().map(column -> column.toLowerCase(ENGLISH)).distinct().sorted().collect(toImmutableList()));
        }

        public SchemaTableName tableName()
        {
            return new SchemaTableName(schema, table);
        }
    }

    /**
     * @param factRows of the fact table, which pass the view's filter on it
     * @param joinedRows that the view's joins made of those
     */
    public record Totals(@JsonProperty("fact-rows") long factRows, @JsonProperty("joined-rows") long joinedRows) {}
}
