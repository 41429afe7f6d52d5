package io.trino.plugin.icebergmv.incremental;

import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Equality;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

final class Grouping
{
    private Grouping() {}

    /**
     * Groups rows that are the same in these columns, and not merely equal.
     */
    static Relation byIdentity(Relation rows, List<Column> columns, Map<Column, Call> calls)
    {
        Map<Column, Scalar> residues = new LinkedHashMap<>();
        columns.forEach(column -> Equality.residue(column).ifPresent(residue -> residues.put(new Column(residue.type()), residue)));
        return new Aggregate(Project.adding(rows, residues), Relation.concat(columns, residues.keySet()), calls);
    }
}
