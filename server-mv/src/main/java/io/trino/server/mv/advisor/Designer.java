package io.trino.server.mv.advisor;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import io.trino.Session;
import io.trino.server.mv.advisor.Star.Role;
import io.trino.server.mv.workload.Shape.Use;
import io.trino.server.mv.workload.Term;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.MoreCollectors.onlyElement;
import static io.trino.server.mv.advisor.Omission.Code.NOT_MEASURED;
import static io.trino.server.mv.advisor.Omission.Code.POINT_LOOKUP;
import static io.trino.server.mv.advisor.Omission.Code.TOO_LARGE;
import static java.util.Comparator.comparingDouble;
import static java.util.Locale.ENGLISH;

/**
 * Gives each family of one fact table a view, and merges views wherever that leaves them about as small and as quick.
 */
final class Designer
{
    // Reading this many rows is lost in the time that any query takes, as is a thousandth of the fact table in what it took before
    private static final double QUICK_ROWS = 50_000;
    private static final double QUICK_SHARE = 0.001;
    private static final double FREE_SHARE = 0.1;
    private static final double TOLERATED_GROWTH = 1.25;
    private static final double TOLERATED_SLOWDOWN = 4;
    private static final int MIN_LOOKUP_VALUES = 500;
    private static final int MAX_LOOKUP_ROWS = 20;

    private final Session session;
    private final Tables tables;
    private final Measurements measurements;
    private final Surveyor surveyor;
    private final Rehearsal rehearsal;
    private final Economics economics;
    private final Omissions omissions;
    private final List<Family> families;
    private final Map<Design, Size> sizes = new HashMap<>();

    Designer(Session session, Tables tables, Measurements measurements, Rehearsal rehearsal, Economics economics, Omissions omissions, List<Family> families)
    {
        this.session = session;
        this.tables = tables;
        this.measurements = measurements;
        this.surveyor = new Surveyor(session, tables, measurements, families);
        this.rehearsal = rehearsal;
        this.economics = economics;
        this.omissions = omissions;
        this.families = families;
    }

    /**
     * The widest views come first, since they often serve the narrower families as they are.
     */
    List<Proposal> propose(double maxBytes)
    {
        List<Proposal> singles = families.stream()
                .flatMap(family -> omissions.attempt(family.id(), NOT_MEASURED, () -> single(family, maxBytes)).stream())
                .sorted(comparingDouble((Proposal single) -> -single.size().rows()).thenComparing(single -> single.design().query()))
                .toList();
        List<Proposal> proposals = new ArrayList<>();
        for (Proposal single : singles) {
            String id = single.families().stream().collect(onlyElement()).id();
            List<Merger> mergers = proposals.stream()
                    .flatMap(host -> omissions.attempt(id, NOT_MEASURED, () -> merger(host, single, maxBytes)).stream())
                    .sorted(comparingDouble(merger -> merger.merged().size().bytes() - merger.host().size().bytes()))
                    .toList();
            Optional<Merger> best = mergers.stream()
                    .filter(merger -> omissions.attempt(id, NOT_MEASURED, () -> confirm(merger.merged())).isPresent())
                    .findFirst();
            best.ifPresent(merger -> proposals.remove(merger.host()));
            proposals.add(best.map(Merger::merged).orElse(single));
        }
        return proposals;
    }

    private record Merger(Proposal host, Proposal merged) {}

    private Optional<Proposal> single(Family family, double maxBytes)
    {
        if (isPointLookup(family)) {
            return omissions.add(family.id(), POINT_LOOKUP.because("The query picks a few rows by a key"));
        }
        List<Proposal> all = family.designs().stream().map(design -> new Proposal(design, sizeOf(design), List.of(family))).toList();
        double quick = quickRows(family.star());
        // Of the quick ones the most general is best, and of the others the smallest
        List<Proposal> usable = all.stream()
                .filter(proposal -> proposal.size().bytes() <= maxBytes && economics.isWorthReading(proposal.size(), family))
                .sorted(comparingDouble(proposal -> Math.max(quick, proposal.size().rowsReadBy(family))))
                .toList();
        if (usable.isEmpty()) {
            Proposal smallest = all.stream().min(comparingDouble(proposal -> proposal.size().bytes())).orElseThrow();
            return omissions.add(family.id(), TOO_LARGE.because(describeSize(smallest, family)));
        }
        if (!family.hazards().isEmpty()) {
            measurements.checkAllRows(session, tables, family.star(), family.sampledTerms());
        }
        return usable.stream().flatMap(proposal -> omissions.attempt(family.id(), NOT_MEASURED, () -> confirm(proposal)).stream()).findFirst();
    }

