package io.trino.server.mv.advisor;

import com.google.inject.Inject;
import com.google.inject.Provider;
import io.trino.FullConnectorSession;
import io.trino.Session;
import io.trino.server.mv.workload.ImportedQueries;
import io.trino.spi.Page;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.procedure.Procedure;
import io.trino.spi.procedure.Procedure.Argument;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.VarcharType;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

import static io.trino.server.mv.workload.ImportedQueries.MAX_TEXTS;
import static io.trino.spi.StandardErrorCode.INVALID_PROCEDURE_ARGUMENT;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static io.trino.util.Reflection.methodHandle;
import static java.util.Objects.requireNonNull;

/**
 * {@code system.runtime.mv_import_queries}: takes texts as a list, or as the rows of a query.
 */
public final class ImportProcedure
        implements Provider<Procedure>
{
    private final ImportedQueries imported;
    private final OwnQueries queries;

    @Inject
    ImportProcedure(ImportedQueries imported, OwnQueries queries)
    {
        this.imported = imported;
        this.queries = queries;
    }

    @Override
    public Procedure get()
    {
        return new Procedure(
                "runtime",
                "mv_import_queries",
                List.of(new Argument("QUERIES", new ArrayType(VARCHAR), false, null), new Argument("FROM_QUERY", VARCHAR, false, null)),
                methodHandle(ImportProcedure.class, "importQueries", ConnectorSession.class, List.class, String.class).bindTo(this));
    }

    public void importQueries(ConnectorSession caller, @Nullable List<@Nullable String> list, @Nullable String query)
    {
        if ((list == null) == (query == null)) {
            throw new TrinoException(INVALID_PROCEDURE_ARGUMENT, "Give either queries, an array of SQL texts, or from_query, a query that returns them");
        }
        Session session = ((FullConnectorSession) caller).getSession();
        List<Optional<String>> texts = list == null ? fetch(session, requireNonNull(query)) : list.stream().map(Optional::<String>ofNullable).toList();
        if (texts.size() > MAX_TEXTS) {
            throw new TrinoException(INVALID_PROCEDURE_ARGUMENT, "At most %s texts can be imported. Pick the costliest or the latest".formatted(MAX_TEXTS));
        }
        imported.replace(session, texts, () -> queries.hasEnded(session));
    }

    private List<Optional<String>> fetch(Session session, String query)
    {
        OwnQueries.Result result = queries.run(session, "SELECT * FROM (\n%s\n) LIMIT %s".formatted(ImportedQueries.withoutWrapping(query), MAX_TEXTS + 1));
        if (result.types().size() != 1 || !(result.types().getFirst() instanceof VarcharType type)) {
            throw new TrinoException(INVALID_PROCEDURE_ARGUMENT, "from_query must return one varchar column, but returns " + result.types());
        }
        List<Optional<String>> texts = new ArrayList<>();
        for (Page page : result.pages()) {
            for (int position = 0; position < page.getPositionCount(); position++) {
                texts.add(Optional.ofNullable((String) type.getObjectValue(page.getBlock(0), position)));
            }
        }
        return texts;
    }
}
