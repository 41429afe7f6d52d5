package io.trino.server.mv.workload;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import com.google.common.hash.Hashing;
import io.trino.plugin.icebergmv.common.semantics.Grain;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.type.StandardTypes;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparing;
import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

/**
 * What one block of a query needs of its tables. It has no constant but those that {@link Structure} allows.
 *
 * @param catalog that holds the views of its tables
 * @param joins the equalities of its inner joins
 * @param inputs what its measures compute on each row
 * @param hazards the parts of its keys and inputs that {@link Hazards} finds
 */
public record Shape(
        String catalog,
        List<Source> sources,
        List<Equality> joins,
        List<Key> keys,
        List<Measure> measures,
        List<Term> inputs,
        List<Term> hazards,
        Kind kind)
{
    private static final int ID_LENGTH = 16;

    public enum Kind
    {
        ROWS,
        GROUPS,
        /**
         * They depend on chance, or on an aggregate that cannot be told without its constants.
         */
        OPAQUE_GROUPS,
    }

    /**
     * @param leftJoin empty for a table of an inner join
     */
    public record Source(String id, String schema, String table, List<Equality> leftJoin)
    {
        public Source
        {
            leftJoin = sorted(leftJoin);
        }
    }

    /**
     * Each side reads one table.
     */
    public record Equality(Term left, Term right)
    {
        public Equality withSources(UnaryOperator<String> renaming)
        {
            return new Equality(left.withSources(renaming), right.withSources(renaming));
        }

        public Term term()
        {
            return Term.concat(left, " = ", right);
        }
    }

    /**
     * Why a value must be told apart.
     */
    public enum Use
    {
        GROUP,
        /**
         * It is a filter with no constant.
         */
        CONDITION,
        EQUALITY,
        /**
         * It is a time that is compared with constants. Its period is the coarsest that they did not split.
         */
        BOUND,
        OTHER,
    }

    /**
     * @param period one that the value follows from
     * @param roundsTime whether a rounding can move a row out of that period, in a value that is the same in every session
     */
    public record Key(Term term, Use use, Optional<Period> period, boolean roundsTime)
    {
        public Key withSources(UnaryOperator<String> renaming)
        {
            return new Key(term.withSources(renaming), use, period.map(time -> new Period(time.column().withSources(renaming), time.grain())), roundsTime);
        }

        Key meet(Key other)
        {
            return new Key(term, use, period.map(time -> new Period(time.column(), time.grain().meet(other.period().orElse(time).grain()))), roundsTime);
        }
    }

    public record Period(Term column, Grain grain)
    {
        public Term term()
        {
            if (column.columns().getFirst().type().equals(StandardTypes.DATE) && grain.compareTo(Grain.DAY) <= 0) {
                return column;
            }
            return Term.concat("date_trunc('", grain.name().toLowerCase(ENGLISH), "', ", column, ")");
        }
    }

    /**
     * What a view stores beside a number for each group.
     */
    public enum State
    {
        NONE,
        DISTINCT_VALUES,
        DISTINCT_SKETCH,
        QUANTILE_SKETCH,
    }

    public record Measure(Term call, State state, Optional<Term> argument)
    {
        public static final Measure ROW_COUNT = new Measure(Term.concat("count(*)"), State.NONE, Optional.empty());

        public boolean readsOnlyDistinctValues()
        {
            return state == State.DISTINCT_VALUES || state == State.DISTINCT_SKETCH;
        }

        public Measure withSources(UnaryOperator<String> renaming)
        {
            return new Measure(call.withSources(renaming), state, argument.map(value -> value.withSources(renaming)));
        }
    }

    /**
     * Sorts its parts, so that their order in the query makes no difference.
     */
    public Shape
    {
        sources = sources.stream().sorted(comparing(Source::id)).toList();
        joins = sorted(joins);
        keys = keys.stream().sorted(comparing(Key::use).thenComparing(key -> key.term().toString())).toList();
        measures = measures.stream().distinct().sorted(comparing(measure -> measure.call().toString())).toList();
        // A saved shape may lack these
        inputs = computed(requireNonNullElse(inputs, measures.stream().flatMap(measure -> measure.argument().stream()).toList()));
        hazards = computed(requireNonNullElse(hazards, List.of()));
    }

    public String id()
    {
        return Hashing.sha256().hashString(kind + describe(), UTF_8).toString().substring(0, ID_LENGTH);
    }

    public CatalogSchemaTableName tableOf(Source source)
    {
        return new CatalogSchemaTableName(catalog, source.schema(), source.table());
    }

    public List<CatalogSchemaTableName> tables()
    {
        return sources.stream().map(this::tableOf).distinct().toList();
    }

    public Set<Term.Column> columnsOf(Source source)
    {
        return Streams.concat(equalities().map(Equality::term), keys.stream().map(Key::term), measures.stream().map(Measure::call))
                .flatMap(term -> term.columns().stream())
                .filter(column -> column.source().equals(source.id()))
                .collect(toImmutableSet());
    }

    /**
     * The characters that it holds. Each mention of a column has the column's type, which can be a huge row.
     */
    long length()
    {
        Stream<Term> terms = Streams.concat(
                equalities().map(Equality::term),
                keys.stream().flatMap(key -> Stream.concat(Stream.of(key.term()), key.period().map(Period::column).stream())),
                measures.stream().flatMap(measure -> Stream.concat(Stream.of(measure.call()), measure.argument().stream())),
                inputs.stream(),
                hazards.stream());
        return sources.stream().mapToLong(source -> describe(source).length()).sum()
                + terms.mapToLong(term -> term.toString().length() + term.columns().stream().mapToLong(column -> column.type().length()).sum()).sum();
    }

    /**
     * With periods that also serve the bounds of another query of the same shape.
     */
    Shape meet(Shape other)
    {
        return new Shape(catalog, sources, joins, Streams.zip(keys.stream(), other.keys().stream(), Key::meet).toList(), measures, inputs, hazards, kind);
    }

    /**
     * As SQL, with a question mark for each constant. A value that is read in some other way is an argument of {@code ?(...)}.
     */
    public String describe()
    {
        List<String> groups = keys.stream().filter(key -> key.use() == Use.GROUP).map(key -> key.term().toString()).toList();
        List<String> outputs = Stream.concat(groups.stream(), measures.stream().map(measure -> measure.call().toString())).toList();
        List<String> conditions = Stream.concat(
                        joins.stream().map(join -> join.term().toString()),
                        keys.stream().filter(key -> key.use() != Use.GROUP).map(Shape::describe))
                .toList();

        StringBuilder sql = new StringBuilder("SELECT ").append(outputs.isEmpty() ? "..." : String.join(", ", outputs));
        sql.append(sources.stream().filter(source -> source.leftJoin().isEmpty()).map(this::describe).collect(joining(", ", " FROM ", "")));
        sources.stream().filter(source -> !source.leftJoin().isEmpty()).forEach(source -> sql.append(" LEFT JOIN ").append(describe(source))
                .append(" ON ").append(Term.join(" AND ", Lists.transform(source.leftJoin(), Equality::term))));
        if (!conditions.isEmpty()) {
            sql.append(" WHERE ").append(String.join(" AND ", conditions));
        }
        if (!groups.isEmpty()) {
            sql.append(" GROUP BY ").append(String.join(", ", groups));
        }
        return sql.toString();
    }

    private Stream<Equality> equalities()
    {
        return Stream.concat(joins.stream(), sources.stream().flatMap(source -> source.leftJoin().stream()));
    }

    private static List<Equality> sorted(List<Equality> equalities)
    {
        return equalities.stream().distinct().sorted(comparing(Equality::toString)).toList();
    }

    private static List<Term> computed(List<Term> terms)
    {
        return terms.stream().filter(term -> term.asColumn().isEmpty()).distinct().sorted(comparing(Term::toString)).toList();
    }

    private String describe(Source source)
    {
        return Term.quote(tableOf(source)) + (source.id().equals(source.table()) ? "" : " AS " + Term.quote(source.id()));
    }

    private static String describe(Key key)
    {
        return switch (key.use()) {
            case GROUP, CONDITION -> key.term().toString();
            case EQUALITY -> key.term() + " IN (?)";
            case BOUND -> key.term() + " BETWEEN ? AND ?";
            case OTHER -> "?(" + key.term() + ")";
        };
    }
}
