package io.trino.server.mv.automatic;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.hash.Hashing;
import io.airlift.json.JsonMapperProvider;
import io.trino.plugin.icebergmv.common.protocol.StoredView;
import io.trino.plugin.icebergmv.common.protocol.StoredView.Declaration;
import io.trino.server.mv.automatic.Situation.Lease;
import io.trino.spi.connector.SchemaTableName;
import io.trino.sql.parser.ParsingException;
import io.trino.sql.parser.SqlParser;

import java.time.Instant;
import java.util.List;
import java.util.Optional;

import static io.trino.sql.SqlFormatter.formatSql;

/**
 * What the comment of an automatic view says. It is in the catalog, so it outlasts a coordinator's disk, and every cluster reads the same.
 *
 * @param seal a digest of what the view was when it was marked, so that a copy or a changed view is not taken for an automatic one
 */
public record Mark(Instant renewed, long worth, String seal)
{
    private static final String PREFIX = "Automatic view. Change this comment to make it your own. ";
    // A view keeps its text until it is renewed
    private static final List<String> KNOWN_PREFIXES = List.of(PREFIX, "Automatic view. Change it in any way to make it your own. ");
    private static final ObjectMapper MAPPER = new JsonMapperProvider().get();
    private static final SqlParser PARSER = new SqlParser();

    /**
     * A view has no id before it is created, so its query stands in until it is scheduled.
     */
    static Mark ofNew(SchemaTableName name, String owner, String key, Lease lease)
    {
        return new Mark(lease.renewed(), lease.worth(), digest(name.toString(), owner, key));
    }

    static Mark ofScheduled(StoredView view, String targetLag, Lease lease)
    {
        Declaration declaration = view.declaration();
        return new Mark(lease.renewed(), lease.worth(), digest(view.name().toString(), declaration.owner(), view.id(), declaration.versionId(), targetLag));
    }

    /**
     * Empty unless what the seal covers is as automatic mode left it.
     */
    static Optional<Lease> leaseOf(StoredView view, String owner)
    {
        Declaration declaration = view.declaration();
        if (!declaration.owner().equals(owner) || declaration.hasOtherSettings()) {
            return Optional.empty();
        }
        return declaration.comment().flatMap(Mark::parse)
                .filter(mark -> mark.equals(declaration.targetLag()
                        .map(lag -> ofScheduled(view, lag, mark.lease()))
                        .orElseGet(() -> ofNew(view.name(), owner, keyOf(declaration.sql()), mark.lease()))))
                .map(Mark::lease);
    }

    static String keyOf(String query)
    {
        try {
            return digest(formatSql(PARSER.createStatement(query)));
        }
        catch (ParsingException _) {
            return digest(query);
        }
    }

    String toComment()
    {
        return PREFIX + MAPPER.valueToTree(this);
    }

    private Lease lease()
    {
        return new Lease(renewed, worth);
    }

    private static Optional<Mark> parse(String comment)
    {
        return KNOWN_PREFIXES.stream().filter(comment::startsWith).findFirst().flatMap(prefix -> fromJson(comment.substring(prefix.length())));
    }

    private static Optional<Mark> fromJson(String json)
    {
        try {
            return Optional.ofNullable(MAPPER.readValue(json, Mark.class))
                    .filter(mark -> mark.renewed() != null && mark.toComment().equals(PREFIX + json));
        }
        catch (JsonProcessingException _) {
            return Optional.empty();
        }
    }

    private static String digest(String... parts)
    {
        return Hashing.sha256().hashUnencodedChars(String.join("\0", parts)).toString().substring(0, 16);
    }
}
