package io.trino.plugin.icebergmv.algebra;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Scalar.Fragment;
import io.trino.plugin.icebergmv.algebra.Scalar.Fragment.Kind;
import io.trino.spi.type.RowType;
import io.trino.spi.type.Type;

import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static java.util.Collections.nCopies;

/**
 * Builds expressions.
 */
public final class Scalars
{
    public static final Scalar TRUE = sql(BOOLEAN, "true");
    public static final Scalar FALSE = sql(BOOLEAN, "false");

    private Scalars() {}

    /**
     * @param template SQL of our own, with a {@code ?} for each argument
     */
    public static Scalar sql(Type type, String template, Scalar... arguments)
    {
        return sql(type, template, ImmutableList.copyOf(arguments));
    }

    public static Scalar sql(Type type, String template, List<? extends Scalar> arguments)
    {
        return new Fragment(Splitter.on('?').splitToList(template), ImmutableList.copyOf(arguments), type, Kind.SAFE);
    }

    public static Scalar function(Type type, String name, List<? extends Scalar> arguments)
    {
        return sql(type, name + "(" + String.join(", ", nCopies(arguments.size(), "?")) + ")", arguments);
    }

    public static Scalar integer(long value)
    {
        return sql(BIGINT, "BIGINT '" + value + "'");
    }

    public static Scalar nullOf(Type type)
    {
        return isUnknown(type)
                ? sql(type, "NULL")
                : new Fragment(ImmutableList.of("CAST(NULL AS " + type.getDisplayName() + ")"), ImmutableList.of(), type, Kind.SAFE);
    }

    /**
     * A cast that is known to succeed, or whose failure the query shares.
     */
    public static Scalar cast(Scalar value, Type type)
    {
        if (value.type().equals(type)) {
            return value;
        }
        return new Fragment(ImmutableList.of("CAST(", " AS " + type.getDisplayName() + ")"), ImmutableList.of(value), type, Kind.SAFE);
    }

    public static Scalar and(Scalar... terms)
    {
        return and(ImmutableList.copyOf(terms));
    }

    public static Scalar and(List<Scalar> terms)
    {
        return terms.contains(FALSE) ? FALSE : logical(" AND ", TRUE, terms);
    }

    public static Scalar or(Scalar... terms)
    {
        return or(ImmutableList.copyOf(terms));
    }

    public static Scalar or(List<Scalar> terms)
    {
        return terms.contains(TRUE) ? TRUE : logical(" OR ", FALSE, terms);
    }

    public static Scalar not(Scalar value)
    {
        if (value.equals(TRUE) || value.equals(FALSE)) {
            return value.equals(TRUE) ? FALSE : TRUE;
        }
        return sql(BOOLEAN, "(NOT ?)", value);
    }

    public static Scalar isNull(Scalar value)
    {
        return sql(BOOLEAN, "(? IS NULL)", value);
    }

    public static Scalar isNotNull(Scalar value)
    {
        return sql(BOOLEAN, "(? IS NOT NULL)", value);
    }

    public static Scalar ifElse(Scalar condition, Scalar then, Scalar otherwise)
    {
        return condition.equals(TRUE) ? then : sql(then.type(), "IF(?, ?, ?)", condition, then, otherwise);
    }

    /**
     * The value where the condition holds, and NULL elsewhere.
     */
    public static Scalar onlyIf(Scalar condition, Scalar value)
    {
        return condition.equals(TRUE) ? value : sql(value.type(), "IF(?, ?)", condition, value);
    }

    public static Scalar coalesce(Scalar... values)
    {
        return function(values[0].type(), "coalesce", ImmutableList.copyOf(values));
    }

    /**
     * NULL for a row on which the value raises an error.
     */
    public static Scalar attempt(Scalar value)
    {
        return value.canFail()
                ? new Fragment(ImmutableList.of("TRY(", ")"), ImmutableList.of(RepeatedOperands.spelledOut(value)), value.type(), Kind.GUARDED)
                : value;
    }

    public static Scalar row(List<? extends Scalar> fields)
    {
        return function(RowType.anonymous(fields.stream().map(Scalar::type).collect(toImmutableList())), "ROW", fields);
    }

    public static List<Scalar> fieldsOf(Scalar row)
    {
        List<Type> types = row.type().getTypeParameters();
        return IntStream.range(0, types.size()).mapToObj(i -> sql(types.get(i), "?[" + (i + 1) + "]", row)).collect(toImmutableList());
    }

    public static Set<Column> columnsOf(Collection<? extends Scalar> values)
    {
        return values.stream().flatMap(value -> value.columns().stream()).collect(toImmutableSet());
    }

    private static boolean isUnknown(Type type)
    {
        return type.getBaseName().equals("unknown");
    }

    private static Scalar logical(String operator, Scalar neutral, List<Scalar> terms)
    {
        List<Scalar> kept = terms.stream().filter(term -> !term.equals(neutral)).collect(toImmutableList());
        if (kept.size() <= 1) {
            return kept.isEmpty() ? neutral : kept.getFirst();
        }
        return sql(BOOLEAN, "(" + String.join(operator, nCopies(kept.size(), "?")) + ")", kept);
    }
}
