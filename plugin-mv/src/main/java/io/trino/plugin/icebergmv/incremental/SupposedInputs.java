package io.trino.plugin.icebergmv.incremental;

import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.spi.connector.CatalogSchemaTableName;

import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Optional;

/**
 * A small change to one table of a large view, for deriving an update that is looked at and never run.
 */
record SupposedInputs(Store view, SourceFacts facts, CatalogSchemaTableName changed, boolean removes)
        implements Inputs
{
    private static final String CHANGE = "change";

    static String signedName(String relation)
    {
        return "signed " + relation;
    }

    @Override
    public String current(CatalogSchemaTableName table)
    {
        return Sql.name(table);
    }

    @Override
    public Optional<String> signed(String relation)
    {
        return Optional.of(signedName(relation)).filter(_ -> !relation.equals(CHANGE));
    }

    @Override
    public long rows(CatalogSchemaTableName table)
    {
        return facts.rows(table);
    }

    @Override
    public Optional<Change> change(CatalogSchemaTableName table)
    {
        return Optional.of(new Change(current(table), CHANGE, 1, removes ? 1 : 0, false)).filter(_ -> table.equals(changed));
    }

    @Override
    public StoreScan stored()
    {
        return stored(view).scan();
    }

    @Override
    public Holding stored(Store store)
    {
        return new Holding(StoreScan.of(List.of(store), Store::name), 1, false);
    }

    @Override
    public boolean storesFewRows()
    {
        return false;
    }

    @Override
    public boolean storesManyRows()
    {
        return true;
    }

    @Override
    public boolean areQuickToRead(long rows)
    {
        return false;
    }

    @Override
    public boolean writesStores()
    {
        return true;
    }

    // Few enough that deriving stays quick, and more than any cluster allows
    @Override
    public int maxStages()
    {
        return 10_000;
    }

    @Override
    public boolean needsColumn(int position)
    {
        return true;
    }

    @Override
    public ZonedDateTime previousClock()
    {
        return Instant.EPOCH.atZone(ZoneOffset.UTC);
    }
}
