package io.trino.plugin.icebergmv.incremental.rule;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Equality;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.FullJoin;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.LeftJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalars;
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.spi.type.BigintType;
import io.trino.spi.type.BooleanType;
import io.trino.spi.type.CharType;
import io.trino.spi.type.DateType;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.IntegerType;
import io.trino.spi.type.SmallintType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.TinyintType;
import io.trino.spi.type.Type;
import io.trino.spi.type.UuidType;
import io.trino.spi.type.VarbinaryType;
import io.trino.spi.type.VarcharType;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

import static io.trino.plugin.icebergmv.algebra.Scalars.FALSE;
import static io.trino.plugin.icebergmv.algebra.Scalars.coalesce;
import static io.trino.plugin.icebergmv.algebra.Scalars.isNotNull;
import static io.trino.plugin.icebergmv.algebra.Scalars.isNull;
import static io.trino.plugin.icebergmv.algebra.Scalars.not;
import static io.trino.plugin.icebergmv.algebra.Scalars.onlyIf;
import static io.trino.plugin.icebergmv.algebra.Scalars.or;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * Joins a few rows to many on keys that match as in GROUP BY, so that the keys of the few prune the scans of the many.
 * <p>
 * An equality of hashes makes it a hash join, and IS NOT DISTINCT FROM gives it a dynamic filter for each key. But when one
 * such key is NULL in all rows of one of its build partitions, Trino drops that partition's values from all the filters, and
 * loses matches. So a row with a NULL key is followed by a decoy, which has no NULL key and no hash, and carries its other values.
 */
public final class KeyJoin
{
    private static final int MAX_FILTERS = 8;

    private final Relation few;
    private final Relation many;
    private final List<Scalar> conjuncts = new ArrayList<>();
    private final Scalar decoy;

    private KeyJoin(Relation few, List<? extends Scalar> fewKeys, Relation many, List<? extends Scalar> manyKeys)
    {
        List<Integer> filtering = IntStream.range(0, fewKeys.size())
                .filter(i -> manyKeys.get(i) instanceof Column && anyValue(fewKeys.get(i).type()).isPresent())
                .limit(MAX_FILTERS)
                .boxed()
                .toList();
        Relation rows = few;
        Scalar isDecoy = FALSE;
        if (filtering.size() > 1) {
            Column flag = new Column(BOOLEAN);
            rows = Unnest.of(few, flag, "IF(?, ARRAY[false, true], ARRAY[false])", or(filtering.stream().map(i -> isNull(fewKeys.get(i))).toList()));
            isDecoy = flag;
        }

        Map<Column, Scalar> added = new LinkedHashMap<>();
        List<Scalar> fewOthers = new ArrayList<>();
        List<Scalar> manyOthers = new ArrayList<>();
        for (int i = 0; i < fewKeys.size(); i++) {
            Scalar key = fewKeys.get(i);
            if (filtering.contains(i)) {
                Column value = new Column(key.type());
                added.put(value, isDecoy.equals(FALSE) ? key : coalesce(key, onlyIf(isDecoy, anyValue(key.type()).orElseThrow())));
                conjuncts.add(Equality.notDistinct(manyKeys.get(i), value));
            }
            else {
                fewOthers.add(key);
                manyOthers.add(manyKeys.get(i));
            }
        }
        if (!fewOthers.isEmpty()) {
            conjuncts.add(Equality.notDistinct(Scalars.row(manyOthers), Scalars.row(fewOthers)));
        }
        if (!fewKeys.isEmpty()) {
            Column hash = new Column(BIGINT);
            added.put(hash, onlyIf(not(isDecoy), Equality.hash(fewKeys)));
            conjuncts.addFirst(new Scalar.Equal(Equality.hash(manyKeys), hash));
        }

        this.few = Project.adding(rows, added);
        this.decoy = isDecoy;
        // Lacking statistics of the few, Trino would hold the many in memory if their table is small
        this.many = filtering.isEmpty() ? many : Unnest.fence(many);
    }

    /**
     * The many rows that match. The few must be distinct.
     */
    static Relation semi(Relation few, List<? extends Scalar> fewKeys, Relation many, List<? extends Scalar> manyKeys)
    {
        KeyJoin join = new KeyJoin(few, fewKeys, many, manyKeys);
        return Project.keeping(new InnerJoin(ImmutableList.of(join.many, join.few), join.conjuncts), many.columns());
    }

    /**
     * Each of the few rows, with its matches or with NULLs.
     *
     * @param present a column of the many that is never NULL
     * @param wanted which of the few rows to find matches for
     */
    public static Relation left(Relation few, List<? extends Scalar> fewKeys, Relation many, List<? extends Scalar> manyKeys, Column present, Scalar wanted)
    {
        KeyJoin join = new KeyJoin(few, fewKeys, many, manyKeys);
        Relation joined = new LeftJoin(join.few, join.many, Relation.concat(join.conjuncts, ImmutableList.of(wanted)), LeftJoin.BuildSide.LEFT);
        // A condition on the decoy alone would be pushed below the join
        return Project.keeping(Filter.of(joined, or(not(join.decoy), isNotNull(present))), Relation.concat(few.columns(), many.columns()));
    }

    /**
     * All rows of both sides, paired where they match. It has no dynamic filters.
     */
    public static Relation full(Relation few, List<? extends Scalar> fewKeys, Relation many, List<? extends Scalar> manyKeys)
    {
        return new FullJoin(many, few, sameKeys(manyKeys, fewKeys), ImmutableMap.of());
    }

    /**
     * The conjuncts of a hash join on such keys, which give no dynamic filter.
     */
    public static List<Scalar> sameKeys(List<? extends Scalar> manyKeys, List<? extends Scalar> fewKeys)
    {
        return ImmutableList.of(
                new Scalar.Equal(Equality.hash(manyKeys), Equality.hash(fewKeys)),
                Equality.notDistinct(Scalars.row(manyKeys), Scalars.row(fewKeys)));
    }

    /**
     * Some value that is not NULL, for a type whose keys get dynamic filters.
     */
    public static Optional<Scalar> anyValue(Type type)
    {
        Optional<String> literal = switch (type) {
            case BigintType _, IntegerType _, SmallintType _, TinyintType _, DecimalType _, BooleanType _ -> Optional.of("0");
            case VarcharType _, CharType _ -> Optional.of("''");
            case VarbinaryType _ -> Optional.of("X''");
            case DateType _, TimestampType _ -> Optional.of("DATE '2000-01-01'");
            case TimestampWithTimeZoneType _ -> Optional.of("TIMESTAMP '2000-01-01 00:00:00 UTC'");
            case UuidType _ -> Optional.of("'00000000-0000-0000-0000-000000000000'");
            default -> Optional.empty();
        };
        return literal.map(text -> sql(type, "CAST(" + text + " AS " + type.getDisplayName() + ")"));
    }
}
