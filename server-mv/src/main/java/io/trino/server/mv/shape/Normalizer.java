package io.trino.server.mv.shape;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.trino.operator.table.SequenceFunction.SequenceFunctionHandle;
import io.trino.server.mv.expression.Expressions.TooLargeException;
import io.trino.server.mv.expression.Planning;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.FieldReference;
import io.trino.sql.ir.Row;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.AggregationNode;
import io.trino.sql.planner.plan.ApplyNode;
import io.trino.sql.planner.plan.CorrelatedJoinNode;
import io.trino.sql.planner.plan.EnforceSingleRowNode;
import io.trino.sql.planner.plan.FilterNode;
import io.trino.sql.planner.plan.JoinNode;
import io.trino.sql.planner.plan.LimitNode;
import io.trino.sql.planner.plan.OffsetNode;
import io.trino.sql.planner.plan.PatternRecognitionNode;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.PlanNodeId;
import io.trino.sql.planner.plan.ProjectNode;
import io.trino.sql.planner.plan.SetOperationNode;
import io.trino.sql.planner.plan.SortNode;
import io.trino.sql.planner.plan.TableFunctionNode;
import io.trino.sql.planner.plan.TableScanNode;
import io.trino.sql.planner.plan.UnnestNode;
import io.trino.sql.planner.plan.ValuesNode;
import io.trino.sql.planner.plan.WindowNode;

import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import static io.trino.server.mv.expression.Expressions.term;
import static io.trino.server.mv.expression.Simplifier.conjuncts;
import static io.trino.server.mv.expression.Simplifier.simplify;
import static java.util.Comparator.comparingInt;

/**
 * Brings the nodes of an initial plan with pruned columns and deterministic expressions into normal form.
 */
public final class Normalizer
{
    private final Planning planning;
    private final Map<PlanNodeId, BaseScan> scans;
    private final Leaves leaves;
    private final Joins joins;
    private final Operators operators;
    private final Windows windows;
    private final NestedLeftJoins nestedJoins;
    private final Map<PlanNode, PlanBlock> blocks = new IdentityHashMap<>();
    private final Set<PlanNodeId> excluded = new HashSet<>();

    /**
     * @param name keeps the leaves of this plan apart from those of a plan that it is matched with
     */
    public Normalizer(Planning planning, String name, List<BaseScan> scans)
    {
        this.planning = planning;
        this.scans = new HashMap<>(Maps.uniqueIndex(scans, scan -> scan.node().getId()));
        this.leaves = new Leaves(planning, name);
        this.joins = new Joins(planning, leaves, this::normalize);
        this.operators = new Operators(planning, leaves, this::normalize);
        this.windows = new Windows(planning, leaves, this::normalize);
        this.nestedJoins = new NestedLeftJoins(planning, this::isExcluded);
    }

    /**
     * For a scan that came into the plan later.
     */
    public void add(BaseScan scan)
    {
        scans.put(scan.node().getId(), scan);
    }

    /**
     * The leaves beneath the lowest node that applies the predicate, if any node does.
     */
    public Optional<List<Leaf>> scopeOf(Expression predicate)
    {
        return blocks.values().stream().filter(block -> block.predicates().contains(predicate)).map(PlanBlock::leaves).min(comparingInt(List::size));
    }

    /**
     * Makes the node a leaf that nothing matches.
     */
    public void exclude(PlanNode node)
    {
        excluded.add(node.getId());
    }

    public boolean isExcluded(PlanNode node)
    {
        return excluded.contains(node.getId());
    }

    /**
     * Whether a view could still stand in for one of the node's scans.
     */
    public boolean hasReplaceableScan(PlanNode node)
    {
        return !isExcluded(node) && (scans.containsKey(node.getId()) || node.getSources().stream().anyMatch(this::hasReplaceableScan));
    }

    /**
     * The node, and if it has nested left joins, the same rows from a chain of them.
     */
    public List<PlanNode> formsOf(PlanNode node)
    {
        try {
            return Stream.of(node, nestedJoins.chained(node)).distinct().toList();
        }
        catch (TooLargeException _) {
            return List.of(node);
        }
    }

