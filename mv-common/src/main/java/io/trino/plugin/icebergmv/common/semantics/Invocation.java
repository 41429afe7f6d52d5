package io.trino.plugin.icebergmv.common.semantics;

import io.trino.spi.type.Type;

import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;

/**
 * A call of a global function, in terms that both a syntax tree and a plan can give.
 *
 * @param name in lower case
 * @param constantText the argument at a position, if it is a string constant
 */
public record Invocation(String name, List<Type> argumentTypes, Type resultType, IntFunction<Optional<String>> constantText)
{
    public Invocation
    {
        argumentTypes = List.copyOf(argumentTypes);
    }
}
