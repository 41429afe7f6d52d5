package io.trino.plugin.icebergmv.sandbox;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * What happened and when, and what should not have. A fault does not end the run, so that one run shows them all.
 */
final class SoakLog
{
    final Multiset<String> events = ConcurrentHashMultiset.create();
    final List<String> faults = Collections.synchronizedList(new ArrayList<>());
    /**
     * A view's name, once for each of its lost data files that has not yet failed a query.
     */
    final Multiset<String> lostDataFiles = ConcurrentHashMultiset.create();

    void note(String event, Object detail)
    {
        events.add(event);
        System.out.printf("%s %s: %s%n", Instant.now(), event, detail);
    }

    void fault(String fault)
    {
        note("faults", fault);
        faults.add(fault);
    }
}
