package io.trino.server.mv.advisor;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.airlift.log.Logger;
import io.trino.plugin.icebergmv.common.reason.Rejection;

import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;

import static java.util.Objects.requireNonNullElse;

/**
 * Gathers why shapes were left out, so that one that cannot be handled does not keep the others from being advised on.
 */
final class Omissions
{
    private static final Logger log = Logger.get(Omissions.class);

    private final Map<String, Omission> byShape = new TreeMap<>();

    <T> Optional<T> add(String shape, Omission omission)
    {
        byShape.put(shape, omission);
        return Optional.empty();
    }

    <T> Optional<T> attempt(String shape, Omission.Code onFailure, Supplier<Optional<T>> step)
    {
        try {
            return step.get();
        }
        catch (OwnQueries.AbortedException e) {
            throw e;
        }
        catch (Rejection e) {
            return add(shape, Omission.Code.UNSUPPORTED.because(e.reason()));
        }
        catch (RuntimeException | StackOverflowError e) {
            log.debug(e, "Cannot advise on shape %s", shape);
            return add(shape, onFailure.because(requireNonNullElse(e.getMessage(), e.getClass().getSimpleName())));
        }
    }

    Map<String, Omission> without(Set<String> served)
    {
        return ImmutableMap.copyOf(Maps.filterKeys(byShape, shape -> !served.contains(shape)));
    }
}
