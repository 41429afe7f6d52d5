package io.trino.server.mv.onenode;

import com.google.common.collect.ImmutableListMultimap;
import io.trino.cost.StatsProvider;
import io.trino.metadata.Metadata;
import io.trino.spi.type.Type;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.FieldReference;
import io.trino.sql.ir.Row;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.optimizations.PlanOptimizer;
import io.trino.sql.planner.plan.AggregationNode;
import io.trino.sql.planner.plan.Assignments;
import io.trino.sql.planner.plan.ExchangeNode;
import io.trino.sql.planner.plan.ExplainAnalyzeNode;
import io.trino.sql.planner.plan.FilterNode;
import io.trino.sql.planner.plan.JoinNode;
import io.trino.sql.planner.plan.OutputNode;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.PlanNodeId;
import io.trino.sql.planner.plan.ProjectNode;
import io.trino.sql.planner.plan.SemiJoinNode;
import io.trino.sql.planner.plan.SortNode;
import io.trino.sql.planner.plan.TableFinishNode;
import io.trino.sql.planner.plan.TableScanNode;
import io.trino.sql.planner.plan.TableWriterNode;
import io.trino.sql.planner.plan.TopNNode;
import io.trino.sql.planner.plan.UnionNode;
import io.trino.sql.planner.plan.ValuesNode;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static io.trino.SystemSessionProperties.getTaskConcurrency;
import static io.trino.SystemSessionProperties.isForceSingleNodeOutput;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.VarbinaryType.VARBINARY;
import static io.trino.sql.planner.optimizations.PlanNodeSearcher.searchFrom;
import static io.trino.sql.planner.plan.AggregationNode.globalAggregation;
import static io.trino.sql.planner.plan.AggregationNode.singleAggregation;
import static io.trino.sql.planner.plan.ExchangeNode.Scope.REMOTE;
import static io.trino.sql.planner.plan.ExchangeNode.gatheringExchange;
import static io.trino.sql.planner.plan.ExchangeNode.replicatedExchange;

/**
 * Cuts a plan without exchanges into stages of one task each. The commit or the output is one, and the rest is another, but for two exceptions
 * that keep a join's keys narrowing a large table:
 * <ul>
 * <li>A build side with many numeric keys gets a stage. Trino keeps more keys of a broadcast than of any other build side.
 * <li>A scan of many files gets a stage, in which it can wait on the coordinator and skip files there. Any other waits in its task.
 * </ul>
 */
final class Stages
{
    // Reading a smaller table whole costs less than a stage
    private static final long MIN_LARGE_TABLE_ROWS = 100_000;
    // What surely fits the 200 kB that each driver may collect
    private static final int NUMBERS_PER_DRIVER = 10_000;
    private static final int MAX_DRIVERS = 8;
    // How many rows a row is taken to join, where Trino has no estimate
    private static final int UNKNOWN_FAN_OUT = 20;

    private final PlanOptimizer.Context context;
    private final Metadata metadata;
    private final KeyedScans keyedScans;
    private final StatsProvider stats;

    /**
     * @param waitsOnCoordinator whether it has a scan that does. Trino schedules a stage's scans one after another, so no other may join it
     */
    private record Part(PlanNode node, boolean waitsOnCoordinator) {}

    Stages(PlanOptimizer.Context context, Metadata metadata, KeyedScans keyedScans, StatsProvider stats)
    {
        this.context = context;
        this.metadata = metadata;
        this.keyedScans = keyedScans;
        this.stats = stats;
    }

    /**
     * For a query that reads so little that a second task would cost more than finishing in one thread does.
     */
    PlanNode cutWithoutOutputStage(PlanNode root)
    {
        boolean isPlainQuery = !searchFrom(root).whereIsInstanceOfAny(TableFinishNode.class, ExplainAnalyzeNode.class).matches();
        return isPlainQuery && hasScan(root) && !isForceSingleNodeOutput(context.session()) ? fuse(root).node() : cut(root);
    }

