package io.trino.plugin.icebergmv.incremental.rule;

public enum Moment
{
    PREVIOUS,
    CURRENT,
}
