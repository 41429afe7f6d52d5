package io.trino.server.mv.advisor;

import java.util.List;
import java.util.Map;

/**
 * @param recommendations the best first
 * @param omissions by the id of each shape that none of them serves
 */
public record Advice(List<Recommendation> recommendations, Map<String, Omission> omissions) {}
