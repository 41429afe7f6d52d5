package io.trino.plugin.icebergmv.system;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.view.DamagedView;

import java.util.List;
import java.util.Map;

import static io.trino.plugin.icebergmv.system.ViewTable.Column.text;
import static io.trino.plugin.icebergmv.view.ViewErrorCode.MATERIALIZED_VIEW_DAMAGED;

final class InsightsTable
        extends ViewTable<Reason>
{
    @Inject
    InsightsTable(VisibleViews views)
    {
        super("mv_insights", views, List.of(text("code", Reason::code), text("message", Reason::message), text("fix", Reason::fix)));
    }

    @Override
    List<Map<String, Object>> rows(ForeignReport report)
    {
        return report.insights();
    }

    @Override
    List<Reason> rows(Report report)
    {
        if (report.entry() instanceof DamagedView damaged) {
            return List.of(new Reason(MATERIALIZED_VIEW_DAMAGED.name(), damaged.message(), "Replace or drop the view"));
        }
        try {
            return new Insights(report, report.entry().usable()).find();
        }
        catch (RuntimeException e) {
            // One view must not fail the report on all
            return List.of(new Reason("NOT_INSPECTED", "The view or a source cannot be read: " + e.getMessage(), "Restore what is missing, or replace the view"));
        }
    }
}
