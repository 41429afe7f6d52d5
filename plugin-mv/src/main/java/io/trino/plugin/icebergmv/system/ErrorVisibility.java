package io.trino.plugin.icebergmv.system;

import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshRecord;

import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;

import static com.google.common.base.Suppliers.memoize;

/**
 * The error of a refresh can quote a value from a source, so it is shown only to a user who has had it, or could get it for themselves.
 */
final class ErrorVisibility
{
    static final String WITHHELD = "The error is shown only to those who may read all that the view reads";

    private final Report report;
    private final Engine engine;
    private final Supplier<Predicate<String>> mayRead = memoize(this::findRight);

    ErrorVisibility(Report report, Engine engine)
    {
        this.report = report;
        this.engine = engine;
    }

    Optional<String> reason(RefreshRecord refresh)
    {
        if (refresh.state() != RefreshRecord.State.FAILED || refresh.start().user().equals(report.session().getUser())) {
            return refresh.reason();
        }
        return refresh.reason().map(error -> mayRead.get().test(error) ? error : WITHHELD);
    }

    private Predicate<String> findRight()
    {
        if (!(report.entry() instanceof MaterializedView view)) {
            return _ -> false;
        }
        if (view.isOwnedBy(report.session())) {
            return _ -> true;
        }
        try {
            ViewCatalog catalog = report.survey().catalog();
            // The analysis checks functions too, but not the tables that a logical view reads as its definer
            boolean readsAll = engine.analyze(report.session(), view.definition().query().asSessionUser()).sources().stream()
                    .allMatch(source -> catalog.mayRead(report.session(), source.name(), source.columns()));
            return _ -> readsAll;
        }
        catch (RuntimeException e) {
            // As when a source is gone
            return error -> error.equals(e.getMessage());
        }
    }
}
