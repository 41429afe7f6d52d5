package io.trino.server.mv.automatic;

import io.trino.plugin.icebergmv.common.protocol.StoredView;
import io.trino.server.mv.automatic.Situation.Lease;
import io.trino.spi.connector.SchemaTableName;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Optional;

import static java.time.Instant.EPOCH;
import static org.assertj.core.api.Assertions.assertThat;

final class TestMark
{
    private static final SchemaTableName NAME = new SchemaTableName("s", "v");
    private static final String QUERY = "SELECT 1";

    @Test
    void testEitherTextIsKnown()
    {
        Lease lease = new Lease(EPOCH, 5);
        String comment = Mark.ofNew(NAME, "robot", Mark.keyOf(QUERY), lease).toComment();
        assertThat(comment).contains("Change this comment");
        assertThat(leaseOf(comment)).contains(lease);
        assertThat(leaseOf(comment.replace("this comment", "it in any way"))).contains(lease);
        assertThat(leaseOf(comment.replace("this comment", "nothing"))).isEmpty();
        assertThat(leaseOf(comment + " Mine")).isEmpty();
    }

    private static Optional<Lease> leaseOf(String comment)
    {
        StoredView.Declaration declaration = new StoredView.Declaration("version", EPOCH, "robot", QUERY, Optional.of(comment), Optional.empty(), false);
        StoredView.History history = new StoredView.History(List.of(), Optional.empty(), Optional.empty());
        return Mark.leaseOf(new StoredView(NAME, "id", declaration, 0, false, 0, history), "robot");
    }
}
