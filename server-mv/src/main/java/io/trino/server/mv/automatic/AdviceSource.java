package io.trino.server.mv.automatic;

import io.trino.server.mv.advisor.Advice;
import io.trino.server.mv.advisor.AdviceRequest;

/**
 * What automatic mode asks of the advisor.
 */
public interface AdviceSource
{
    Advice advise(AdviceRequest request);
}
