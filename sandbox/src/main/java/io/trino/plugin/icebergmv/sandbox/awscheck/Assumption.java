package io.trino.plugin.icebergmv.sandbox.awscheck;

import java.util.Optional;

/**
 * What the project takes to be true of AWS, having run only against stand-ins.
 */
enum Assumption
{
    STALE_VERSION("Glue refuses an update with a stale VersionId, also with SkipArchive"),
    FIRST_VERSION("A new entry starts at one of the first three versions"),
    WHOLE_UPDATE("An update replaces the whole entry"),
    SKIP_ARCHIVE("SkipArchive keeps no earlier version"),
    LISTING("GetTables gives names in lower case, with parameters"),

    FILL("A view can be created and filled"),
    INCREMENTAL("An incremental refresh takes inserts, updates and deletes"),
    REWRITE("A query on the table is answered from the view"),
    CONFLICT("Of two refreshes at once, one commits and the other records a conflict"),
    ENTRY("A view's entry is an Iceberg table with its columns, however long a comment is"),
    ENCRYPTION("Every file is encrypted with KMS"),
    VENDING("Lake Formation vends credentials that read and write a view"),
    LINK("A view is read-only through a resource link, and dropping the link leaves it whole"),
    RENAME("A rename moves the entry and keeps the rows"),
    DROP("A drop deletes the entry and the files"),
    AWS_SNAPSHOTS("In a view that AWS made, SubObjectVersionIds are the sources' snapshot ids"),

    ATHENA_ROWS("Athena reads the declared columns, and the rows of the last refresh"),
    ATHENA_FORMAT("Athena does not read format version 3"),
    ATHENA_TYPES("Athena does not read columns of type time or uuid"),

    REFRESH_RIGHTS("glue:GetTable is the right to refresh a view that AWS made", "it takes a billed refresh, and a role with that right alone"),
    RENAME_GRANTS("A rename loses Lake Formation's grants and tags", "the check changes no permission"),
    FILTERS("A table with a Lake Formation filter is refused", "the check changes no permission"),
    DATABASE_LINKS("Dropping a link to a database leaves its target whole", "the check creates no database"),
    S3_TABLES("Views work in S3 Tables", "it takes a table bucket"),
    SPARK("Spark on EMR and in Glue jobs reads a view", "it takes a Spark job");

    private final String text;
    private final Optional<String> whyNeverChecked;

    Assumption(String text)
    {
        this.text = text;
        this.whyNeverChecked = Optional.empty();
    }

    Assumption(String text, String whyNeverChecked)
    {
        this.text = text;
        this.whyNeverChecked = Optional.of(whyNeverChecked);
    }

    String text()
    {
        return text;
    }

    Optional<String> whyNeverChecked()
    {
        return whyNeverChecked;
    }
}
