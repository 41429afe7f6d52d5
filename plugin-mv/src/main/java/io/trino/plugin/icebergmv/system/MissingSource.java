package io.trino.plugin.icebergmv.system;

import com.google.common.base.Throwables;
import io.trino.plugin.icebergmv.catalog.ViewSurvey;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.spi.ErrorCode;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.SchemaTableName;

import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.spi.StandardErrorCode.SCHEMA_NOT_FOUND;
import static io.trino.spi.StandardErrorCode.TABLE_NOT_FOUND;

/**
 * Finds a table or view that a view's query names, and that no longer exists.
 */
final class MissingSource
{
    private static final Set<ErrorCode> NOT_FOUND = Set.of(TABLE_NOT_FOUND.toErrorCode(), SCHEMA_NOT_FOUND.toErrorCode());

    private MissingSource() {}

    static Optional<SchemaTableName> of(Report report, MaterializedView view, Engine engine)
    {
        Lineage lineage = report.lineage();
        Optional<Set<SchemaTableName>> recorded = view.state().map(state -> state.sources().stream()
                .filter(source -> isGone(report.survey(), source))
                .map(SourceState::tableName)
                .collect(toImmutableSet()));
        if (recorded.filter(Set::isEmpty).isPresent()) {
            return Optional.empty();
        }
        // A redefined logical view may no longer read what is gone. With no record, the name can be of a table that only Trino can resolve
        return lineage.ownEdges(view.name()).stream()
                .map(Lineage.Edge::source)
                .filter(lineage::isLocal)
                .map(CatalogSchemaTableName::getSchemaTableName)
                .filter(name -> recorded.map(names -> names.contains(name)).orElse(true) && lineage.typeOf(name).isEmpty())
                .findFirst()
                .filter(_ -> recorded.isPresent() || lacksATable(report, view, engine));
    }

    private static boolean isGone(ViewSurvey survey, SourceState source)
    {
        return Lineage.orElse(false, () -> switch (source.kind()) {
            case TABLE -> survey.table(source.tableName()).isEmpty();
            case LOGICAL_VIEW -> survey.logicalView(source.tableName()).isEmpty();
            case STORED_VIEW, INLINED_VIEW -> survey.view(source.tableName()).isEmpty();
            case UNTRACKED -> false;
        });
    }

    private static boolean lacksATable(Report report, MaterializedView view, Engine engine)
    {
        try {
            engine.analyze(report.session(), view.definition().query());
            return false;
        }
        catch (RuntimeException e) {
            return Throwables.getCausalChain(e).stream().anyMatch(cause -> cause instanceof TrinoException known && NOT_FOUND.contains(known.getErrorCode()));
        }
    }
}
