package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.collect.ImmutableSet;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.analyzer.Scope;
import io.trino.sql.planner.ScopeAware;
import io.trino.sql.tree.Expression;
import io.trino.sql.tree.Literal;

import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;

import static io.trino.sql.planner.ScopeAware.scopeAwareKey;

/**
 * The relation of one query block, as its clauses add to it.
 */
final class QueryBlock
{
    private final Analysis analysis;
    private final Scope scope;
    private final Map<ScopeAware<Expression>, Scalar> evaluated = new HashMap<>();
    private final Map<Scalar, Column> pending = new LinkedHashMap<>();
    private final Map<Scalar, Column> computed = new HashMap<>();
    private Relation relation;
    private Set<Column> columns;

    QueryBlock(Analysis analysis, Scope scope, Relation relation)
    {
        this.analysis = analysis;
        this.scope = scope;
        this.relation = relation;
        this.columns = ImmutableSet.copyOf(relation.columns());
    }

    Relation relation()
    {
        if (!pending.isEmpty()) {
            Map<Column, Scalar> added = new LinkedHashMap<>();
            pending.forEach((value, column) -> added.put(column, value));
            pending.clear();
            replace(Project.adding(relation, added));
        }
        return relation;
    }

    void apply(UnaryOperator<Relation> operator)
    {
        replace(operator.apply(relation()));
    }

    /**
     * A column of this block that holds the value.
     */
    Column column(Scalar value)
    {
        if (value instanceof Column column && (columns.contains(column) || pending.containsValue(column))) {
            return column;
        }
        if (!Collections.disjoint(value.columns(), pending.values())) {
            relation();
        }
        return computed.computeIfAbsent(value, _ -> pending.computeIfAbsent(value, _ -> new Column(value.type())));
    }

    /**
     * Makes the expression stand for this value wherever it is written again.
     */
    void remember(Expression expression, Scalar value)
    {
        if (!(expression instanceof Literal)) {
            evaluated.put(scopeAwareKey(expression, analysis, scope), value);
        }
    }

    Optional<Scalar> recall(Expression expression)
    {
        return evaluated.isEmpty() ? Optional.empty() : Optional.ofNullable(evaluated.get(scopeAwareKey(expression, analysis, scope)));
    }

    private void replace(Relation replacement)
    {
        relation = replacement;
        columns = ImmutableSet.copyOf(replacement.columns());
        computed.values().retainAll(columns);
        evaluated.values().removeIf(value -> value instanceof Column && !columns.contains(value));
    }
}
