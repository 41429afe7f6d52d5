package io.trino.plugin.icebergmv.view;

import io.trino.spi.ErrorCode;
import io.trino.spi.ErrorCodeSupplier;
import io.trino.spi.ErrorType;

import static io.trino.plugin.icebergmv.view.ViewErrorCode.MATERIALIZED_VIEW_DAMAGED;
import static io.trino.plugin.icebergmv.view.ViewErrorCode.MATERIALIZED_VIEW_NOT_INCREMENTAL;
import static io.trino.spi.ErrorType.EXTERNAL;
import static io.trino.spi.ErrorType.USER_ERROR;

public enum ViewErrorCode
        implements ErrorCodeSupplier
{
    MATERIALIZED_VIEW_DAMAGED(0, EXTERNAL),
    MATERIALIZED_VIEW_NOT_INCREMENTAL(1, USER_ERROR),
    MATERIALIZED_VIEW_SOURCE_ENCRYPTED(5, USER_ERROR),
    MATERIALIZED_VIEW_FILE_LOST(6, EXTERNAL),
    MATERIALIZED_VIEW_FILE_CORRUPT(7, EXTERNAL),
    MATERIALIZED_VIEW_REFRESH_FAILED(10, EXTERNAL),
    MATERIALIZED_VIEW_REFRESH_NOT_SUBMITTED(11, EXTERNAL),
    MATERIALIZED_VIEW_REFRESH_OVERTAKEN(12, EXTERNAL);

    private static final int FIRST_CODE = 0x0504_8000;

    private final int code;
    private final ErrorType type;

    ViewErrorCode(int offset, ErrorType type)
    {
        this.code = FIRST_CODE + offset;
        this.type = type;
    }

    @Override
    public ErrorCode toErrorCode()
    {
        return new ErrorCode(code, name(), type);
    }
}