    private String describeSize(Proposal view, Family family)
    {
        Design design = view.design();
        Sample sample = surveyor.sample(design.star(), design.sizingTerms());
        String cause = design.sizingTerms().stream()
                .max(comparingDouble(term -> sample.distinct(List.of(term))))
                .map(term -> ". It needs %s, which has about %s values"
                        .formatted(term.sql(design.star().aliases()), Math.round(sample.distinct(List.of(term)))))
                .orElse("");
        return String.format(
                ENGLISH,
                "A view would take about %.0f bytes, and the query would read about %.0f of its rows%s",
                view.size().bytes(),
                view.size().rowsReadBy(family),
                cause);
    }

    private boolean isPointLookup(Family family)
    {
        Set<Term> terms = family.sampledTerms();
        Sample sample = surveyor.sample(family.star(), terms);
        return family.keys().stream()
                .filter(key -> key.use() == Use.EQUALITY && key.period().isEmpty() && terms.contains(key.term()))
                .mapToDouble(key -> sample.distinct(List.of(key.term())))
                .anyMatch(values -> values >= MIN_LOOKUP_VALUES && sample.population() < values * MAX_LOOKUP_ROWS);
    }

    private Optional<Merger> merger(Proposal host, Proposal guest, double maxBytes)
    {
        // One bad row would stop the refreshes, and so take the view from queries that never compute that value
        if (!host.hazards().equals(guest.hazards())) {
            return Optional.empty();
        }
        Star hostStar = host.design().star();
        Design design = host.design().union(guest.design());
        List<Family> served = ImmutableList.copyOf(Iterables.concat(host.families(), guest.families()));
        long factRows = tables.rows(hostStar.fact().table());
        double quick = quickRows(hostStar);
        boolean addsOnlyDimensions = furtherJoins(design.star(), served)
                .allMatch(role -> surveyor.isDimension(hostStar, role) && served.stream().noneMatch(family -> family.mayJoinOtherwise(role)));
        if (!addsOnlyDimensions) {
            return Optional.empty();
        }

        Size size = sizeOf(design);
        boolean staysSmall = size.rows() <= Math.min(quick, FREE_SHARE * factRows)
                || size.bytes() <= TOLERATED_GROWTH * (host.size().bytes() + guest.size().bytes());
        boolean staysQuick = served.stream().allMatch(family -> economics.isWorthReading(size, family)
                && size.rowsReadBy(family) <= Math.max(quick, TOLERATED_SLOWDOWN * sizeOf(family.designs().getFirst()).rowsReadBy(family)));
        boolean fits = size.bytes() <= maxBytes && size.bytes() <= host.size().bytes() + guest.size().bytes() + FREE_SHARE * maxBytes;
        return Optional.of(new Merger(host, new Proposal(design, size, served))).filter(_ -> staysSmall && staysQuick && fits);
    }

    private Optional<Proposal> confirm(Proposal proposal)
    {
        rehearsal.check(proposal.design(), proposal.families());
        Star star = proposal.design().star();
        boolean keepsRows = furtherJoins(star, proposal.families()).allMatch(role -> {
            Measurements.Matches matches = measurements.matches(session, tables, star, role);
            return matches.atMostOne() && (matches.atLeastOne() || role.isLeftJoined());
        });
        return Optional.of(proposal).filter(_ -> keepsRows);
    }

    /**
     * Those that some family lacks or has as an outer join, and that a refresh must therefore prove to keep each row.
     */
    private static Stream<Role> furtherJoins(Star star, List<Family> served)
    {
        return star.roles().stream().filter(role -> !served.stream().allMatch(family -> family.star().roles().contains(role)));
    }

    private double quickRows(Star star)
    {
        return Math.max(QUICK_ROWS, QUICK_SHARE * tables.rows(star.fact().table()));
    }

    private Size sizeOf(Design design)
    {
        return sizes.computeIfAbsent(design, _ -> Size.of(design, surveyor.sample(design.star(), design.sizingTerms())));
    }
}
