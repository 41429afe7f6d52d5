package io.trino.server.mv.expression;

import io.trino.Session;
import io.trino.metadata.Metadata;
import io.trino.metadata.ResolvedFunction;
import io.trino.spi.function.OperatorType;
import io.trino.spi.type.Type;
import io.trino.sql.PlannerContext;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.IrExpressions;
import io.trino.sql.planner.PlanNodeIdAllocator;
import io.trino.sql.planner.SymbolAllocator;
import io.trino.sql.planner.plan.PlanNodeId;

import java.util.List;

import static io.trino.sql.analyzer.TypeDescriptorProvider.fromTypes;

/**
 * What is needed to build parts of one plan.
 */
public record Planning(PlannerContext plannerContext, Session session, SymbolAllocator symbols, PlanNodeIdAllocator ids, Deadline deadline)
{
    public Metadata metadata()
    {
        return plannerContext.getMetadata();
    }

    public PlanNodeId nextId()
    {
        return ids.getNextId();
    }

    public ResolvedFunction function(String name, List<Expression> arguments)
    {
        return metadata().resolveBuiltinFunction(name, fromTypes(arguments.stream().map(Expression::type).toList()));
    }

    public Expression cast(Expression value, Type type)
    {
        return value.type().equals(type) ? value : IrExpressions.cast(plannerContext.getTypeManager(), value, type);
    }

    public Expression operator(OperatorType operator, Expression left, Expression right)
    {
        return new Call(metadata().resolveOperator(operator, List.of(left.type(), right.type())), List.of(left, right));
    }
}
