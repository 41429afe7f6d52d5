package io.trino.plugin.icebergmv.proof;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What a refresh's writers found for its proof.
 *
 * @param tallies by number. Several writers may have seen the same one
 * @param joinedRows that the written groups have, less those of the deleted ones
 */
public record Counted(Map<Integer, Long> tallies, long joinedRows)
{
    public static final Counted NOTHING = new Counted(Map.of(), 0);

    public static Counted merge(List<Counted> parts)
    {
        Map<Integer, Long> tallies = new HashMap<>();
        parts.forEach(part -> tallies.putAll(part.tallies()));
        return new Counted(tallies, parts.stream().mapToLong(Counted::joinedRows).sum());
    }
}
