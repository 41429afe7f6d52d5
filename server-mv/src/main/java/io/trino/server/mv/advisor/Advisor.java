package io.trino.server.mv.advisor;

import com.google.common.base.Ticker;
import com.google.common.collect.Multimaps;
import com.google.inject.Inject;
import io.trino.Session;
import io.trino.metadata.MaterializedViewDefinition;
import io.trino.metadata.Metadata;
import io.trino.metadata.QualifiedObjectName;
import io.trino.metadata.QualifiedTablePrefix;
import io.trino.security.AccessControl;
import io.trino.server.mv.catalog.BackgroundTransactions;
import io.trino.server.mv.catalog.PlannedViews;
import io.trino.server.mv.catalog.SqlPlanner;
import io.trino.server.mv.catalog.ViewCatalogs;
import io.trino.server.mv.expression.Deadline;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.workload.Runs;
import io.trino.server.mv.workload.Term;
import io.trino.server.mv.workload.UniqueNames;
import io.trino.server.mv.workload.VisibleWorkload;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.sql.PlannerContext;
import io.trino.sql.parser.ParsingException;
import io.trino.sql.parser.SqlParser;
import io.trino.sql.planner.PlanNodeIdAllocator;
import io.trino.sql.planner.SymbolAllocator;

import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.airlift.units.Duration.succinctNanos;
import static io.trino.server.mv.advisor.Omission.Code.COSTS_MORE;
import static io.trino.server.mv.advisor.Omission.Code.CREATED;
import static io.trino.server.mv.advisor.Omission.Code.OUTRANKED;
import static io.trino.spi.type.TimeZoneKey.getTimeZoneKey;
import static java.time.temporal.ChronoUnit.MICROS;
import static java.util.Comparator.comparingDouble;

/**
 * Advises the views that save the most for each byte, net of their refreshes, after Harinarayan, Rajaraman and Ullman.
 */
public final class Advisor
{
    private static final int MAX_VIEWS = 20;
    private static final double SHARE_OF_TABLE_BYTES = 0.05;
    private static final double MIN_BUDGET_BYTES = 2 << 20;
    private static final Duration TIME_LIMIT = Duration.ofHours(1);

    private final PlannerContext plannerContext;
    private final BackgroundTransactions transactions;
    private final VisibleWorkload workload;
    private final SqlPlanner planner;
    private final PlannedViews plannedViews;
    private final Measurements measurements;
    private final AccessControl accessControl;
    private final SqlParser parser;

    private record Priced(Proposal proposal, double saving, double refreshCost)
    {
        double net()
        {
            return saving - refreshCost;
        }
    }

    private interface Designs
    {
        List<Priced> propose(List<Family> families, double maxBytes, Omissions omissions);
    }

    @Inject
    Advisor(
            PlannerContext plannerContext,
            BackgroundTransactions transactions,
            VisibleWorkload workload,
            SqlPlanner planner,
            PlannedViews plannedViews,
            Measurements measurements,
            AccessControl accessControl,
            SqlParser parser)
    {
        this.plannerContext = plannerContext;
        this.transactions = transactions;
        this.workload = workload;
        this.planner = planner;
        this.plannedViews = plannedViews;
        this.measurements = measurements;
        this.accessControl = accessControl;
        this.parser = parser;
    }

    /**
     * It runs queries on the tables, unless it has done so since they last changed much.
     */
    public Advice advise(AdviceRequest request)
    {
        return transactions.run(
                session -> {
                    session.setIdentity(request.identity()).setOriginalIdentity(request.identity());
                    // Automatic views are created in the coordinator's zone
                    request.reader().ifPresentOrElse(
                            reader -> session.setTimeZoneKey(reader.getTimeZoneKey()).setLocale(reader.getLocale()),
                            () -> session.setTimeZoneKey(getTimeZoneKey(ZoneId.systemDefault().getId())));
                },
                session -> examine(request, session));
    }

    private Advice examine(AdviceRequest request, Session session)
    {
        Ticker ticker = Ticker.systemTicker();
        Deadline deadline = new Deadline(ticker, ticker.read(), succinctNanos(TIME_LIMIT.toNanos()), () -> "Advice took longer than an hour");
        Planning planning = new Planning(plannerContext, session, new SymbolAllocator(List.of()), new PlanNodeIdAllocator(), deadline);
        ViewCatalogs catalogs = new ViewCatalogs(planning.metadata(), session);
        Tables tables = new Tables(catalogs);
        Rehearsal rehearsal = new Rehearsal(planning, catalogs, planner, plannedViews);
        Economics economics = new Economics(tables);
        Omissions omissions = new Omissions();

        boolean isForReader = request.reader().isPresent();
        List<Runs> watched = (isForReader ? workload.watched(session) : workload.watchedForAll(session)).stream()
                .filter(runs -> request.scope().includes(runs.shape().catalog(), runs.lastSeen()))
                .toList();
        List<Runs> imported = isForReader ? workload.imported(session) : List.of();
        List<Family> families = new Families(tables, rehearsal, request.ignoredViews(), omissions).select(watched, imported);
        rehearsal.tablesOfBrokenJoins().forEach(table -> measurements.forgetJoinsIfChanged(tables, table));
        long tableBytes = families.stream().flatMap(family -> family.star().tables().stream()).distinct().mapToLong(table -> tables.size(table).bytes()).sum();
        double maxBytes = request.maxBytes().isPresent() ? request.maxBytes().getAsLong() : Math.max(MIN_BUDGET_BYTES, SHARE_OF_TABLE_BYTES * tableBytes);

        Designs designs = (some, room, reasons) -> Multimaps.index(some, family -> family.star().fact()).asMap().values().stream()
                .map(ofFact -> new Designer(request.reader().orElse(session), tables, measurements, rehearsal, economics, reasons, List.copyOf(ofFact)))
                .flatMap(designer -> designer.propose(room).stream())
                .map(proposal -> new Priced(proposal, economics.saving(proposal), economics.refreshCost(proposal)))
                .toList();
        List<Priced> best = choose(designs, families, maxBytes, omissions).stream().sorted(comparingDouble(view -> -view.net())).limit(MAX_VIEWS).toList();
        Set<QualifiedObjectName> names = new HashSet<>();
        List<Recommendation> recommendations = new ArrayList<>();
        for (Priced view : best) {
            Design design = view.proposal().design();
            // Automatic mode does not wait for a user to refresh their view
            Predicate<QualifiedObjectName> isCreated = name -> isForReader && hasQuery(session, name, design.query());
            QualifiedObjectName name = nameFor(session, tables, design, names, isCreated);
            if (isCreated.test(name)) {
                Omission omission = CREATED.because("The view %s has the advised query, but does not answer. Refresh it, or see mv_rewrites for why"
                        .formatted(name));
                view.proposal().families().forEach(family -> omissions.add(family.id(), omission));
            }
            else {
                recommendations.add(recommend(view, name.asCatalogSchemaTableName()));
            }
        }
        return new Advice(recommendations, omissions.without(recommendations.stream().flatMap(view -> view.shapes().stream()).collect(toImmutableSet())));
    }

