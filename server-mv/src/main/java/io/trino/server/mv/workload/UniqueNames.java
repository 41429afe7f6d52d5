package io.trino.server.mv.workload;

import java.util.HashSet;
import java.util.Set;

/**
 * Numbers a name that is taken already.
 */
public final class UniqueNames
{
    private final Set<String> taken = new HashSet<>();

    public String take(String wanted)
    {
        String name = wanted;
        for (int number = 2; !taken.add(name); number++) {
            name = wanted + "_" + number;
        }
        return name;
    }
}
