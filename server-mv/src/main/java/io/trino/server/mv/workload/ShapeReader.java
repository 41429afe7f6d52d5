package io.trino.server.mv.workload;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.shape.AggregateCall;
import io.trino.server.mv.shape.BaseScan;
import io.trino.server.mv.shape.Grouping;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.server.mv.workload.Shape.Equality;
import io.trino.server.mv.workload.Shape.Kind;
import io.trino.server.mv.workload.Shape.Source;
import io.trino.server.mv.workload.Shape.Use;
import io.trino.spi.connector.SchemaTableName;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.IrExpressions.Comparison;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.SymbolsExtractor;
import io.trino.sql.planner.plan.AggregationNode;
import io.trino.sql.planner.plan.ApplyNode;
import io.trino.sql.planner.plan.CorrelatedJoinNode;
import io.trino.sql.planner.plan.FilterNode;
import io.trino.sql.planner.plan.JoinNode;
import io.trino.sql.planner.plan.JoinType;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.PlanNodeId;
import io.trino.sql.planner.plan.ProjectNode;
import io.trino.sql.planner.plan.TableScanNode;
import io.trino.sql.planner.plan.UnnestNode;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

import static io.trino.server.mv.expression.Simplifier.conjuncts;
import static io.trino.server.mv.expression.Simplifier.simplify;
import static io.trino.server.mv.shape.Joins.withoutUsingCoalesce;
import static io.trino.sql.ir.IrExpressions.matchComparison;
import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;

/**
 * Finds the shapes in an initial plan. It asks no catalog, so it can run after the query has ended.
 * A block is the tables under an aggregation, with their joins and filters. Whatever else it joins is a block of its own.
 */
final class ShapeReader
{
    private final Planning planning;
    private final Map<PlanNodeId, NamedScan> scans;
    private final List<Found> found = new ArrayList<>();

    /**
     * @param rows in its tables
     */
    record Found(Shape shape, long rows) {}

    private ShapeReader(Planning planning, Map<PlanNodeId, NamedScan> scans)
    {
        this.planning = planning;
        this.scans = scans;
    }

    static List<Found> read(Planning planning, PlanNode plan, Map<PlanNodeId, NamedScan> scans)
    {
        ShapeReader reader = new ShapeReader(planning, scans);
        reader.visit(plan);
        return reader.found;
    }

    private void visit(PlanNode node)
    {
        planning.deadline().check();
        switch (node) {
            case AggregationNode aggregation -> new Block(Grouping.of(aggregation).input()).record(Optional.of(Grouping.of(aggregation)));
            case ProjectNode _, FilterNode _, TableScanNode _ -> new Block(node).record(Optional.empty());
            default -> node.getSources().forEach(this::visit);
        }
    }

    private final class Block
    {
        private final List<TableScanNode> tables = new ArrayList<>();
        private final Map<TableScanNode, List<Expression>> leftJoins = new HashMap<>();
        private final Map<Symbol, Expression> definitions = new HashMap<>();
        private final List<Expression> predicates = new ArrayList<>();
        private final List<Expression> passedOut = new ArrayList<>();
        // As in "shops LEFT JOIN sales". A view then stands in for that side, and the query joins the other tables to it
        private final Optional<PlanNode> paddedFacts;

        Block(PlanNode root)
        {
            paddedFacts = findPaddedFacts(root, largestRows(root));
            add(root);
        }

