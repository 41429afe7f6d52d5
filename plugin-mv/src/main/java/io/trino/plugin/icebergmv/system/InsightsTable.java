package io.trino.plugin.icebergmv.system;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.common.reason.ReasonCode;
import io.trino.plugin.icebergmv.maintain.QueryInspector;
import io.trino.plugin.icebergmv.view.DamagedView;
import io.trino.spi.type.TypeManager;

import java.util.List;
import java.util.Map;

import static io.trino.plugin.icebergmv.system.ViewTable.Column.text;

final class InsightsTable
        extends ViewTable<Reason>
{
    private final QueryInspector inspector;
    private final TypeManager typeManager;

    @Inject
    InsightsTable(VisibleViews views, QueryInspector inspector, TypeManager typeManager)
    {
        super("mv_insights", views, List.of(text("code", Reason::code), text("message", Reason::message), text("fix", Reason::fix)));
        this.inspector = inspector;
        this.typeManager = typeManager;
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
            return List.of(new Reason(ReasonCode.MATERIALIZED_VIEW_DAMAGED, damaged.message(), "Replace or drop the view"));
        }
        try {
            return new Insights(report, report.entry().usable(), inspector, typeManager).find();
        }
        catch (RuntimeException e) {
            // One view must not fail the report on all
            return List.of(new Reason(
                    ReasonCode.NOT_INSPECTED,
                    "The view or a source cannot be read: " + e.getMessage(),
                    "Restore what is missing, or replace the view"));
        }
    }
}
