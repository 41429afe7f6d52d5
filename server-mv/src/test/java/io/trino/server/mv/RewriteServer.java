package io.trino.server.mv;

import com.google.common.base.Ticker;
import com.google.common.io.Resources;
import io.trino.plugin.icebergmv.testing.LakeQueryRunner;
import io.trino.testing.DistributedQueryRunner;

import java.nio.file.Path;
import java.util.Map;
import java.util.function.LongSupplier;

/**
 * One server with the extension for all test classes, since starting it costs more than most of them do.
 */
final class RewriteServer
{
    private static DistributedQueryRunner runner;
    private static volatile LongSupplier clock = () -> 0;

    private RewriteServer() {}

    static synchronized DistributedQueryRunner runner()
    {
        if (runner == null) {
            try {
                runner = start();
            }
            catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }
        return runner;
    }

    /**
     * The rewrite reads its clock all through its work, so a clock can also stand for whatever happens meanwhile.
     * Otherwise it stands still, and no test depends on the machine's speed.
     */
    static void withClock(LongSupplier nanos, Runnable test)
    {
        clock = nanos;
        try {
            test.run();
        }
        finally {
            clock = () -> 0;
        }
    }

    private static DistributedQueryRunner start()
            throws Exception
    {
        Ticker ticker = new Ticker()
        {
            @Override
            public long read()
            {
                return clock.getAsLong();
            }
        };
        return LakeQueryRunner.builder()
                .setAdditionalModule(new RewriteInOneTaskModule(ticker))
                .setSystemAccessControl("file", Map.of("security.config-file", Path.of(Resources.getResource("rewrite-rules.json").toURI()).toString()))
                .addExtraProperty("query.max-history", "20")
                .addCoordinatorProperty("web-ui.authentication.type", "insecure")
                .build();
    }
}
