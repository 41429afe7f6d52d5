package io.trino.server.mv.match;

import com.google.common.base.Suppliers;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.expression.Planning;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * Tries views against one subplan, in each way that their leaves can be paired.
 */
public final class MatchFinder
{
    private final Planning planning;
    private final Subplan subplan;
    private final Supplier<List<OptionalSide>> optionalSides;

    public MatchFinder(Planning planning, Subplan subplan)
    {
        this.planning = planning;
        this.subplan = subplan;
        this.optionalSides = Suppliers.memoize(() -> OptionalSide.findAll(planning, subplan));
    }

    /**
     * @throws Rejection if there is no match
     */
    public List<Match> find(ViewShape shape)
    {
        List<Match> matches = new ArrayList<>();
        List<Rejection> rejections = new ArrayList<>();
        for (ViewPattern pattern : shape.patternsFor(subplan)) {
            ViewPattern inner = pattern.withInnerJoins(LeafMappings.keys(subplan.block()).elementSet());
            matches.addAll(LeafMappings.tryEach(inner.rows(), subplan, rejections::add, pairs -> new Matcher(planning, subplan, shape, inner, pairs).match()));
            for (OptionalSide side : optionalSides.get()) {
                matches.addAll(LeafMappings.tryEach(pattern.rows(), side.alone(), rejections::add, pairs -> side.match(shape, pattern, pairs)));
            }
        }
        if (matches.isEmpty()) {
            throw rejections.stream().reduce(Rejection.differentShape(), Rejection::furthest);
        }
        return matches;
    }
}