        private void add(PlanNode node)
        {
            switch (node) {
                case TableScanNode scan when isOwn(scan) -> tables.add(scan);
                case ProjectNode project -> {
                    add(project.getSource());
                    project.getAssignments().assignments().forEach((symbol, value) -> {
                        if (!value.equals(symbol.toSymbolReference())) {
                            definitions.put(symbol, resolve(withoutUsingCoalesce(project.getSource(), value)));
                        }
                    });
                }
                case FilterNode filter -> {
                    add(filter.getSource());
                    predicates.addAll(conjuncts(planning, resolve(filter.getPredicate())));
                }
                case JoinNode join when join.getType() != JoinType.FULL -> addJoin(join.getType() == JoinType.RIGHT ? join.flipChildren() : join);
                case ApplyNode apply -> {
                    add(apply.getInput());
                    apply.getSubqueryAssignments().values().forEach(test -> passOut(test.inputs()));
                    addSubquery(apply.getSubquery(), apply.getCorrelation());
                }
                case CorrelatedJoinNode join -> {
                    add(join.getInput());
                    passedOut.add(resolve(join.getFilter()));
                    addSubquery(join.getSubquery(), join.getCorrelation());
                }
                case UnnestNode unnest -> {
                    add(unnest.getSource());
                    passOut(unnest.getMappings().stream().map(UnnestNode.Mapping::getInput).toList());
                }
                case AggregationNode _ -> visit(node);
                default -> node.getSources().forEach(ShapeReader.this::visit);
            }
        }

        private void addJoin(JoinNode join)
        {
            add(join.getLeft());
            if (join.getType() == JoinType.INNER || paddedFacts.equals(Optional.of(join.getRight()))) {
                add(join.getRight());
                predicates.addAll(conditionOf(join));
                return;
            }
            PlanNode padded = join.getRight();
            while (padded instanceof ProjectNode project) {
                padded = project.getSource();
            }
            if (padded instanceof TableScanNode scan && isOwn(scan)) {
                add(join.getRight());
                leftJoins.put(scan, conditionOf(join));
            }
            else {
                visit(join.getRight());
                passedOut.addAll(conditionOf(join));
            }
        }

        // The correlation lists every column of the input that the subquery could read
        private void addSubquery(PlanNode subquery, List<Symbol> correlation)
        {
            visit(subquery);
            passOut(Sets.intersection(ImmutableSet.copyOf(correlation), SymbolsExtractor.extractUnique(subquery)));
        }

        private void passOut(Collection<Symbol> symbols)
        {
            symbols.forEach(symbol -> passedOut.add(resolve(symbol.toSymbolReference())));
        }

        private List<Expression> conditionOf(JoinNode join)
        {
            return Stream.concat(join.getCriteria().stream().map(clause -> clause.toExpression(planning.metadata())), join.getFilter().stream())
                    .flatMap(condition -> conjuncts(planning, resolve(condition)).stream())
                    .toList();
        }

        private boolean isOwn(TableScanNode scan)
        {
            return scans.containsKey(scan.getId())
                    && paddedFacts.map(side -> BaseScan.nodesIn(side).contains(scan)).orElse(true)
                    && tables.stream().allMatch(other -> named(other).table().getCatalogName().equals(named(scan).table().getCatalogName()));
        }

        private Expression resolve(Expression expression)
        {
            return Expressions.substitute(expression, definitions);
        }

        void record(Optional<Grouping> grouping)
        {
            if (tables.isEmpty()) {
                return;
            }
            Map<TableScanNode, String> ids = sourceIds();
            Map<Symbol, Term.Column> columns = new HashMap<>();
            ids.forEach((scan, id) -> scan.getAssignments().forEach((symbol, handle) -> columns.put(
                    symbol,
                    new Term.Column(id, requireNonNull(named(scan).columns().get(handle)), symbol.type().getDisplayName()))));

            // A left join with more than equalities is left to the query, which joins the table to a view's keys
            List<Source> sources = new ArrayList<>();
            for (TableScanNode scan : tables) {
                List<Expression> condition = leftJoins.getOrDefault(scan, List.of());
                List<Equality> equalities = condition.stream().flatMap(part -> asEquality(part, columns).stream()).toList();
                if (leftJoins.containsKey(scan) && (condition.isEmpty() || equalities.size() < condition.size())) {
                    columns.keySet().removeAll(scan.getOutputSymbols());
                    passedOut.addAll(condition);
                }
                else {
                    SchemaTableName name = named(scan).table().getSchemaTableName();
                    sources.add(new Source(requireNonNull(ids.get(scan)), name.getSchemaName(), name.getTableName(), equalities));
                }
            }
            if (!sources.isEmpty()) {
                found.add(new Found(shapeOf(sources, columns, grouping), tables.stream().mapToLong(scan -> named(scan).rows()).sum()));
            }
        }

