package io.trino.server.mv;

import com.google.common.util.concurrent.ListenableFuture;
import com.google.inject.Inject;
import io.trino.execution.CallTask;
import io.trino.execution.QueryStateMachine;
import io.trino.execution.warnings.WarningCollector;
import io.trino.metadata.ProcedureRegistry;
import io.trino.security.AccessControl;
import io.trino.sql.PlannerContext;
import io.trino.sql.tree.Call;
import io.trino.sql.tree.CallArgument;
import io.trino.sql.tree.Expression;
import io.trino.sql.tree.Identifier;
import io.trino.transaction.TransactionManager;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Lets a call of {@code refresh_materialized_view} give its first arguments by position and the rest by name,
 * which Trino refuses before a connector sees the call. Every other procedure is called as before.
 */
final class MixedArgumentsCallTask
        extends CallTask
{
    private static final String PROCEDURE = "refresh_materialized_view";
    private static final List<String> LEADING_ARGUMENTS = List.of("SCHEMA_NAME", "VIEW_NAME", "FULL_REFRESH");

    @Inject
    MixedArgumentsCallTask(TransactionManager transactionManager, PlannerContext plannerContext, AccessControl accessControl, ProcedureRegistry procedures)
    {
        super(transactionManager, plannerContext, accessControl, procedures);
    }

    @Override
    public ListenableFuture<Void> execute(Call call, QueryStateMachine stateMachine, List<Expression> parameters, WarningCollector warningCollector)
    {
        boolean hasNames = call.getName().getSuffix().equals(PROCEDURE) && call.getArguments().stream().anyMatch(argument -> argument.getName().isPresent());
        return super.execute(hasNames ? withLeadingArgumentsNamed(call) : call, stateMachine, parameters, warningCollector);
    }

    private static Call withLeadingArgumentsNamed(Call call)
    {
        List<CallArgument> arguments = new ArrayList<>(call.getArguments());
        for (int index = 0; index < LEADING_ARGUMENTS.size() && arguments.get(index).getName().isEmpty(); index++) {
            CallArgument argument = arguments.get(index);
            arguments.set(
                    index,
                    new CallArgument(argument.getLocation().orElseThrow(), Optional.of(new Identifier(LEADING_ARGUMENTS.get(index))), argument.getValue()));
        }
        return new Call(call.getLocation().orElseThrow(), call.getName(), arguments);
    }
}
