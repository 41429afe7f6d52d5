package io.trino.server.mv.advisor;

import io.trino.plugin.icebergmv.common.protocol.Reply;

import java.util.List;

/**
 * What a view saves and costs, in microseconds of CPU, over the time in which its families were recorded.
 */
final class Economics
{
    private static final double MAX_SHARE_OF_SMALL_TABLE = 0.5;
    private static final double MAX_SHARE_READ = 0.25;
    // A full refresh groups more finely than a query does, and writes
    private static final double BUILD_FACTOR = 2;
    // Spreads the first refresh over many periods like the recorded one
    private static final double MIN_SHARE_REFRESHED = 0.01;
    private static final double COMMIT_MICROS = 100_000;

    private final Tables tables;

    Economics(Tables tables)
    {
        this.tables = tables;
    }

    boolean isWorthReading(Size size, Family family)
    {
        return shareRead(size, family) <= (isSmall(family.star()) ? MAX_SHARE_OF_SMALL_TABLE : MAX_SHARE_READ);
    }

    double saving(Proposal proposal)
    {
        return proposal.families().stream().mapToDouble(family -> family.count() * family.cpuMicros() * (1 - shareRead(proposal.size(), family))).sum();
    }

    /**
     * A change to some share of a table's rows costs that share of a full refresh. No more refreshes are needed than there are queries.
     */
    double refreshCost(Proposal proposal)
    {
        Star star = proposal.design().star();
        double factRows = tables.rows(star.fact().table());
        double build = BUILD_FACTOR * proposal.families().stream()
                .mapToDouble(family -> family.cpuMicros() * Math.max(1, factRows / rowsRead(family)))
                .average()
                .orElseThrow();
        List<Reply.TableSize> changes = star.tables().stream().map(table -> tables.since(table, proposal.since())).toList();
        double share = changes.stream().mapToDouble(table -> table.changedRows() / (double) Math.max(1, table.rows())).sum();
        long refreshes = Math.min(proposal.queryCount(), changes.stream().mapToLong(Reply.TableSize::commits).sum());
        return build * (MIN_SHARE_REFRESHED + Math.min(share, refreshes)) + (isSmall(star) ? 0 : refreshes * COMMIT_MICROS);
    }

    private double shareRead(Size size, Family family)
    {
        return size.rowsReadBy(family) / rowsRead(family);
    }

    // Pruning tells a query that the tables serve well
    private double rowsRead(Family family)
    {
        double factRows = tables.rows(family.star().fact().table());
        return Math.max(1, isSmall(family.star()) ? factRows : Math.min(factRows, family.rowsRead()));
    }

    private boolean isSmall(Star star)
    {
        return tables.rows(star.fact().table()) < Tables.SMALL_ROWS;
    }
}
