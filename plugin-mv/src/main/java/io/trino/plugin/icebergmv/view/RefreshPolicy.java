package io.trino.plugin.icebergmv.view;

public enum RefreshPolicy
{
    AUTO,
    INCREMENTAL,
    INCREMENTAL_STRICT,
    FULL;

    public boolean demandsIncremental()
    {
        return this == INCREMENTAL || this == INCREMENTAL_STRICT;
    }
}
