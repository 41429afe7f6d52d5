package io.trino.server.mv.advisor;

import com.google.common.collect.ImmutableSet;
import io.trino.server.mv.workload.Shape.Measure;
import io.trino.server.mv.workload.Shape.State;
import io.trino.server.mv.workload.Term;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The estimated size of a view.
 *
 * @param stateRows for each measure with state, the rows that would cost as much to read
 */
record Size(double rows, double bytes, Map<Measure, Double> stateRows)
{
    private static final double EMPTY_BYTES = 4_096;
    private static final double NUMBER_BYTES = 9;
    private static final double COUNT_BYTES = 2;
    private static final double DISTINCT_VALUE_BYTES = 4;
    private static final double MAX_SKETCH_BYTES = 2_048;
    private static final double SKETCH_BYTES_PER_ROW = 100;

    static Size of(Design design, Sample sample)
    {
        List<Term> keys = design.keys();
        double rows = Math.max(1, sample.distinct(keys));
        // Keys are written with a dictionary
        double keyBytes = keys.stream().mapToDouble(key -> Math.log(sample.distinct(List.of(key)) + 1) / Math.log(1 << Byte.SIZE)).sum();
        double bytes = EMPTY_BYTES + rows * keyBytes;
        Map<Measure, Double> stateRows = new HashMap<>();
        for (Measure measure : design.measures()) {
            double values = measure.readsOnlyDistinctValues()
                    ? sample.distinct(ImmutableSet.<Term>builder().addAll(keys).add(measure.argument().orElseThrow()).build())
                    : sample.population();
            double stateBytes = switch (measure.state()) {
                case NONE -> 0;
                case DISTINCT_VALUES -> values * (keyBytes + DISTINCT_VALUE_BYTES);
                case DISTINCT_SKETCH -> Math.min(values * DISTINCT_VALUE_BYTES, rows * MAX_SKETCH_BYTES);
                case QUANTILE_SKETCH -> Math.min(values * NUMBER_BYTES, rows * MAX_SKETCH_BYTES);
            };
            bytes += rows * (measure.equals(Measure.ROW_COUNT) ? COUNT_BYTES : NUMBER_BYTES) + stateBytes;
            stateRows.put(measure, measure.state() == State.DISTINCT_VALUES ? values : stateBytes / SKETCH_BYTES_PER_ROW);
        }
        return new Size(rows, bytes, stateRows);
    }

    /**
     * What one of the family's queries reads of the view.
     */
    double rowsReadBy(Family family)
    {
        return Math.max(rows, family.measures().stream().mapToDouble(measure -> stateRows.getOrDefault(measure, 0.0)).sum());
    }
}
