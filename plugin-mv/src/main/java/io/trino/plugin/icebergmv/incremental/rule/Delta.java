package io.trino.plugin.icebergmv.incremental.rule;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Equality;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.NotMaintainableException;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.plugin.icebergmv.algebra.Window;

import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.attempt;
import static io.trino.plugin.icebergmv.algebra.Scalars.integer;
import static io.trino.plugin.icebergmv.algebra.Scalars.isNull;
import static io.trino.plugin.icebergmv.algebra.Scalars.onlyIf;
import static io.trino.plugin.icebergmv.algebra.Scalars.or;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.UNSUPPORTED_TYPE;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * How a relation changed: rows with its columns and a {@link #WEIGHT}. A row can come with both weights.
 *
 * @param hasSpuriousRows whether it can hold rows that were in the relation at neither moment, such as a new order joined to a deleted customer.
 *         They cancel out, but must not reach an expression that can fail.
 */
public record Delta(Relation rows, Signs signs, boolean hasSpuriousRows)
{
    /**
     * 1 for an added row and -1 for a removed one.
     */
    public static final Column WEIGHT = new Column(BIGINT);

    /**
     * The weights that the rows can have.
     */
    public enum Signs
    {
        ADDS,
        REMOVES,
        BOTH;

        Signs and(Signs other)
        {
            return this == other ? this : BOTH;
        }

        Signs opposite()
        {
            return switch (this) {
                case ADDS -> REMOVES;
                case REMOVES -> ADDS;
                case BOTH -> BOTH;
            };
        }
    }

    /**
     * A change in which each row was in the relation at one moment or the other.
     */
    static Delta ofRealRows(Relation rows, Signs signs)
    {
        return new Delta(rows, signs, false);
    }

    /**
     * A change that can hold spurious rows if it goes both ways.
     */
    static Delta ofMixedMoments(Relation rows, Signs signs)
    {
        return new Delta(rows, signs, signs == Signs.BOTH);
    }

    static Delta adding(Relation rows)
    {
        return ofRealRows(Project.adding(rows, ImmutableMap.of(WEIGHT, integer(1))), Signs.ADDS);
    }

    static Delta removing(Relation rows)
    {
        return ofRealRows(Project.adding(rows, ImmutableMap.of(WEIGHT, integer(-1))), Signs.REMOVES);
    }

    public static Delta union(List<Delta> parts, List<Column> columns)
    {
        return new Delta(
                UnionAll.of(parts.stream().map(Delta::rows).collect(toImmutableList()), withWeight(columns)),
                parts.stream().map(Delta::signs).reduce(Signs::and).orElseThrow(),
                parts.stream().anyMatch(Delta::hasSpuriousRows));
    }

    public static List<Column> withWeight(Collection<Column> columns)
    {
        return Relation.concat(columns, ImmutableList.of(WEIGHT));
    }

    public boolean removes()
    {
        return signs != Signs.ADDS;
    }

    public List<Column> columns()
    {
        return rows.columns().stream().filter(column -> !column.equals(WEIGHT)).collect(toImmutableList());
    }

    public Delta through(UnaryOperator<Relation> operator)
    {
        return new Delta(operator.apply(rows), signs, hasSpuriousRows);
    }

    public Delta negate()
    {
        List<Scalar> values = Relation.concat(columns(), ImmutableList.of(sql(BIGINT, "(0 - ?)", WEIGHT)));
        return new Delta(Project.of(rows, withWeight(columns()), values), signs.opposite(), hasSpuriousRows);
    }

    /**
     * This change of a lookup's right side, with that of its left rows looked up in the right side as it was.
     */
    public Delta withLeft(Optional<Delta> fromLeft, List<Column> columns)
    {
        return fromLeft.map(left -> union(List.of(left, this), columns).mixingMoments()).orElse(this);
    }

    /**
     * The same change, where it was made by combining rows of different moments.
     */
    public Delta mixingMoments()
    {
        return ofMixedMoments(rows, signs);
    }

    /**
     * The same change, fit to have these expressions evaluated on it.
     */
    public Delta guarding(Collection<? extends Scalar> expressions)
    {
        if (!hasSpuriousRows || expressions.stream().noneMatch(Scalar::canFail)) {
            return this;
        }
        return isMatchable() ? net() : withoutFailingSpuriousRows(expressions);
    }

    Delta withoutSpuriousRows()
    {
        if (hasSpuriousRows && !isMatchable()) {
            throw new NotMaintainableException(
                    UNSUPPORTED_TYPE,
                    "Rows were both added and removed under a lookup that can fail, and have a column whose values cannot be told apart",
                    "Convert variants and sketches to other types before the subquery or outer join");
        }
        return hasSpuriousRows ? net() : this;
    }

    /**
     * For rows that cannot be cancelled one against another. No row that the relation had fails,
     * so failing rows whose weights add up to zero are all spurious.
     */
    private Delta withoutFailingSpuriousRows(Collection<? extends Scalar> expressions)
    {
        Column fails = new Column(BOOLEAN);
        Column total = new Column(BIGINT);
        Scalar failure = or(expressions.stream().filter(Scalar::canFail).map(expression -> isNull(attempt(isNull(expression)))).toList());
        List<Column> partition = Relation.concat(columns().stream().filter(column -> column.type().isOrderable()).toList(), ImmutableList.of(fails));
        Relation totals = new Window(
                Project.adding(rows, ImmutableMap.of(fails, failure)),
                partition,
                ImmutableMap.of(total, Window.Over.of(Call.of("sum", WEIGHT), ImmutableList.of())));
        return through(_ -> repeat(totals, sql(BIGINT, "IF(? AND ? = 0, 0, 1)", fails, total), WEIGHT));
    }

    private boolean isMatchable()
    {
        return columns().stream().map(Column::type).allMatch(Equality::isMatchable);
    }

    public boolean canCancel()
    {
        return signs == Signs.BOTH && isMatchable();
    }

    /**
     * The same change without the rows that cancel out.
     */
    public Delta net()
    {
        if (!canCancel()) {
            return this;
        }
        Column total = new Column(BIGINT);
        return ofRealRows(repeat(totals(total), sql(BIGINT, "abs(?)", total), sql(BIGINT, "sign(?)", total)), Signs.BOTH);
    }

    private Relation repeat(Relation counted, Scalar count, Scalar weight)
    {
        Column copy = new Column(BIGINT);
        // Each value depends on the copy, or Trino would push later filters down to the rows that cancel
        Scalar exists = sql(BOOLEAN, "(? > 0)", copy);
        List<Scalar> values = Relation.concat(columns().stream().map(column -> onlyIf(exists, column)).toList(), ImmutableList.of(weight));
        return Project.of(Unnest.repeating(counted, count, copy), withWeight(columns()), values);
    }

    /**
     * Each row that does not cancel out, once, with the sum of its weights.
     */
    public Relation totals(Column total)
    {
        Relation groups = Aggregate.byIdentity(rows, columns(), ImmutableMap.of(total, Call.of("sum", WEIGHT)));
        return Filter.of(groups, sql(BOOLEAN, "(? <> 0)", total));
    }
}
