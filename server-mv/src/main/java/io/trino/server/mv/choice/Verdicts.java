package io.trino.server.mv.choice;

import io.airlift.log.Logger;
import io.trino.server.mv.catalog.Candidate;
import io.trino.server.mv.expression.Deadline.ExpiredException;
import io.trino.server.mv.match.Rejection;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.CatalogSchemaTableName;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

import static io.trino.server.mv.match.Rejection.Code.ERROR;

/**
 * What became of each candidate view of one query.
 */
public final class Verdicts
{
    private static final Logger log = Logger.get(Verdicts.class);

    private final Set<CatalogSchemaTableName> views = new LinkedHashSet<>();
    private final Map<CatalogSchemaTableName, Rejection> rejections = new HashMap<>();
    private final Map<CatalogSchemaTableName, Verdict> uses = new HashMap<>();

    public record Verdict(CatalogSchemaTableName view, boolean used, String code, String reason) {}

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
        views.add(view.name());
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
        uses.put(view.name(), new Verdict(view.name(), true, code, reason));
    }

    /**
     * The query runs as it was written.
     */
    public void abandon(Rejection rejection)
    {
        uses.keySet().forEach(view -> rejections.put(view, rejection));
        views.forEach(view -> rejections.putIfAbsent(view, rejection));
        uses.clear();
    }

    public List<Verdict> list()
    {
        return views.stream().map(view -> Optional.ofNullable(uses.get(view)).orElseGet(() -> rejected(view))).toList();
    }

    private Verdict rejected(CatalogSchemaTableName view)
    {
        Rejection rejection = rejections.getOrDefault(view, Rejection.differentShape());
        return new Verdict(view, false, rejection.code(), rejection.reason());
    }
}
