package io.trino.server.mv.choice;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.screen.Fit;
import io.trino.server.mv.screen.ViewProfile;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.NOT_CHEAPEST;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.NOT_TRIED;
import static java.util.Comparator.comparing;

/**
 * Takes many views in the order of what they could save, and matches only those that the screen lets pass and that could still win.
 * A view that matches is then loaded, at the cost of a call to the catalog, so only a few of each kind are.
 */
final class Crowd
{
    private static final int MATCHES_PER_KIND = 3;
    // Unless one of these answers, the query may be left with no view
    private static final int MAX_FRESH_MATCHES = 16;
    // Few views whose filter seems too narrow do match, and the screen cannot tell which
    private static final int MAX_NARROW_MISMATCHES = 8;

    private static final Rejection CANNOT_WIN = NOT_CHEAPEST.because("Another view answers that part of the query at no greater cost than this one could");
    private static final Rejection LEFT_OUT = NOT_TRIED.because("The query's tables have many views, and only the likeliest were tried");

    private final List<Site> sites;
    private final Contest contest;
    private final Verdicts verdicts;

    /**
     * From the likeliest to win.
     */
    private enum Kind
    {
        FRESH,
        FRESH_BUT_NARROW,
        BEHIND,
        BEHIND_AND_NARROW,
    }

    private record Entrant(Prospect view, List<Site> sites, int narrowerFilters, long bestSaving)
    {
        Kind kind()
        {
            if (view.candidate().seemsBehind()) {
                return narrowerFilters == 0 ? Kind.BEHIND : Kind.BEHIND_AND_NARROW;
            }
            return narrowerFilters == 0 ? Kind.FRESH : Kind.FRESH_BUT_NARROW;
        }
    }

    Crowd(List<Site> sites, Contest contest, Verdicts verdicts)
    {
        this.sites = sites;
        this.contest = contest;
        this.verdicts = verdicts;
    }

    void enter(Collection<Prospect> views)
    {
        List<Entrant> entrants = new ArrayList<>();
        views.forEach(view -> screen(view).ifPresent(entrants::add));
        entrants.sort(comparing(Entrant::kind)
                .thenComparingInt(Entrant::narrowerFilters)
                .thenComparingLong(entrant -> -entrant.bestSaving())
                .thenComparingLong(entrant -> entrant.view().candidate().rows()));

        Multiset<Kind> matches = EnumMultiset.create(Kind.class);
        Multiset<Kind> mismatches = EnumMultiset.create(Kind.class);
        for (Entrant entrant : entrants) {
            Kind kind = entrant.kind();
            int maxMatches = kind == Kind.FRESH && contest.winner().isEmpty() ? MAX_FRESH_MATCHES : MATCHES_PER_KIND;
            if (!contest.couldBeWonWith(entrant.bestSaving())) {
                verdicts.passOver(entrant.view().candidate(), CANNOT_WIN);
            }
            else if (matches.count(kind) >= maxMatches || (entrant.narrowerFilters() > 0 && mismatches.count(kind) >= MAX_NARROW_MISMATCHES)) {
                verdicts.passOver(entrant.view().candidate(), LEFT_OUT);
            }
            else {
                List<Option> options = contest.match(entrant.view(), entrant.sites());
                (options.isEmpty() ? mismatches : matches).add(kind);
                contest.weigh(options);
            }
        }
    }

    private Optional<Entrant> screen(Prospect view)
    {
        ViewProfile profile = view.prepared().profile();
        List<Site> possible = new ArrayList<>();
        Fit best = new Fit.Unrelated();
        long bestSaving = Long.MIN_VALUE;
        for (Site site : sites) {
            Fit fit = site.fit(profile);
            best = best.or(fit);
            if (fit instanceof Fit.Possible(int narrower)) {
                possible.add(site);
                bestSaving = Math.max(bestSaving, Costs.bestSaving(view.candidate(), profile.tableIds(), site.subplan(), narrower > 0));
            }
        }
        if (best instanceof Fit.Impossible(Rejection rejection)) {
            verdicts.mismatch(view.candidate(), rejection);
        }
        return best instanceof Fit.Possible(int narrowerFilters) ? Optional.of(new Entrant(view, possible, narrowerFilters, bestSaving)) : Optional.empty();
    }
}
