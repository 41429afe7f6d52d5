package io.trino.plugin.icebergmv.sandbox.awscheck;

import io.trino.plugin.icebergmv.sandbox.SqlClient;
import software.amazon.awssdk.services.glue.model.Table;
import software.amazon.awssdk.services.glue.model.ViewDefinition;

import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static io.trino.plugin.icebergmv.sandbox.awscheck.Verdict.blocked;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Verdict.doesNotHold;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Verdict.expect;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Verdict.holds;

/**
 * Compares the entry of a view that AWS made with the snapshots of its sources. It writes nothing.
 */
final class AwsViewCheck
{
    private static final Pattern SOURCE = Pattern.compile("arn:[^:]+:glue:[^:]+:[^:]+:table/([^/\"]+)/([^/\"]+)");

    private AwsViewCheck() {}

    static Verdict check(SqlClient sql, Scratch scratch, String name)
    {
        Optional<ViewDefinition> found = scratch.entry(name).filter(entry -> Boolean.TRUE.equals(entry.isMaterializedView())).map(Table::viewDefinition);
        if (found.isEmpty()) {
            return blocked("database %s has no materialized view %s that AWS made".formatted(scratch.database(), name));
        }
        List<String> sources = found.get().subObjects();
        List<Long> ids = found.get().subObjectVersionIds();
        expect("The number of ids", ids.size(), sources.size());
        if (ids.stream().allMatch(id -> id == -1)) {
            return blocked("the view has read no rows yet");
        }
        for (int index = 0; index < ids.size(); index++) {
            Matcher source = SOURCE.matcher(sources.get(index));
            if (!source.matches()) {
                return blocked("%s is not a table of this catalog".formatted(sources.get(index)));
            }
            String snapshots = "SELECT count(*) FROM lake.\"%s\".\"%s$snapshots\" WHERE snapshot_id = %s"
                    .formatted(source.group(1), source.group(2), ids.get(index));
            if (ids.get(index) != -1 && sql.run(snapshots).onlyNumber() == 0) {
                return doesNotHold("%s has no snapshot %s. If that may have expired, refresh the view and check again"
                        .formatted(source.group(2), ids.get(index)));
            }
        }
        return holds("each source has the snapshot named for it");
    }
}
