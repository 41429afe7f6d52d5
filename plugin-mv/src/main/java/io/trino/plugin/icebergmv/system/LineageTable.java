package io.trino.plugin.icebergmv.system;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import com.google.inject.Inject;
import io.trino.plugin.icebergmv.schedule.ViewGraph;
import io.trino.plugin.icebergmv.system.Lineage.SourceType;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.SchemaTableName;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.system.ViewTable.Column.number;
import static io.trino.plugin.icebergmv.system.ViewTable.Column.text;
import static io.trino.plugin.icebergmv.system.ViewTable.Column.time;

final class LineageTable
        extends ViewTable<LineageTable.Row>
{
    @Inject
    LineageTable(VisibleViews views)
    {
        super("mv_lineage", views, List.of(
                number("depth", Row::depth),
                text("reader_schema", row -> row.reader().map(SchemaTableName::getSchemaName)),
                text("reader_name", row -> row.reader().map(SchemaTableName::getTableName)),
                text("source_catalog", row -> row.source().getCatalogName()),
                text("source_schema", row -> row.source().getSchemaTableName().getSchemaName()),
                text("source_name", row -> row.source().getSchemaTableName().getTableName()),
                text("source_type", Row::type),
                new Column<>("boundary", "boolean", row -> row.view().filter(_ -> row.depth() > 0).map(view -> !ViewGraph.isPulled(view))),
                text("freshness", row -> row.freshness().map(Freshness::status)),
                time("data_time", row -> row.freshness().flatMap(freshness -> freshness.dataTime(row.report().session().getStart()))),
                text("root_cause", Row::rootCause)));
    }

    @Override
    List<Map<String, Object>> rows(ForeignReport report)
    {
        SchemaTableName view = report.view().name();
        Map<String, Object> reader = Map.of("depth", 1L, "reader_schema", view.getSchemaName(), "reader_name", view.getTableName());
        return Lists.transform(report.sources(), source -> ImmutableMap.<String, Object>builder().putAll(source).putAll(reader).buildOrThrow());
    }

    @Override
    List<Row> rows(Report report)
    {
        SchemaTableName view = report.entry().name();
        return Stream.concat(
                        Stream.of(new Row(report, 0, Optional.empty(), report.survey().catalog().qualified(view))),
                        report.lineage().edges(view).stream().map(edge -> new Row(report, edge.depth(), Optional.of(edge.reader()), edge.source())))
                .collect(toImmutableList());
    }

    record Row(Report report, long depth, Optional<SchemaTableName> reader, CatalogSchemaTableName source)
    {
        SourceType type()
        {
            return localName().flatMap(report.lineage()::typeOf).orElse(SourceType.UNTRACKED);
        }

        Optional<ViewEntry> view()
        {
            return localName().filter(name -> type() == SourceType.MATERIALIZED_VIEW && report.lineage().isVisible(name)).flatMap(report.survey()::view);
        }

        Optional<Freshness> freshness()
        {
            return view().map(report.survey()::freshness);
        }

        Optional<String> rootCause()
        {
            return report.causes().of(report.entry()).filter(cause -> localName().equals(Optional.of(cause.view().name()))).map(RootCauses.Cause::describe);
        }

        private Optional<SchemaTableName> localName()
        {
            return Optional.of(source).filter(report.lineage()::isLocal).map(CatalogSchemaTableName::getSchemaTableName);
        }
    }
}
