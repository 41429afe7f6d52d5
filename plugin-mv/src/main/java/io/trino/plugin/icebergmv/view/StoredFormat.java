package io.trino.plugin.icebergmv.view;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.airlift.json.JsonCodec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;

import static io.airlift.json.JsonCodec.jsonCodec;
import static io.trino.cache.SafeCaches.buildNonEvictableCache;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

/**
 * Where a view's records sit in its Iceberg table, and how they are read.
 */
public final class StoredFormat
{
    public static final int VERSION = 2;

    public static final String PROPERTY_PREFIX = "iceberg-mv.";
    public static final String DEFINITION_PROPERTY = PROPERTY_PREFIX + "definition";
    public static final String HISTORY_PROPERTY = PROPERTY_PREFIX + "history";
    public static final String STATE_SUMMARY_KEY = PROPERTY_PREFIX + "refresh";
    public static final String HIDDEN_SUMMARY_KEY = PROPERTY_PREFIX + "hidden";
    public static final String FENCE_SUMMARY_KEY = PROPERTY_PREFIX + "fence";

    /**
     * Marks the snapshot of the last refresh. Other engines' compaction drops the state columns from main, and their expiry spares a tag.
     */
    public static final String REFRESH_TAG = "iceberg_mv_refresh";

    private static final JsonCodec<Header> HEADER_CODEC = jsonCodec(Header.class);
    private static final long MAX_PARSED_CHARACTERS = 8 << 20;
    // The records are immutable, and one refresh asks for each of them several times
    private static final Cache<Text, Object> PARSED = buildNonEvictableCache(CacheBuilder.newBuilder()
            .maximumWeight(MAX_PARSED_CHARACTERS)
            .weigher((Text text, Object _) -> text.json().length()));

    private StoredFormat() {}

    /**
     * The branch that holds a private store.
     */
    public static String branchOf(String store)
    {
        return "iceberg_mv_" + store;
    }

    /**
     * Whether a snapshot is of a private store.
     */
    public static boolean isPrivate(Snapshot snapshot)
    {
        return snapshot.summary() != null && snapshot.summary().containsKey(HIDDEN_SUMMARY_KEY);
    }

    public static boolean isView(TableMetadata table)
    {
        return table.properties().containsKey(DEFINITION_PROPERTY);
    }

    /**
     * @throws IllegalArgumentException with a message that completes "its record ..."
     */
    @SuppressWarnings("unchecked") // a text is kept with the codec that parsed it
    static <T> T read(JsonCodec<T> codec, String json)
    {
        return (T) PARSED.asMap().computeIfAbsent(new Text(codec, json), _ -> parseChecked(codec, json));
    }

    private static <T> T parseChecked(JsonCodec<T> codec, String json)
    {
        int version = parse(HEADER_CODEC, json).formatVersion();
        if (version > VERSION) {
            throw new IllegalArgumentException("is in format %s, and this plugin reads up to %s: upgrade the plugin".formatted(version, VERSION));
        }
        return parse(codec, json);
    }

    static <T> String write(JsonCodec<T> codec, T value)
    {
        // The codec indents, and every reader of the table parses what is written here
        return new String(codec.toJsonBytes(value), UTF_8).lines().map(String::stripLeading).collect(joining());
    }

    private static <T> T parse(JsonCodec<T> codec, String json)
    {
        try {
            return requireNonNull(codec.fromJson(json));
        }
        catch (RuntimeException e) {
            throw new IllegalArgumentException("cannot be parsed", e);
        }
    }

    private record Text(JsonCodec<?> codec, String json) {}

    public record Header(@JsonProperty("format-version") int formatVersion) {}
}
