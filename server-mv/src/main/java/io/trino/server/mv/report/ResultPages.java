package io.trino.server.mv.report;

import io.trino.client.direct.DirectTrinoClient;
import io.trino.spi.Page;
import io.trino.spi.type.Type;

import java.util.List;

/**
 * Passes on the result of a query that the extension runs. Trino keeps a listener for as long as its query is in the history,
 * so this one lets go of its reader, and of the rows in it, when it is closed.
 */
public final class ResultPages
        implements DirectTrinoClient.QueryResultsListener, AutoCloseable
{
    private volatile Reader reader;
    private volatile Columns columns = new Columns(List.of(), List.of());

    public record Columns(List<String> names, List<Type> types) {}

    public interface Reader
    {
        void read(Columns columns, Page page);
    }

    public ResultPages(Reader reader)
    {
        this.reader = reader;
    }

    public Columns columns()
    {
        return columns;
    }

    @Override
    public void setOutputColumns(List<String> names, List<Type> types)
    {
        columns = new Columns(names, types);
    }

    @Override
    public void consumeOutputPage(Page page)
    {
        reader.read(columns, page);
    }

    @Override
    public void close()
    {
        reader = (_, _) -> {};
    }
}
