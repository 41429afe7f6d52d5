package io.trino.plugin.icebergmv.rewrite;

import com.google.common.collect.ImmutableSet;
import com.google.inject.Inject;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.common.protocol.JoinUse;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.plugin.icebergmv.proof.AskedJoins;
import io.trino.plugin.icebergmv.view.JoinProof;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.EXTRA_TABLE;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.OUTER_JOIN;
import static java.util.stream.Collectors.joining;

/**
 * Holds a query's use of a view's joins against what the last refresh proved of them.
 */
final class JoinChecks
{
    private static final String COUNTED_NEXT = "The next refresh counts this join's rows";

    private final ViewCatalog catalog;
    private final AskedJoins asked;

    @Inject
    JoinChecks(ViewCatalog catalog, AskedJoins asked)
    {
        this.catalog = catalog;
        this.asked = asked;
    }

    /**
     * @throws Rejection unless joins that can be proved lead to each table that the query lacks from those that it has
     */
    static void checkExtraTables(JoinProof proof, List<SchemaTableName> extra)
    {
        Set<SchemaTableName> unreached = new HashSet<>(extra);
        boolean shrank = true;
        while (shrank && !unreached.isEmpty()) {
            shrank = unreached.removeAll(proof.joins().stream()
                    .filter(join -> !unreached.contains(join.key().from().tableName()))
                    .map(join -> join.key().to().tableName())
                    .collect(toImmutableSet()));
        }
        if (!unreached.isEmpty()) {
            throw EXTRA_TABLE.because("The view reads %s, which the query does not, and no refresh has proved that joining it keeps each row once"
                    .formatted(unreached.stream().map(SchemaTableName::toString).sorted().collect(joining(" and "))));
        }
    }

    /**
     * Whether a stale view can be brought up to date for these uses: a new row could meet a duplicate key that no earlier one did.
     */
    static boolean holdForNewRows(RefreshState state, List<JoinUse> uses)
    {
        return uses.stream()
                .filter(use -> use.kind().omits())
                .allMatch(use -> state.contents().joinProof().find(JoinProof.Key.of(use)).filter(JoinProof.Join::hasUniqueKeys).isPresent());
    }

    /**
     * @throws Rejection for the first join that is known to differ, or else for the first that is not known not to
     */
    void check(ConnectorSession session, RefreshState state, List<JoinUse> uses)
    {
        JoinProof proof = state.contents().joinProof();
        List<JoinUse> unproved = uses.stream().filter(use -> !isProved(proof, use)).toList();
        Optional<JoinUse> refuted = unproved.stream()
                .filter(use -> proof.find(JoinProof.Key.of(use)).filter(join -> join.unmatchedRows().isEmpty()).isEmpty())
                .findFirst();
        if (refuted.isPresent()) {
            throw rejection(session, proof, refuted.get());
        }
        if (!unproved.isEmpty()) {
            unproved.forEach(use -> asked.add(state.viewVersionId(), JoinProof.Key.of(use)));
            JoinUse suspect = unproved.stream()
                    .filter(use -> proof.find(JoinProof.Key.of(use)).orElseThrow().duplicateKeys().orElse(0) > 0)
                    .findFirst()
                    .orElse(unproved.getFirst());
            throw rejection(session, proof, suspect);
        }
    }

    private static boolean isProved(JoinProof proof, JoinUse use)
    {
        return proof.find(JoinProof.Key.of(use))
                .filter(join -> !use.kind().omits() || join.repeatsNoRow())
                .filter(join -> !use.kind().needsMatch() || proof.unmatchedRows(join).equals(OptionalLong.of(0)))
                .isPresent();
    }

    private Rejection rejection(ConnectorSession session, JoinProof proof, JoinUse use)
    {
        JoinProof.Key key = JoinProof.Key.of(use);
        String join = "%s to %s".formatted(describe(key.from()), describe(key.to()));
        String finding = proof.find(key)
                .map(found -> mayCount(session, proof, found)
                        ? finding(proof, found, use.kind())
                        : "The last refresh did not prove that this keeps each row once")
                .orElse("No refresh has proved that this keeps each row once");
        return switch (use.kind()) {
            case OMITS_INNER, OMITS_OUTER -> EXTRA_TABLE.because("The view joins %s, and the query does not. %s".formatted(join, finding));
            case INNER_AS_OUTER -> OUTER_JOIN.because("The view has an inner join of %s, and the query an outer one. %s".formatted(join, finding));
            case OUTER_AS_INNER -> OUTER_JOIN.because(
                    "The view has an outer join of %s, and the query an inner one. %s. Store the join column of its optional side"
                            .formatted(join, finding));
            case OTHER_KEY -> OUTER_JOIN.because(
                    "The view joins %s, and stores the key of the other side than the query reads. %s. Store both keys".formatted(join, finding));
        };
    }

    private static String finding(JoinProof proof, JoinProof.Join join, JoinUse.Kind kind)
    {
        List<String> faults = new ArrayList<>();
        OptionalLong unmatched = proof.unmatchedRows(join);
        if (kind.needsMatch() && unmatched.orElse(0) > 0) {
            faults.add("%s found no match".formatted(count(unmatched, "row")));
        }
        else if (kind.needsMatch() && unmatched.isEmpty() && proof.droppedRows().orElse(0) > 0) {
            faults.add("%s found no match in one of the view's inner joins".formatted(count(proof.droppedRows(), "row")));
        }
        if (kind.omits() && join.repeatedRows().orElse(0) > 0) {
            faults.add("%s found more than one match".formatted(count(join.repeatedRows(), "row")));
        }
        else if (kind.omits() && !join.repeatsNoRow() && join.duplicateKeys().isPresent()) {
            faults.add("%s of %s occurred more than once".formatted(count(join.duplicateKeys(), "key"), join.key().to().table()));
        }
        if (faults.isEmpty()) {
            return COUNTED_NEXT;
        }
        return "At the last refresh, " + String.join(", and ", faults) + (join.unmatchedRows().isPresent() ? "" : ". " + COUNTED_NEXT);
    }

    // A count tells of rows that a row filter may hide. The totals tell of all tables
    private boolean mayCount(ConnectorSession session, JoinProof proof, JoinProof.Join join)
    {
        return (join.unmatchedRows().isPresent() ? Stream.of(join) : proof.joins().stream())
                .flatMap(counted -> Stream.of(counted.key().from(), counted.key().to()))
                .distinct()
                .allMatch(side -> catalog.mayRead(session, catalog.qualified(side.tableName()), ImmutableSet.copyOf(side.columns())));
    }

    private static String describe(JoinProof.Side side)
    {
        return "%s (%s)".formatted(side.tableName(), String.join(", ", side.columns()));
    }

    private static String count(OptionalLong number, String noun)
    {
        return "%s %s%s".formatted(number.orElseThrow(), noun, number.orElseThrow() == 1 ? "" : "s");
    }
}
