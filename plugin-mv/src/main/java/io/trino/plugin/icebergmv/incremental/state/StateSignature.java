package io.trino.plugin.icebergmv.incremental.state;

import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Stored;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.spi.type.MapType;
import io.trino.spi.type.Type;
import io.trino.spi.type.VariantType;

import java.util.List;
import java.util.function.Function;

import static java.util.stream.Collectors.joining;

/**
 * Declares what a strategy's stored columns mean. Its text is stored, and a refresh that finds another text recomputes the view.
 *
 * @param keys the positions of the columns that identify a group or a slice
 */
public record StateSignature(Kind kind, List<Integer> keys, List<Slot> accumulators)
{
    // Raise when a rule changes what stored state means
    private static final int VERSION = 1;

    static final StateSignature ROWS = new StateSignature(Kind.ROWS, List.of(), List.of());

    enum Kind
    {
        ROWS,
        SLICES,
        GROUPS,
        UNGROUPED_ROWS,
        FIRST_ROWS,
    }

    record Slot(String accumulator, int position) {}

    /**
     * @param query its types decide which rows count as the same
     */
    public String text(List<Type> stateTypes, Relation query)
    {
        String keyList = list(keys, key -> Integer.toString(key));
        String slots = list(accumulators, slot -> slot.accumulator() + " in " + slot.position());
        String meaning = switch (kind) {
            case ROWS -> "rows";
            case SLICES -> "slices by " + keyList;
            case GROUPS -> "groups by " + keyList + " with " + slots;
            case FIRST_ROWS -> "first rows by " + keyList + " with " + slots;
            case UNGROUPED_ROWS -> "ungrouped rows in groups by " + keyList + " with " + slots;
        };
        String comparison = hasMapOrVariant(query) ? ", with maps and variants told apart" : "";
        return "%s: %s of %s%s".formatted(VERSION, meaning, list(stateTypes, Type::getDisplayName), comparison);
    }

    // Rows that were stored by rules which took such values for the same when they are equal may be wrong
    private static boolean hasMapOrVariant(Relation query)
    {
        return Stored.withDefinitions(query).stream()
                .flatMap(node -> node.columns().stream())
                .flatMap(column -> TypeTraits.withParts(column.type()))
                .anyMatch(type -> type instanceof MapType || type instanceof VariantType);
    }

    private static <T> String list(List<T> items, Function<T, String> text)
    {
        return items.stream().map(text).collect(joining(", ", "[", "]"));
    }
}
