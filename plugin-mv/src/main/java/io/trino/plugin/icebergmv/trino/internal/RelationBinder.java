package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.NotMaintainableException;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalars;
import io.trino.plugin.icebergmv.algebra.Scan;
import io.trino.plugin.icebergmv.algebra.SizeLimits;
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.plugin.icebergmv.algebra.Values;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.spi.type.RowType;
import io.trino.spi.type.Type;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.analyzer.Field;
import io.trino.sql.tree.AliasedRelation;
import io.trino.sql.tree.Expression;
import io.trino.sql.tree.Join;
import io.trino.sql.tree.JsonTable;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.PatternRecognitionRelation;
import io.trino.sql.tree.Query;
import io.trino.sql.tree.QueryBody;
import io.trino.sql.tree.QuerySpecification;
import io.trino.sql.tree.Row;
import io.trino.sql.tree.SetOperation;
import io.trino.sql.tree.Table;
import io.trino.sql.tree.TableFunctionInvocation;
import io.trino.sql.tree.TableSubquery;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.cast;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.RECURSIVE_QUERY;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.TABLE_FUNCTION;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.UNSUPPORTED_SUBQUERY;
import static java.util.Locale.ENGLISH;

/**
 * Turns an analyzed query into a relation. What it does not know is a reason.
 */
final class RelationBinder
{
    private final Bindings bindings;
    private final Analysis analysis;
    private int operators;

    private RelationBinder(Bindings bindings)
    {
        this.bindings = bindings;
        this.analysis = bindings.analysis();
    }

    /**
     * A projection of the query's columns, over a relation that still has the columns that the query leaves out.
     */
    static Relation bindQuery(Analysis analysis, StoredQuery stored, Query query)
    {
        Bindings bindings = new Bindings(analysis, stored);
        try {
            Bound bound = new RelationBinder(bindings).bind(query);
            Relation relation = Project.computing(bound.relation(), bindings.visibleFields(query, bound));
            SizeLimits.check(relation);
            return relation;
        }
        catch (StackOverflowError _) {
            throw SizeLimits.tooComplex("The query is nested too deeply");
        }
    }

    Bindings bindings()
    {
        return bindings;
    }

    Bound bind(Node node)
    {
        Bound bound = switch (node) {
            case Query query -> QueryBinder.bind(this, query);
            case QuerySpecification query -> QueryBinder.bind(this, query);
            case TableSubquery subquery -> bind(subquery.getQuery());
            case io.trino.sql.tree.Lateral lateral -> bind(lateral.getQuery());
            case AliasedRelation aliased -> aliased(aliased);
            case Table table -> table(table);
            case Join join -> new JoinBinder(this, join).bind();
            case SetOperation operation -> new SetOperationBinder(this).bind(operation);
            case io.trino.sql.tree.Values values -> values(values);
            case io.trino.sql.tree.Unnest unnest -> unnest(unnest, Values.oneEmptyRow(), Join.Type.CROSS);
            case TableFunctionInvocation function -> throw new NotMaintainableException(
                    TABLE_FUNCTION, "Table function %s has no incremental rule".formatted(function.getName()), "Use UNNEST, or name the columns");
            case PatternRecognitionRelation _ -> throw Bindings.unsupported("MATCH_RECOGNIZE");
            case JsonTable _ -> throw Bindings.unsupported("JSON_TABLE");
            default -> throw Bindings.unsupported(node.getClass().getSimpleName().toUpperCase(ENGLISH));
        };
        if (node instanceof QueryBody) {
            // A WITH query is bound again for each use, which can double the work at each level
            SizeLimits.checkOperators(++operators / 2);
        }
        bindings.define(node, bound.fields());
        return bound;
    }

    Bound unnest(io.trino.sql.tree.Unnest unnest, Relation input, Join.Type joinType)
    {
        QueryBlock block = new QueryBlock(analysis, analysis.getScope(unnest), input);
        List<Scalar> collections = unnest.getExpressions().stream().map(new ExpressionBinder(this, block)::bind).collect(toImmutableList());
        List<Column> elements = bindings.fieldTypes(unnest).stream().map(Column::new).collect(toImmutableList());
        return new Bound(new Unnest(block.relation(), collections, elements, unnest.isWithOrdinality(), joinType == Join.Type.LEFT), elements);
    }

    private Bound aliased(AliasedRelation aliased)
    {
        Bound bound = bind(aliased.getRelation());
        return aliased.getColumnNames() == null ? bound : new Bound(bound.relation(), bindings.visibleFields(aliased.getRelation(), bound));
    }

    private Bound table(Table table)
    {
        Query named = analysis.getNamedQuery(table);
        if (named == null) {
            return scan(table);
        }
        if (analysis.isExpandableQuery(named)) {
            throw new NotMaintainableException(RECURSIVE_QUERY, "WITH RECURSIVE has no incremental rule", "Write out the levels that are needed as joins");
        }
        Bound bound = Nodes.isCatalogObject(analysis, table) ? bindings.insideView(() -> bind(named)) : bind(named);

        // A logical view keeps the types that it was created with
        List<Column> visible = bindings.visibleFields(named, bound);
        List<Type> declared = bindings.fieldTypes(table);
        QueryBlock block = new QueryBlock(analysis, analysis.getScope(table), bound.relation());
        List<Column> fields = IntStream.range(0, declared.size()).mapToObj(i -> block.column(cast(visible.get(i), declared.get(i)))).collect(toImmutableList());
        return new Bound(block.relation(), fields);
    }

    private Bound scan(Table table)
    {
        Map<Column, String> names = new LinkedHashMap<>();
        for (Field field : analysis.getOutputDescriptor(table).getAllFields()) {
            Column column = new Column(field.getType());
            names.put(column, field.getName().orElseThrow().toLowerCase(ENGLISH));
            if (field.isHidden()) {
                bindings.hide(column, field.getName().orElseThrow());
            }
        }
        Scan scan = new Scan(Sources.nameOf(analysis, table).asCatalogSchemaTableName(), ImmutableMap.copyOf(names));
        return new Bound(scan, scan.columns());
    }

    private Bound values(io.trino.sql.tree.Values values)
    {
        if (values.getRows().stream().anyMatch(ExpressionBinder::hasSubquery)) {
            throw new NotMaintainableException(
                    UNSUPPORTED_SUBQUERY,
                    "A subquery in VALUES has no incremental rule",
                    "Write the rows as SELECT ... UNION ALL SELECT ...");
        }
        ExpressionBinder expressions = new ExpressionBinder(this, new QueryBlock(analysis, analysis.getScope(values), Values.oneEmptyRow()));
        List<Column> columns = bindings.fieldTypes(values).stream().map(Column::new).collect(toImmutableList());
        List<List<Scalar>> rows = new ArrayList<>();
        for (Expression row : values.getRows()) {
            List<Scalar> fields;
            if (row instanceof Row written) {
                fields = written.getFields().stream().map(field -> expressions.bind(field.getExpression())).collect(toImmutableList());
            }
            else {
                Scalar value = expressions.bind(row);
                fields = value.type() instanceof RowType ? Scalars.fieldsOf(value) : ImmutableList.of(value);
            }
            rows.add(IntStream.range(0, columns.size()).mapToObj(i -> cast(fields.get(i), columns.get(i).type())).collect(toImmutableList()));
        }
        return new Bound(new Values(columns, ImmutableList.copyOf(rows)), columns);
    }
}
