package io.trino.plugin.icebergmv.incremental.state;

import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.common.semantics.DecimalAverage;
import io.trino.spi.function.OperatorType;
import io.trino.spi.type.Type;

import java.math.BigDecimal;

import static io.trino.plugin.icebergmv.algebra.Scalars.sql;

/**
 * Arithmetic on decimals, as SQL.
 *
 * @param nominalType stands for the types that Trino will derive, so a result must be cast before it is used
 */
record SqlArithmetic(Type nominalType)
        implements DecimalAverage.Arithmetic<Scalar>
{
    @Override
    public Scalar constant(BigDecimal value)
    {
        return sql(nominalType, "DECIMAL '" + value.toPlainString() + "'");
    }

    @Override
    public Scalar apply(OperatorType operator, Scalar left, Scalar right)
    {
        return sql(nominalType, "(? " + operator.getOperator() + " ?)", left, right);
    }

    @Override
    public Scalar call(String function, Scalar argument)
    {
        return sql(nominalType, function + "(?)", argument);
    }

    @Override
    public Scalar zeroIfLess(Scalar left, Scalar right, Scalar otherwise)
    {
        return sql(nominalType, "IF(? < ?, 0, ?)", left, right, otherwise);
    }
}
