package io.trino.plugin.icebergmv.maintain;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Correlation;
import io.trino.plugin.icebergmv.algebra.Equality;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.LeftJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Read;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalars;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.plugin.icebergmv.algebra.Window;
import io.trino.plugin.icebergmv.incremental.Program;
import io.trino.plugin.icebergmv.incremental.StageEstimate;
import io.trino.plugin.icebergmv.incremental.rule.KeyJoin;
import io.trino.plugin.icebergmv.maintain.FewRows.Estimate;
import io.trino.plugin.icebergmv.maintain.KeyedJoin.Key;
import io.trino.plugin.icebergmv.scan.accelerate.Accelerators;
import io.trino.plugin.icebergmv.scan.accelerate.Fingerprints;
import io.trino.plugin.icebergmv.scan.accelerate.KeyChannels;
import io.trino.plugin.icebergmv.scan.accelerate.KeySummary;
import io.trino.plugin.icebergmv.scan.accelerate.KeySummaryFunction;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.type.ArrayType;

import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static io.trino.plugin.icebergmv.algebra.Scalars.and;
import static io.trino.plugin.icebergmv.algebra.Scalars.coalesce;
import static io.trino.plugin.icebergmv.algebra.Scalars.ifElse;
import static io.trino.plugin.icebergmv.algebra.Scalars.isNotNull;
import static io.trino.plugin.icebergmv.algebra.Scalars.not;
import static io.trino.plugin.icebergmv.algebra.Scalars.onlyIf;
import static io.trino.plugin.icebergmv.algebra.Scalars.or;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.VarbinaryType.VARBINARY;
import static java.util.Objects.requireNonNull;

/**
 * Has joins send their keys to a scan as a {@link KeySummary}, where they may be too many for Trino's dynamic filter, which then keeps only a range.
 * <p>
 * A window function over the few rows packs the keys. Each piece becomes a decoy row, in one of the columns that the join compares with
 * the scan's {@link KeyChannels}. All true rows on both sides have the empty value there, so they match as before, and decoys match nothing.
 */
final class KeySummaries
{
    // What Trino's default limits leave room for in the fewest threads that a join has
    private static final int LISTED_TEXTS = 2000;
    private static final int LISTED_NUMBERS_IF_PARTITIONED = 30_000;
    private static final int LISTED_NUMBERS = 50_000;
    // The few rows pass through one thread, and a summary has room for about as many
    private static final int MAX_KEYS = 1_000_000;
    // A summary takes a stage, and for each of the few rows as long as joining this many others
    private static final int MIN_ROWS_TO_SKIP = 200_000;
    private static final int TEXTS_PER_FEW_ROW = 4;
    private static final int NUMBERS_PER_FEW_ROW = 30;
    private static final Scalar EMPTY = sql(VARBINARY, "X''");

    private final ConnectorSession session;
    private final StoredQuery query;
    private final PinnedScans scans;
    private final FewRows sizes;
    private final Correlation correlation = new Correlation();
    private final IdentityHashMap<Relation, Relation> rewritten = new IdentityHashMap<>();

    private KeySummaries(ConnectorSession session, StoredQuery query, PinnedScans scans)
    {
        this.session = session;
        this.query = query;
        this.scans = scans;
        this.sizes = new FewRows(scans);
    }

    static Program addTo(Program program, ConnectorSession session, StoredQuery query, PinnedScans scans, int maxStages)
    {
        if (!Accelerators.areEnabled(session)) {
            return program;
        }
        Relation writes = new KeySummaries(session, query, scans).rewrite(program.writes());
        return writes == program.writes() || StageEstimate.of(writes) > maxStages ? program : program.withWrites(writes);
    }

    private Relation rewrite(Relation relation)
    {
        Relation result = rewritten.get(relation);
        if (result == null) {
            List<Relation> inputs = relation.inputs().stream().map(this::rewrite).toList();
            boolean isSame = Streams.zip(inputs.stream(), relation.inputs().stream(), (now, before) -> now == before).allMatch(same -> same);
            Relation node = isSame ? relation : relation.withInputs(inputs);
            result = KeyedJoin.of(node).filter(_ -> correlation.isClosed(node)).flatMap(this::summarized).orElse(node);
            rewritten.put(relation, result);
        }
        return result;
    }

