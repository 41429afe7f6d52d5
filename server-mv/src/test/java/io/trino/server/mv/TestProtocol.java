package io.trino.server.mv;

import io.trino.plugin.icebergmv.common.protocol.Protocol;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.plugin.icebergmv.common.protocol.Request;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.SchemaTableName;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Map;
import java.util.Optional;

import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.STALE;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static io.trino.spi.type.BigintType.BIGINT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

@Tag("quick")
final class TestProtocol
{
    private static final Request.Open OPEN = new Request.Open("version", List.of(BIGINT), List.of(), List.of(), List.of(0, 2), Request.Tolerance.APPENDS);

    @Test
    void testMessagesArriveWhole()
    {
        Request.FindCandidates request = new Request.FindCandidates(List.of(), List.of());
        Reply.Candidates reply = new Reply.Candidates(List.of(
                new Reply.Candidate(new SchemaTableName("s", "v"), "id", "1", 7, true, false, Optional.of(new Reply.Rejected(STALE, "behind")))));
        Reply.Candidates received = Protocol.ask(request, message -> Protocol.answer(message, heard -> {
            assertThat(heard).isEqualTo(request).isNotSameAs(request);
            return reply;
        }));
        assertThat(received).isEqualTo(reply).isNotSameAs(reply);
    }

    @Test
    void testRefusalIsThrown()
    {
        assertThatThrownBy(() -> Protocol.ask(OPEN, message -> Protocol.answer(message, _ -> new Reply.Rejected(STALE, "behind"))))
                .isInstanceOfSatisfying(Rejection.class, rejection -> assertThat(rejection.code()).isEqualTo(STALE))
                .hasMessage("behind");
    }

    @Test
    void testAnotherBuildOfTrinoIsNamed()
    {
        assertThat(ExtensionProbe.differences()).isEmpty();
        assertThat(ExtensionProbe.differences(List.of("io.trino.sql.Gone"))).containsExactly("class io.trino.sql.Gone is missing");
    }

    @Test
    void testOtherReleasesAreNamed()
    {
        Object olderRequest = Map.of("iceberg_mv.rewrite.3", "views");
        assertThat(Protocol.isRequest(olderRequest)).isTrue();
        assertThatThrownBy(() -> Protocol.answer(olderRequest, _ -> new Reply.Views(Map.of()))).hasMessage(Protocol.MISMATCH);

        assertThatThrownBy(() -> Protocol.ask(OPEN, _ -> {})).hasMessage(Protocol.MISMATCH);
        assertThatThrownBy(() -> Protocol.ask(OPEN, _ -> {
            throw new TrinoException(NOT_SUPPORTED, "Read table with start version is not supported");
        })).hasMessage(Protocol.MISMATCH);
        assertThatThrownBy(() -> Protocol.ask(OPEN, message -> Protocol.answer(message, _ -> {
            throw new TrinoException(NOT_SUPPORTED, "Its own failure");
        }))).hasMessage("Its own failure");
    }
}
