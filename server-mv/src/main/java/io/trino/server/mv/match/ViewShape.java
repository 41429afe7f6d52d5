package io.trino.server.mv.match;

import com.google.common.collect.ImmutableMap;
import io.trino.server.mv.shape.Leaf;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.Symbol;

import java.util.List;
import java.util.Optional;

import static io.trino.server.mv.match.Rejection.Code.TOO_COARSE;

/**
 * A view's query in normal form. It holds nothing that is valid in one query only, so queries share it.
 */
public final class ViewShape
{
    private final List<Symbol> columns;
    private final boolean fallible;
    private final Pattern rows;
    private final Optional<Pattern> groups;

    /**
     * @param outputs the block's symbol for each stored column
     * @param fallible whether a new row of a source could make the view's query fail
     */
    public ViewShape(PlanBlock block, List<Symbol> outputs, boolean fallible)
    {
        this.fallible = fallible;
        ImmutableMap.Builder<Symbol, Expression> meanings = ImmutableMap.builder();
        for (int index = 0; index < outputs.size(); index++) {
            meanings.put(new Symbol(outputs.get(index).type(), "$" + index), block.resolve(outputs.get(index)));
        }
        PlanBlock stored = block.withOutputs(meanings.buildOrThrow()).withOrdering(List.of());
        columns = stored.outputs().keySet().stream().toList();
        rows = Pattern.ofRows(stored);
        groups = Pattern.ofGroups(stored);
    }

    /**
     * Placeholders, which no plan holds, for the stored columns.
     */
    List<Symbol> columns()
    {
        return columns;
    }

    public boolean isFallible()
    {
        return fallible;
    }

    Optional<Pattern> patternFor(Site site)
    {
        if (site.grouping().isEmpty()) {
            return Optional.of(rows);
        }
        if (groups.isEmpty() && rows.rows().leaves().size() == 1 && rows.rows().leaves().getFirst().content() instanceof Leaf.Groups) {
            throw TOO_COARSE.because("The view drops groups with HAVING, so it answers only queries with the same grouping and a HAVING at least as strict");
        }
        return groups;
    }
}