    private Optional<Relation> summarized(KeyedJoin join)
    {
        List<Key> supported = join.keys().stream().filter(key -> Fingerprints.supports(key.column().type())).toList();
        if (supported.isEmpty()) {
            return Optional.empty();
        }
        Estimate few = sizes.estimate(join.few());
        LongPredicate pays = rows -> Accelerators.alwaysSummarizesKeys(session) || pays(join, supported, few, rows);
        if (!pays.test(Long.MAX_VALUE)) {
            return Optional.empty();
        }
        List<Column> channels = Stream.generate(() -> new Column(VARBINARY)).limit(KeySummary.channelsFor((long) Math.min(few.rows(), MAX_KEYS))).toList();
        // The keys may come from several tables
        return Stream.concat(Stream.of(supported), supported.stream().map(List::of))
                .distinct()
                .flatMap(keys -> receiving(join.many(), Lists.transform(keys, Key::column), channels, pays)
                        .map(many -> sending(join, keys, many, channels))
                        .stream())
                .findFirst();
    }

    private static boolean pays(KeyedJoin join, List<Key> keys, Estimate few, long scannedRows)
    {
        if (few.rows() > MAX_KEYS || scannedRows < MIN_ROWS_TO_SKIP) {
            return false;
        }
        if (keys.stream().anyMatch(key -> key.column().type().getJavaType() != long.class)) {
            return few.rows() > LISTED_TEXTS && scannedRows >= TEXTS_PER_FEW_ROW * few.rows();
        }
        boolean isPartitioned = join.join() instanceof LeftJoin || keys.stream().anyMatch(Key::matchesNull);
        // Rows that change together tend to share a key, as the lines of an order do
        double distinct = Math.min(few.rows(), few.share() * scannedRows);
        return distinct > (isPartitioned ? LISTED_NUMBERS_IF_PARTITIONED : LISTED_NUMBERS) && scannedRows >= NUMBERS_PER_FEW_ROW * few.rows();
    }

    /**
     * The relation with the channels of the scans that its key comes from unchanged. Leaving out a key's rows there must affect no other key's.
     *
     * @param pays whether a scan of so many rows should receive a summary
     */
    private Optional<Relation> receiving(Relation relation, List<Column> key, List<Column> channels, LongPredicate pays)
    {
        return switch (relation) {
            case Read read -> receivingScan(read, key, channels, pays);
            case Project project when key.stream().allMatch(column -> project.assignments().get(column) instanceof Column) -> {
                List<Column> inputKey = key.stream().map(column -> (Column) requireNonNull(project.assignments().get(column))).toList();
                yield receiving(project.input(), inputKey, channels, pays)
                        .map(input -> Project.of(input, Relation.concat(project.columns(), channels), Relation.concat(project.scalars(), channels)));
            }
            case Aggregate aggregate when aggregate.keys().containsAll(key) -> receiving(aggregate.input(), key, channels, pays)
                    .map(input -> new Aggregate(input, Relation.concat(aggregate.keys(), channels), aggregate.calls()));
            case UnionAll union -> {
                List<Optional<Relation>> inputs = union.inputs().stream().map(input -> receiving(input, key, channels, pays)).toList();
                List<Relation> padded = Streams.zip(
                        inputs.stream(),
                        union.inputs().stream(),
                        (receiver, input) -> receiver.orElseGet(() -> Project.adding(input, Maps.toMap(channels, _ -> EMPTY)))).toList();
                yield inputs.stream().flatMap(Optional::stream).findAny().map(_ -> new UnionAll(padded, Relation.concat(union.columns(), channels)));
            }
            case Filter _, Unnest _, LeftJoin _ -> receivingInput(relation, 0, key, channels, pays);
            case InnerJoin join -> IntStream.range(0, join.inputs().size()).boxed()
                    .flatMap(input -> receivingInput(join, input, key, channels, pays).stream())
                    .findFirst();
            default -> Optional.empty();
        };
    }

