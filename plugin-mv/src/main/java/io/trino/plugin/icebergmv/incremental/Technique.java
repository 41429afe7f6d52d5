package io.trino.plugin.icebergmv.incremental;

public enum Technique
{
    NO_OP,
    FULL_RECOMPUTE,
    APPEND_ONLY,
    ROW_BASED,
    GROUP_AGGREGATE,
    GENERIC_AGGREGATE,
    WINDOW_FUNCTION,
    PARTITION_OVERWRITE,
}
