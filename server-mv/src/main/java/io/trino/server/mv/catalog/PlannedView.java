package io.trino.server.mv.catalog;

import io.trino.server.mv.match.ViewShape;
import io.trino.server.mv.safety.PossibleErrors;
import io.trino.spi.type.Type;

import java.util.List;

/**
 * One of the queries whose rows a view stores.
 *
 * @param stateTypes of the hidden columns that it gives after the declared ones
 */
public record PlannedView(ViewShape shape, List<Type> stateTypes, PossibleErrors errors) {}
