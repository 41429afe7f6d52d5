package io.trino.server.mv.random;

import java.util.List;

/**
 * An expression. The arguments of its lambdas are marked with {@code @}, so that they can be renamed.
 *
 * @param operands the terms that it was built on
 */
record Term(String sql, Kind kind, List<Term> operands)
{
    Term(String sql, Kind kind)
    {
        this(sql, kind, List.of());
    }
}
