package io.trino.server.mv.random;

import io.trino.spi.type.Type;

import java.util.Collections;

/**
 * @param declared what its query gave when it was created
 * @param exactWhenStale whether it has no grace period
 * @param zone of the session that last refreshed it
 */
record View(String name, Query query, Result declared, boolean exactWhenStale, String zone)
{
    View refreshedIn(String newZone)
    {
        return new View(name, query, declared, exactWhenStale, newZone);
    }

    /**
     * Whether the query still gives each declared column, in a type whose cast to the declared one can neither round nor cut.
     */
    boolean fits(Result current)
    {
        for (int index = 0; index < declared.names().size(); index++) {
            String column = declared.names().get(index);
            if (Collections.frequency(current.names(), column) != 1) {
                return false;
            }
            if (!withoutWidths(current.types().get(current.names().indexOf(column))).equals(withoutWidths(declared.types().get(index)))) {
                return false;
            }
        }
        return true;
    }

    private static String withoutWidths(Type type)
    {
        return type.getDisplayName().replaceAll("\\binteger\\b", "bigint").replaceAll("decimal\\(\\d+", "decimal(");
    }
}