    private Optional<Relation> receivingInput(Relation relation, int position, List<Column> key, List<Column> channels, LongPredicate pays)
    {
        List<Relation> inputs = new ArrayList<>(relation.inputs());
        if (!inputs.get(position).columns().containsAll(key)) {
            return Optional.empty();
        }
        return receiving(inputs.get(position), key, channels, pays).map(input -> {
            inputs.set(position, input);
            return relation.withInputs(ImmutableList.copyOf(inputs));
        });
    }

    private Optional<Relation> receivingScan(Read read, List<Column> key, List<Column> channels, LongPredicate pays)
    {
        Map<Column, String> names = new LinkedHashMap<>(read.names());
        channels.forEach(channel -> names.put(channel, KeyChannels.name(channels.indexOf(channel))));
        List<String> keyNames = key.stream().map(column -> requireNonNull(names.get(column))).toList();
        return scans.sizeOf(read.sql())
                .filter(size -> pays.test(size.rows()))
                .flatMap(_ -> scans.withKeyChannels(session, query, read.sql(), keyNames, channels.size()))
                .map(relation -> new Read(relation, names));
    }

    private static Relation sending(KeyedJoin join, List<Key> keys, Relation many, List<Column> channels)
    {
        Scalar canMatch = and(keys.stream().filter(key -> !key.matchesNull()).map(key -> isNotNull(key.value())).toList());
        Scalar key = onlyIf(canMatch, Scalars.row(Lists.transform(keys, Key::value)));
        Column pieces = new Column(new ArrayType(VARBINARY));
        Call summary = Call.of(Sql.identifier(KeySummaryFunction.NAME), key, Scalars.integer(channels.size()));
        Column piece = new Column(VARBINARY);
        Column place = new Column(BIGINT);
        Relation rows = new Unnest(
                new Window(join.few(), List.of(), Map.of(pieces, Window.Over.of(summary, List.of()))),
                List.of(pieces),
                List.of(piece, place),
                true,
                false);
        Scalar isDecoy = sql(BOOLEAN, "(? > 1)", place);

        Map<Column, Scalar> sent = new LinkedHashMap<>();
        List<Scalar> conjuncts = new ArrayList<>(join.join().scalars());
        for (int channel = 0; channel < channels.size(); channel++) {
            Column value = new Column(VARBINARY);
            sent.put(value, ifElse(sql(BOOLEAN, "(? %% %s = %s)".formatted(channels.size(), channel), place), piece, EMPTY));
            // An equality would become a further hash key
            conjuncts.add(Equality.notDistinct(channels.get(channel), value));
        }
        // Trino drops all filters of a thread in which one key is always NULL, as KeyJoin explains. The decoys' thread keeps the empty values
        for (Key nullable : join.keys()) {
            KeyJoin.anyValue(nullable.value().type()).filter(_ -> nullable.matchesNull()).ifPresent(filler -> {
                Column value = new Column(filler.type());
                sent.put(value, coalesce(nullable.value(), onlyIf(isDecoy, filler)));
                Collections.replaceAll(
                        conjuncts,
                        Equality.notDistinct(nullable.column(), nullable.value()),
                        Equality.notDistinct(nullable.column(), value));
            });
        }
        Relation few = Project.adding(rows, sent);
        // Lacking statistics of the few, Trino might hold the many in memory
        Relation fenced = many instanceof Unnest ? many : Unnest.fence(many);
        Relation joined = join.join() instanceof LeftJoin
                // A condition on the decoy alone would be pushed below the join
                ? Filter.of(new LeftJoin(few, fenced, conjuncts, LeftJoin.BuildSide.LEFT), or(not(isDecoy), isNotNull(channels.getFirst())))
                : new InnerJoin(List.of(fenced, few), conjuncts);
        return Project.keeping(joined, join.join().columns());
    }
}
