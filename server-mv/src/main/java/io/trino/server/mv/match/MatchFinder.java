package io.trino.server.mv.match;

import com.google.common.base.Suppliers;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.match.LeafMappings.LeafMapping;
import io.trino.server.mv.shape.Leaf;
import io.trino.server.mv.shape.PlanBlock;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.MISSING_AGGREGATE;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.MISSING_COLUMN;

/**
 * Tries views against one subplan, in each way that their leaves can be paired.
 */
public final class MatchFinder
{
    private final Planning planning;
    private final Subplan subplan;
    private final JoinForms forms;
    private final Supplier<List<Side>> optionalSides;
    private final Supplier<OtherKeys> otherKeys;

    private record Side(OptionalSide side, JoinForms forms) {}

    /**
     * @param subplans those of the whole plan, each before those below it
     */
    public MatchFinder(Planning planning, Subplan subplan, List<Subplan> subplans)
    {
        this.planning = planning;
        this.subplan = subplan;
        this.forms = new JoinForms(planning, subplan.block(), wholeJoin(subplan.block(), subplans));
        this.otherKeys = Suppliers.memoize(() -> new OtherKeys(subplan.block()));
        this.optionalSides = Suppliers.memoize(() -> OptionalSide.findAll(planning, subplan).stream()
                .map(side -> new Side(side, new JoinForms(planning, side.alone().block(), subplan.block())))
                .toList());
    }

    /**
     * @throws Rejection if there is no match
     */
    public List<Match> find(ViewShape shape)
    {
        List<Match> matches = new ArrayList<>();
        List<Rejection> rejections = new ArrayList<>();
        List<ViewPattern> patterns = shape.patternsFor(subplan);
        for (ViewPattern pattern : patterns) {
            matches.addAll(matchForms(shape, pattern, rejections::add));
            for (Side optional : optionalSides.get()) {
                for (ViewPattern form : optional.forms().of(pattern)) {
                    matches.addAll(LeafMappings.tryEach(
                            form.rows(),
                            optional.side().alone(),
                            rejections::add,
                            pairs -> optional.side().match(shape, form, pairs)));
                }
            }
        }
        // It takes a proof, and so comes last
        if (matches.isEmpty() && rejections.stream().anyMatch(rejection -> rejection.code() == MISSING_COLUMN || rejection.code() == MISSING_AGGREGATE)) {
            patterns.forEach(pattern -> otherKeys.get().in(pattern).ifPresent(swapped -> matches.addAll(matchForms(shape, swapped, _ -> {}))));
        }
        if (matches.isEmpty()) {
            throw rejections.stream().reduce(Rejection.differentShape(), Rejection::furthest);
        }
        return matches;
    }

    private List<Match> matchForms(ViewShape shape, ViewPattern pattern, Consumer<Rejection> rejections)
    {
        List<Match> matches = new ArrayList<>();
        for (ViewPattern form : forms.of(pattern)) {
            matches.addAll(LeafMappings.tryEach(form.rows(), subplan, rejections, pairs -> match(shape, form, pairs)));
        }
        return matches;
    }

    // What the stored columns show of an outer join holds on any data, so its proof is the last resort
    private Match match(ViewShape shape, ViewPattern pattern, LeafMapping pairs)
    {
        try {
            return new Matcher(planning, subplan, shape, pattern, pairs).match();
        }
        catch (Rejection rejection) {
            List<ViewPattern.Padding> unmarked = pattern.paddings().stream()
                    .filter(padding -> padding.ifNone().isPresent() && InnerJoinRows.markerOf(padding, subplan, pattern.inQuery(planning, pairs)).isEmpty())
                    .toList();
            if (unmarked.isEmpty()) {
                throw rejection;
            }
            try {
                return new Matcher(planning, subplan, shape, pattern.withoutPaddings(unmarked), pairs).match();
            }
            catch (Rejection _) {
                throw rejection;
            }
        }
    }

    private static PlanBlock wholeJoin(PlanBlock block, List<Subplan> subplans)
    {
        Set<String> tables = block.leaves().stream().flatMap(JoinUses::tablesOf).map(Leaf::id).collect(toImmutableSet());
        return subplans.stream()
                .map(Subplan::block)
                .filter(other -> other.leaves().stream().flatMap(JoinUses::tablesOf).anyMatch(table -> tables.contains(table.id())))
                .findFirst()
                .orElse(block);
    }
}