        private Shape shapeOf(List<Source> sources, Map<Symbol, Term.Column> columns, Optional<Grouping> grouping)
        {
            Needs needs = new Needs(planning.session(), columns);
            List<Equality> joins = new ArrayList<>();
            predicates.forEach(predicate -> asEquality(predicate, columns).ifPresentOrElse(joins::add, () -> needs.add(predicate, Use.CONDITION)));
            passedOut.forEach(value -> needs.add(simplify(planning, value), Use.OTHER));
            grouping.ifPresent(groups -> {
                PlanBlock input = new PlanBlock(List.of(), List.of(), definitions, List.of());
                groups.keys().values().forEach(key -> needs.add(simplify(planning, input.resolve(key)), Use.GROUP));
                groups.node().getAggregations().values().forEach(call ->
                        needs.add(AggregateCall.of(planning, call, input).map(value -> simplify(planning, value))));
            });
            Kind kind = grouping.map(_ -> needs.isOpaque() ? Kind.OPAQUE_GROUPS : Kind.GROUPS).orElse(Kind.ROWS);
            String catalog = named(tables.getFirst()).table().getCatalogName();
            return new Shape(catalog, sources, joins, needs.keys(), needs.measures(), needs.inputs(), needs.hazards(), kind);
        }

        private Map<TableScanNode, String> sourceIds()
        {
            Map<TableScanNode, String> ids = new HashMap<>();
            UniqueNames names = new UniqueNames();
            tables.forEach(scan -> ids.put(scan, names.take(named(scan).table().getSchemaTableName().getTableName())));
            return ids;
        }
    }

    private Optional<PlanNode> findPaddedFacts(PlanNode node, long factRows)
    {
        if (node instanceof JoinNode join && (join.getType() == JoinType.LEFT || join.getType() == JoinType.RIGHT)) {
            JoinNode left = join.getType() == JoinType.RIGHT ? join.flipChildren() : join;
            if (largestRows(left.getRight()) == factRows && largestRows(left.getLeft()) < factRows) {
                return Optional.of(left.getRight());
            }
        }
        return joinedSources(node).flatMap(source -> findPaddedFacts(source, factRows).stream()).findFirst();
    }

    private long largestRows(PlanNode node)
    {
        return scans.containsKey(node.getId()) ? named((TableScanNode) node).rows() : joinedSources(node).mapToLong(this::largestRows).max().orElse(0);
    }

    private static Stream<PlanNode> joinedSources(PlanNode node)
    {
        return switch (node) {
            case ProjectNode _, FilterNode _ -> node.getSources().stream();
            case JoinNode join when join.getType() != JoinType.FULL -> node.getSources().stream();
            default -> Stream.empty();
        };
    }

    private NamedScan named(TableScanNode scan)
    {
        return requireNonNull(scans.get(scan.getId()));
    }

    private static Optional<Equality> asEquality(Expression predicate, Map<Symbol, Term.Column> columns)
    {
        if (!(matchComparison(predicate) instanceof Comparison.Equal(Expression left, Expression right))) {
            return Optional.empty();
        }
        TermPrinter printer = new TermPrinter(columns);
        List<Term> sides = Stream.of(left, right)
                .flatMap(side -> printer.print(side).stream())
                .filter(side -> side.sources().size() == 1)
                .sorted(comparing(Term::toString))
                .toList();
        if (sides.size() < 2 || sides.getFirst().sources().equals(sides.getLast().sources())) {
            return Optional.empty();
        }
        return Optional.of(new Equality(sides.getFirst(), sides.getLast()));
    }
}