    private static List<Priced> choose(Designs designs, List<Family> families, double maxBytes, Omissions omissions)
    {
        List<Priced> views = designs.propose(families, maxBytes, omissions);
        List<Family> crowdedOut = new ArrayList<>();
        List<Priced> chosen = new ArrayList<>();
        double bytes = 0;
        for (Priced view : views.stream().sorted(comparingDouble(view -> -view.net() / view.proposal().size().bytes())).toList()) {
            if (view.net() > 0 && bytes + view.proposal().size().bytes() <= maxBytes) {
                chosen.add(view);
                bytes += view.proposal().size().bytes();
            }
            else if (view.net() > 0) {
                crowdedOut.addAll(view.proposal().families());
            }
            Omission otherwise = view.net() > 0
                    ? OUTRANKED.because("Other views save more, and leave no room for this one")
                    : COSTS_MORE.because("The tables change so much that refreshing a view would cost more than it saves");
            view.proposal().families().forEach(family -> omissions.add(family.id(), otherwise));
        }
        // Small views that were merged into one that has no room may fit without it
        if (!chosen.isEmpty()) {
            chosen.addAll(choose(designs, crowdedOut, maxBytes - bytes, new Omissions()));
        }
        return chosen;
    }

    /**
     * One that is free as far as the user can tell, or that the view has already.
     */
    private QualifiedObjectName nameFor(Session session, Tables tables, Design design, Set<QualifiedObjectName> taken, Predicate<QualifiedObjectName> isCreated)
    {
        CatalogSchemaTableName fact = design.star().fact().table();
        String schema = tables.size(fact).viewSchema();
        UniqueNames attempts = new UniqueNames();
        while (true) {
            QualifiedObjectName name = new QualifiedObjectName(fact.getCatalogName(), schema, attempts.take(design.name()));
            if (isCreated.test(name) || (taken.add(name) && !(isVisible(session, name) && exists(session, name)))) {
                return name;
            }
        }
    }

    private boolean hasQuery(Session session, QualifiedObjectName view, String query)
    {
        try {
            Optional<MaterializedViewDefinition> definition = plannerContext.getMetadata().getMaterializedView(session, view);
            if (definition.isEmpty()) {
                return false;
            }
            accessControl.checkCanShowCreateTable(session.toSecurityContext(), view);
            return parser.createStatement(definition.get().getOriginalSql()).equals(parser.createStatement(query));
        }
        catch (TrinoException | ParsingException _) {
            // The user may not see its query, or it is damaged
            return false;
        }
    }

    private boolean isVisible(Session session, QualifiedObjectName name)
    {
        return !accessControl.filterTables(session.toSecurityContext(), name.catalogName(), Set.of(name.asSchemaTableName())).isEmpty();
    }

    private boolean exists(Session session, QualifiedObjectName name)
    {
        Metadata metadata = plannerContext.getMetadata();
        try {
            return metadata.isMaterializedView(session, name) || metadata.isView(session, name) || metadata.getTableHandle(session, name).isPresent();
        }
        catch (TrinoException _) {
            // It may be a table of another format, or a damaged one
            return metadata.listTables(session, new QualifiedTablePrefix(name.catalogName(), name.schemaName())).contains(name);
        }
    }

    private static Recommendation recommend(Priced view, CatalogSchemaTableName name)
    {
        Proposal proposal = view.proposal();
        String query = proposal.design().query();
        return new Recommendation(
                name,
                query,
                "CREATE MATERIALIZED VIEW %s AS\n%s".formatted(Term.quote(name), query),
                proposal.design().star().tables(),
                proposal.families().stream().map(Family::id).sorted().collect(toImmutableSet()),
                proposal.queryCount(),
                proposal.since(),
                Duration.of(Math.round(view.saving()), MICROS),
                Math.round(proposal.size().rows()),
                (long) proposal.size().bytes(),
                Duration.of(Math.round(view.refreshCost()), MICROS));
    }
}
