package io.trino.plugin.icebergmv.system;

import com.google.common.base.CharMatcher;
import com.google.inject.Inject;
import io.airlift.slice.SizeOf;
import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.catalog.ViewSurveys;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.incremental.Forecast;
import io.trino.plugin.icebergmv.incremental.Maintenance;
import io.trino.plugin.icebergmv.incremental.SourceFacts;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.maintain.InspectedQuery;
import io.trino.plugin.icebergmv.maintain.QueryInspector;
import io.trino.plugin.icebergmv.maintain.TableFacts;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.spi.Page;
import io.trino.spi.TrinoException;
import io.trino.spi.block.Block;
import io.trino.spi.classloader.ThreadContextClassLoader;
import io.trino.spi.connector.ConnectorAccessControl;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorSplit;
import io.trino.spi.connector.ConnectorTableCredentials;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.function.table.AbstractConnectorTableFunction;
import io.trino.spi.function.table.Argument;
import io.trino.spi.function.table.ConnectorTableFunctionHandle;
import io.trino.spi.function.table.Descriptor;
import io.trino.spi.function.table.ReturnTypeSpecification.DescribedTable;
import io.trino.spi.function.table.ScalarArgument;
import io.trino.spi.function.table.ScalarArgumentSpecification;
import io.trino.spi.function.table.TableFunctionAnalysis;
import io.trino.spi.function.table.TableFunctionProcessorProvider;
import io.trino.spi.function.table.TableFunctionProcessorState;
import io.trino.spi.function.table.TableFunctionProcessorState.Finished;
import io.trino.spi.function.table.TableFunctionProcessorState.Processed;
import io.trino.spi.function.table.TableFunctionSplitProcessor;

import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

import static io.trino.spi.StandardErrorCode.INVALID_FUNCTION_ARGUMENT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.TypeUtils.writeNativeValue;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNull;

/**
 * {@code explain_mv}: whether a view of a query would refresh incrementally. The answer is known once the call is analyzed.
 */
public final class ExplainFunction
        extends AbstractConnectorTableFunction
{
    private static final String QUERY = "QUERY";
    private static final String SCHEMA_NAME = "SCHEMA_NAME";

    private final ViewSurveys surveys;
    private final QueryInspector inspector;
    private final Engine engine;

    @Inject
    ExplainFunction(ViewSurveys surveys, QueryInspector inspector, Engine engine)
    {
        super(
                "system",
                "explain_mv",
                List.of(
                        ScalarArgumentSpecification.builder().name(QUERY).type(VARCHAR).build(),
                        ScalarArgumentSpecification.builder().name(SCHEMA_NAME).type(VARCHAR).defaultValue(null).build()),
                new DescribedTable(Descriptor.descriptor(
                        List.of("incremental", "technique", "code", "message", "fix", "reads"),
                        List.of(BOOLEAN, VARCHAR, VARCHAR, VARCHAR, VARCHAR, VARCHAR))));
        this.surveys = surveys;
        this.inspector = inspector;
        this.engine = engine;
    }

    @Override
    public TableFunctionAnalysis analyze(
            ConnectorSession session,
            ConnectorTransactionHandle transaction,
            Map<String, Argument> arguments,
            ConnectorAccessControl accessControl)
    {
        try (ThreadContextClassLoader _ = new ThreadContextClassLoader(getClass().getClassLoader())) {
            ViewCatalog catalog = surveys.start(session).catalog();
            String sql = text(arguments, QUERY).orElseThrow(() -> new TrinoException(INVALID_FUNCTION_ARGUMENT, "The query to explain is NULL"));
            StoredQuery query = new StoredQuery(
                    CharMatcher.whitespace().or(CharMatcher.is(';')).trimTrailingFrom(sql),
                    Optional.of(catalog.name()),
                    text(arguments, SCHEMA_NAME).map(schema -> schema.toLowerCase(ENGLISH)).or(() -> engine.defaultSchema(session)),
                    List.of(),
                    Optional.empty());
            try {
                Explanation explanation = explain(inspector.inspect(session, catalog, query), TableFacts.of(session, catalog));
                return TableFunctionAnalysis.builder().handle(explanation).build();
            }
            catch (TrinoException e) {
                // The position is in the argument, not in the statement that the client would mark
                throw new TrinoException(e::getErrorCode, "Cannot explain the query: " + e.getMessage(), e);
            }
        }
    }

    private static Explanation explain(InspectedQuery query, SourceFacts facts)
    {
        Forecast forecast = query.forecast(facts);
        if (!(query.maintenance() instanceof Outcome.Possible(Maintenance rules)) || forecast.whyRecomputed().isPresent()) {
            return explain(Technique.FULL_RECOMPUTE, forecast.whyRecomputed(), forecast);
        }
        return explain(rules.technique(), rules.whyTouchedRowsAreRecomputed(), forecast);
    }

    private static Explanation explain(Technique technique, Optional<Reason> reason, Forecast forecast)
    {
        return new Explanation(
                technique,
                reason.map(found -> found.code().name()),
                reason.map(Reason::message).orElse("A refresh reads what changed in the sources, and what that joins with"),
                reason.map(Reason::fix),
                forecast.reads());
    }

    private static Optional<String> text(Map<String, Argument> arguments, String name)
    {
        return Optional.ofNullable((Slice) ((ScalarArgument) requireNonNull(arguments.get(name))).getValue()).map(Slice::toStringUtf8);
    }

    /**
     * The one row, which is its own handle and its own split.
     */
    public record Explanation(Technique technique, Optional<String> code, String message, Optional<String> fix, String reads)
            implements ConnectorTableFunctionHandle, ConnectorSplit
    {
        public TableFunctionProcessorProvider processors()
        {
            return new TableFunctionProcessorProvider()
            {
                @Override
                public TableFunctionSplitProcessor getSplitProcessor(
                        ConnectorSession session,
                        ConnectorTableFunctionHandle handle,
                        Optional<ConnectorTableCredentials> credentials,
                        ConnectorSplit split)
                {
                    Iterator<TableFunctionProcessorState> states = List.<TableFunctionProcessorState>of(Processed.produced(row()), Finished.FINISHED)
                            .iterator();
                    return states::next;
                }
            };
        }

        @Override
        public long getRetainedSizeInBytes()
        {
            return SizeOf.estimatedSizeOf(message) + SizeOf.estimatedSizeOf(reads) + SizeOf.sizeOf(fix, SizeOf::estimatedSizeOf);
        }

        private Page row()
        {
            Stream<Block> texts = Stream.of(Optional.of(technique.name()), code, Optional.of(message), fix, Optional.of(reads))
                    .map(text -> writeNativeValue(VARCHAR, text.map(Slices::utf8Slice).orElse(null)));
            return new Page(Stream.concat(Stream.of(writeNativeValue(BOOLEAN, technique != Technique.FULL_RECOMPUTE)), texts).toArray(Block[]::new));
        }
    }
}
