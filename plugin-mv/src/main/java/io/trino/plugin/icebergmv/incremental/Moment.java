package io.trino.plugin.icebergmv.incremental;

enum Moment
{
    PREVIOUS,
    CURRENT,
}
