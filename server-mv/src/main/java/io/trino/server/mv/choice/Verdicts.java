package io.trino.server.mv.choice;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.airlift.log.Logger;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.catalog.Candidate;
import io.trino.server.mv.expression.Deadline.ExpiredException;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.CatalogSchemaTableName;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.ERROR;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.NOT_CHEAPEST;

/**
 * What became of each candidate view of one query.
 */
public final class Verdicts
{
    private static final Logger log = Logger.get(Verdicts.class);

    private final Map<CatalogSchemaTableName, Candidate> views = new LinkedHashMap<>();
    private final Map<CatalogSchemaTableName, Rejection> rejections = new HashMap<>();
    private final ListMultimap<CatalogSchemaTableName, Verdict> uses = ArrayListMultimap.create();

    public record Verdict(CatalogSchemaTableName view, String viewId, boolean used, String code, String reason) {}

    /**
     * The message could hold a literal of the query, or tell of a table that the user may not see, so only the log has it.
     */
    public static Rejection fault(Throwable cause)
    {
        log.warn(cause, "A materialized view was passed over because of an error");
        return ERROR.because("Considering the view failed with %s. The coordinator's log has the details".formatted(
                cause instanceof TrinoException failure ? failure.getErrorCode().getName() : cause.getClass().getSimpleName()));
    }

    public void consider(Candidate view)
    {
        // A view over another is looked at again once the plan reads that one, and its missing table may be there by then
        Candidate earlier = views.put(view.name(), view);
        if (earlier != null && earlier.rejection().isPresent()) {
            rejections.remove(view.name());
        }
        view.rejection().ifPresent(rejection -> reject(view, rejection));
    }

    public void reject(Candidate view, Rejection rejection)
    {
        rejections.merge(view.name(), rejection, Rejection::furthest);
    }

    /**
     * Runs a step for one view, so that its failure costs no other view its chance.
     */
    public <T> Optional<T> attempt(Candidate view, Supplier<T> step)
    {
        try {
            return Optional.of(step.get());
        }
        catch (ExpiredException e) {
            throw e;
        }
        catch (RuntimeException e) {
            reject(view, e instanceof Rejection rejection ? rejection : fault(e));
            return Optional.empty();
        }
    }

    void use(Candidate view, String code, String reason)
    {
        uses.put(view.name(), new Verdict(view.name(), view.id(), true, code, reason));
    }

    /**
     * One of the view's scans has been replaced in its turn.
     */
    void withdrawUse(Candidate view)
    {
        uses.get(view.name()).removeLast();
        rejections.put(view.name(), NOT_CHEAPEST.because("The view matches, but one that is defined over it holds more of the query"));
    }

    /**
     * The query runs as it was written.
     */
    public void abandon(Rejection rejection)
    {
        uses.keySet().forEach(view -> rejections.put(view, rejection));
        views.keySet().forEach(view -> rejections.putIfAbsent(view, rejection));
        uses.clear();
    }

    public List<Verdict> list()
    {
        return views.values().stream().map(view -> uses.containsKey(view.name()) ? uses.get(view.name()).getLast() : rejected(view)).toList();
    }

    private Verdict rejected(Candidate view)
    {
        Rejection rejection = rejections.getOrDefault(view.name(), Rejection.differentShape());
        return new Verdict(view.name(), view.id(), false, rejection.code().name(), rejection.reason());
    }
}
