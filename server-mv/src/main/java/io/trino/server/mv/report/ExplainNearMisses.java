package io.trino.server.mv.report;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.MultimapBuilder;
import com.google.inject.Inject;
import io.trino.Session;
import io.trino.execution.querystats.PlanOptimizersStatsCollector;
import io.trino.execution.warnings.WarningCollector;
import io.trino.plugin.icebergmv.common.reason.Rejection.Code;
import io.trino.security.AccessControl;
import io.trino.server.mv.choice.Verdicts.Verdict;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.sql.analyzer.AnalyzerFactory;
import io.trino.sql.rewrite.StatementRewrite;
import io.trino.sql.tree.AliasedRelation;
import io.trino.sql.tree.Expression;
import io.trino.sql.tree.NodeRef;
import io.trino.sql.tree.Parameter;
import io.trino.sql.tree.Query;
import io.trino.sql.tree.QuerySpecification;
import io.trino.sql.tree.Statement;
import io.trino.sql.tree.StringLiteral;
import io.trino.sql.tree.Values;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.DIFFERENT_SHAPE;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.DISABLED;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.EXTRA_TABLE;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.NOT_CHEAPEST;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.NOT_PREPARED;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.NOT_TRIED;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.SCHEMA_EXCLUDED;
import static io.trino.sql.QueryUtil.singleValueQuery;
import static io.trino.sql.util.AstUtils.preOrder;
import static java.util.Comparator.reverseOrder;

/**
 * Adds to the text of EXPLAIN the views that came closest to answering, and why they did not. It runs after Trino's own rewrite
 * of the statement, which has planned the query and left a query for that text.
 */
public final class ExplainNearMisses
        implements StatementRewrite.Rewrite
{
    private static final String PLAN_COLUMN = "Query Plan";
    private static final int MAX_SHOWN = 5;
    private static final int CHECKED_AT_ONCE = 2 * MAX_SHOWN;
    // These say little that the user could act on
    private static final List<Code> LEAST_TELLING = List.of(
            NOT_CHEAPEST,
            EXTRA_TABLE,
            NOT_TRIED,
            NOT_PREPARED,
            DISABLED,
            SCHEMA_EXCLUDED,
            DIFFERENT_SHAPE);
    private static final Comparator<Code> NEAREST_FIRST = Comparator.<Code>comparingInt(LEAST_TELLING::indexOf).thenComparing(reverseOrder());

    private final RewriteLog log;
    private final AccessControl accessControl;

    @Inject
    public ExplainNearMisses(RewriteLog log, AccessControl accessControl)
    {
        this.log = log;
        this.accessControl = accessControl;
    }

    @Override
    public Statement rewrite(
            AnalyzerFactory analyzerFactory,
            Session session,
            Statement node,
            List<Expression> parameters,
            Map<NodeRef<Parameter>, Expression> parameterLookup,
            WarningCollector warningCollector,
            PlanOptimizersStatsCollector planOptimizersStatsCollector)
    {
        // Programs read the other formats
        Optional<String> plan = planIn(node).filter(text -> !text.startsWith("{") && !text.startsWith("digraph"));
        List<Verdict> nearMisses = plan.isPresent() ? nearMisses(session) : List.of();
        if (nearMisses.isEmpty()) {
            return node;
        }
        StringBuilder text = new StringBuilder(plan.orElseThrow().stripTrailing()).append("\n\nMaterialized views not used:\n");
        for (Verdict verdict : Iterables.limit(nearMisses, MAX_SHOWN)) {
            text.append("    %s: %s. %s\n".formatted(verdict.view(), verdict.code(), verdict.reason()));
        }
        if (nearMisses.size() > MAX_SHOWN) {
            text.append("    system.runtime.mv_rewrites has the others\n");
        }
        return singleValueQuery(PLAN_COLUMN, text.toString());
    }

    /**
     * Those that the user may see, or enough of them to tell that there are more than are shown.
     */
    private List<Verdict> nearMisses(Session session)
    {
        ListMultimap<Code, Verdict> byCode = MultimapBuilder.enumKeys(Code.class).arrayListValues().build();
        log.verdicts(session.getQueryId()).stream().filter(verdict -> !verdict.used()).forEach(verdict -> byCode.put(Code.valueOf(verdict.code()), verdict));
        Iterable<Verdict> ranked = Iterables.concat(Lists.transform(ImmutableList.sortedCopyOf(NEAREST_FIRST, byCode.keySet()), byCode::get));

        Viewer viewer = new Viewer(accessControl, session);
        List<Verdict> seen = new ArrayList<>();
        for (List<Verdict> verdicts : Iterables.partition(ranked, CHECKED_AT_ONCE)) {
            Set<CatalogSchemaTableName> visible = viewer.visible(Lists.transform(verdicts, Verdict::view));
            verdicts.stream().filter(verdict -> visible.contains(verdict.view())).forEach(seen::add);
            if (seen.size() > MAX_SHOWN) {
                break;
            }
        }
        return seen;
    }

    private static Optional<String> planIn(Statement statement)
    {
        if (statement instanceof Query query &&
                query.getQueryBody() instanceof QuerySpecification select &&
                select.getFrom().orElse(null) instanceof AliasedRelation relation &&
                relation.getRelation() instanceof Values values &&
                relation.getColumnNames() != null &&
                relation.getColumnNames().getFirst().getValue().equals(PLAN_COLUMN)) {
            return preOrder(values).filter(StringLiteral.class::isInstance).map(literal -> ((StringLiteral) literal).getValue()).findFirst();
        }
        return Optional.empty();
    }
}