    public PlanBlock normalize(PlanNode node)
    {
        PlanBlock block = blocks.get(node);
        if (block == null) {
            planning.deadline().check();
            try {
                block = isExcluded(node) ? PlanBlock.of(leaves.unique(node)) : convert(node);
            }
            catch (TooLargeException _) {
                block = PlanBlock.of(leaves.unique(node));
            }
            block = block.withOutputs(Maps.toMap(node.getOutputSymbols(), block::resolve));
            blocks.put(node, block);
        }
        return block;
    }

    private PlanBlock convert(PlanNode node)
    {
        return switch (node) {
            case TableScanNode _ -> {
                BaseScan scan = scans.get(node.getId());
                yield PlanBlock.of(scan == null ? leaves.unique(node) : leaves.table(scan));
            }
            case ProjectNode project -> project(project);
            case FilterNode filter -> {
                PlanBlock input = normalize(filter.getSource());
                yield OuterJoins.withoutNeedlessPadding(input.withOrdering(List.of()).where(conjuncts(planning, input.resolve(filter.getPredicate()))));
            }
            case SortNode sort -> {
                PlanBlock input = normalize(sort.getSource());
                yield input.withOrdering(input.resolve(sort.getOrderingScheme()));
            }
            case ValuesNode values -> values(values);
            case TableFunctionNode function when function.getHandle().functionHandle() instanceof SequenceFunctionHandle sequence ->
                    PlanBlock.of(leaves.operator(
                            node,
                            sequence.toString(),
                            List.of(),
                            List.of(),
                            Maps.toMap(node.getOutputSymbols(), symbol -> term("number", symbol.type(), List.of()))));
            case JoinNode join -> joins.join(join);
            case ApplyNode apply -> joins.apply(apply);
            case CorrelatedJoinNode join -> joins.correlatedJoin(join);
            case UnnestNode unnest -> joins.unnest(unnest);
            case AggregationNode aggregation -> operators.aggregation(Grouping.of(aggregation));
            case SetOperationNode operation -> operators.setOperation(operation);
            case LimitNode limit -> operators.limit(limit, "limit " + limit.getCount() + " " + limit.isWithTies());
            case OffsetNode offset -> operators.limit(offset, "offset " + offset.getCount());
            case EnforceSingleRowNode single -> operators.singleRow(single);
            case WindowNode window -> windows.window(window);
            case PatternRecognitionNode recognition -> windows.patternRecognition(recognition);
            default -> PlanBlock.of(leaves.unique(node));
        };
    }

    private PlanBlock project(ProjectNode project)
    {
        PlanBlock input = normalize(project.getSource());
        return input.withOutputs(Maps.transformValues(
                project.getAssignments().assignments(),
                value -> OuterJoins.withoutNeedlessCoalesce(input, resolve(input, Joins.withoutUsingCoalesce(project.getSource(), value)))));
    }

    private Expression resolve(PlanBlock input, Expression value)
    {
        return value.children().isEmpty() ? input.resolve(value) : simplify(planning, input.resolve(value));
    }

    private PlanBlock values(ValuesNode node)
    {
        ImmutableMap.Builder<Symbol, Expression> columns = ImmutableMap.builder();
        for (int index = 0; index < node.getOutputSymbols().size(); index++) {
            int field = index;
            Symbol symbol = node.getOutputSymbols().get(field);
            List<Expression> cells = node.getRows().orElseThrow().stream()
                    .map(row -> simplify(planning, row instanceof Row items ? items.items().get(field) : new FieldReference(row, field)))
                    .toList();
            columns.put(symbol, cells.size() == 1 ? cells.getFirst() : term("cells", symbol.type(), cells));
        }
        if (node.getRowCount() == 1) {
            return new PlanBlock(List.of(), List.of(), columns.buildOrThrow(), List.of());
        }
        return PlanBlock.of(leaves.operator(node, "values " + node.getRowCount(), List.of(), List.of(), columns.buildOrThrow()));
    }
}