    PlanNode cut(PlanNode node)
    {
        if (node instanceof ExplainAnalyzeNode explain) {
            PlanNode source = cut(explain.getSource());
            return over(explain, source instanceof ExchangeNode ? source : gatheringExchange(nextId(), REMOTE, source));
        }
        if (node instanceof TableWriterNode writer && !hasScan(writer)) {
            return withoutPartitioning(writer, writer.getSource());
        }
        if (!hasScan(node) && !(node instanceof OutputNode || node instanceof TableFinishNode)) {
            return node;
        }
        return belongsToLastStage(node) ? over(node, cut(node.getSources().getFirst())) : gatheringExchange(nextId(), REMOTE, fuse(node).node());
    }

    // An exchange does not keep the order of rows. The last stage is also where Trino allows a global aggregation to be merged
    private static boolean belongsToLastStage(PlanNode node)
    {
        return switch (node) {
            case OutputNode _, TableFinishNode _, SortNode _ -> true;
            case TopNNode top when top.getStep() != TopNNode.Step.PARTIAL -> true;
            case AggregationNode aggregation when aggregation.hasSingleGlobalAggregation() -> true;
            case TableWriterNode _ -> false;
            default -> node.getSources().size() == 1 && belongsToLastStage(node.getSources().getFirst());
        };
    }

    private Part fuse(PlanNode node)
    {
        return switch (node) {
            case TableScanNode scan -> scan(scan);
            case ValuesNode values -> new Part(withoutConstantRows(values), false);
            case FilterNode _, ProjectNode _ -> {
                Part source = fuse(node.getSources().getFirst());
                yield new Part(over(node, source.node()), source.waitsOnCoordinator());
            }
            // A join that is called partitioned has Trino start its stage at once, beside those of its inputs
            case JoinNode join -> join(
                    join,
                    join.getCriteria().isEmpty() ? join : join.withDistributionType(JoinNode.DistributionType.PARTITIONED),
                    join.getDynamicFilters().values());
            case SemiJoinNode join -> join(
                    join,
                    join.withDistributionType(SemiJoinNode.DistributionType.PARTITIONED),
                    List.of(join.getFilteringSourceJoinSymbol()));
            case TableWriterNode writer -> new Part(withoutPartitioning(writer, shared(fuse(writer.getSource()))), false);
            default -> new Part(node.replaceChildren(node.getSources().stream().map(source -> shared(fuse(source))).toList()), false);
        };
    }

    private Part scan(TableScanNode original)
    {
        TableScanNode scan = original.withUseConnectorNodePartitioning(false);
        return keyedScans.find(scan)
                .map(keyed -> keyed.waitingInTask().map(table -> new Part(scan.withTableHandle(table), false)).orElseGet(() -> new Part(scan, true)))
                .orElseGet(() -> new Part(scan, false));
    }

    private Part join(PlanNode original, PlanNode join, Collection<Symbol> keys)
    {
        Part probe = fuse(original.getSources().getFirst());
        PlanNode build = original.getSources().getLast();
        if (keyedScans.rowsNarrowedBy(original) >= MIN_LARGE_TABLE_ROWS && areNumbers(keys) && estimateRows(build) > maxNumbers()) {
            return new Part(join.replaceChildren(List.of(probe.node(), broadcast(fuse(build).node()))), probe.waitsOnCoordinator());
        }
        return new Part(join.replaceChildren(List.of(shared(probe), shared(fuse(build)))), false);
    }

    private double estimateRows(PlanNode build)
    {
        double rows = stats.getStats(build).getOutputRowCount();
        if (!Double.isNaN(rows)) {
            return rows;
        }
        double scanned = searchFrom(build).where(node -> node instanceof TableScanNode && keyedScans.find(node).isEmpty()).findAll().stream()
                .mapToDouble(scan -> stats.getStats(scan).getOutputRowCount())
                .sum();
        return Double.isNaN(scanned) ? Double.POSITIVE_INFINITY : scanned * UNKNOWN_FAN_OUT;
    }

