package io.trino.server.mv.expression;

import io.trino.plugin.icebergmv.common.reason.Rejection;

import java.util.List;
import java.util.Optional;

/**
 * Where the rows behind a view can have a time in the last second of a stored period, which is all that rounding can move.
 *
 * @param spans hold the latest such time of each group
 * @param unproved why they are only the bounds of the whole column, if they are
 */
public record LateTimes(List<Span> spans, Optional<Rejection> unproved) {}