    /**
     * Many keys of any other type reach a scan as the connector's summary, in binary keys. Listing them too would leave no room for it.
     */
    private static boolean areNumbers(Collection<Symbol> keys)
    {
        List<Type> listed = keys.stream().map(Symbol::type).filter(type -> !type.equals(VARBINARY)).toList();
        return !listed.isEmpty() && listed.stream().allMatch(type -> type.getJavaType() == long.class);
    }

    private long maxNumbers()
    {
        return (long) NUMBERS_PER_DRIVER * Math.min(MAX_DRIVERS, getTaskConcurrency(context.session()));
    }

    /**
     * The part in a form that can share a stage with other scans.
     */
    private PlanNode shared(Part part)
    {
        if (!part.waitsOnCoordinator()) {
            return part.node();
        }
        // Trino refuses a stage that starts with a broadcast, so no rows come before it
        List<Symbol> columns = part.node().getOutputSymbols();
        return union(List.of(new ValuesNode(nextId(), columns, List.of()), broadcast(part.node())), columns);
    }

    // A stage with scans can take no other kind of exchange
    private PlanNode broadcast(PlanNode node)
    {
        return replicatedExchange(nextId(), REMOTE, node);
    }

    /**
     * Trino refuses constant rows in a stage with scans. It allows no rows, of which a global aggregation makes one.
     */
    private PlanNode withoutConstantRows(ValuesNode values)
    {
        if (values.getRowCount() == 0) {
            return values;
        }
        List<Symbol> columns = values.getOutputSymbols();
        List<PlanNode> rows = new ArrayList<>();
        for (int index = 0; index < values.getRowCount(); index++) {
            Assignments.Builder assignments = Assignments.builder();
            for (int field = 0; field < columns.size(); field++) {
                Expression row = values.getRows().orElseThrow().get(index);
                assignments.put(columns.get(field), row instanceof Row fields ? fields.items().get(field) : new FieldReference(row, field));
            }
            rows.add(new ProjectNode(nextId(), oneRow(), assignments.build()));
        }
        return rows.size() == 1 ? rows.getFirst() : union(rows, columns);
    }

    private PlanNode oneRow()
    {
        AggregationNode.Aggregation count = new AggregationNode.Aggregation(
                metadata.resolveBuiltinFunction("count", List.of()),
                List.of(),
                false,
                Optional.empty(),
                Optional.empty(),
                Optional.empty());
        Symbol unused = context.symbolAllocator().newSymbol("count", BIGINT);
        return singleAggregation(nextId(), new ValuesNode(nextId(), 0), Map.of(unused, count), globalAggregation());
    }

    private PlanNode union(List<PlanNode> sources, List<Symbol> columns)
    {
        ImmutableListMultimap.Builder<Symbol, Symbol> inputs = ImmutableListMultimap.builder();
        columns.forEach(column -> inputs.putAll(column, Collections.nCopies(sources.size(), column)));
        return new UnionNode(nextId(), sources, inputs.build(), columns);
    }

    /**
     * The one writer has every partition to itself. If it still asked for them, Trino would refuse to put it in a stage with scans.
     */
    private static PlanNode withoutPartitioning(TableWriterNode writer, PlanNode source)
    {
        return new TableWriterNode(
                writer.getId(),
                source,
                writer.getTarget(),
                writer.getRowCountSymbol(),
                writer.getFragmentSymbol(),
                writer.getColumns(),
                writer.getColumnNames(),
                Optional.empty(),
                writer.getStatisticsAggregation(),
                writer.getStatisticsAggregationDescriptor());
    }

    private static boolean hasScan(PlanNode node)
    {
        return searchFrom(node).whereIsInstanceOfAny(TableScanNode.class).matches();
    }

    private static PlanNode over(PlanNode node, PlanNode source)
    {
        return node.replaceChildren(List.of(source));
    }

    private PlanNodeId nextId()
    {
        return context.idAllocator().getNextId();
    }
}
