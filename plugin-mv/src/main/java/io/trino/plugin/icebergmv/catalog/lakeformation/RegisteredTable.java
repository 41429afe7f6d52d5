package io.trino.plugin.icebergmv.catalog.lakeformation;

import io.airlift.json.JsonCodec;
import io.trino.filesystem.Location;
import org.apache.iceberg.util.LocationUtil;
import software.amazon.awssdk.services.glue.model.StorageDescriptor;
import software.amazon.awssdk.services.glue.model.Table;

import java.util.List;
import java.util.Map;
import java.util.Optional;

import static io.airlift.json.JsonCodec.listJsonCodec;
import static java.util.Objects.requireNonNullElse;

/**
 * A table whose location is registered with Lake Formation. This much travels to workers, which ask for credentials themselves.
 */
record RegisteredTable(String catalogId, String database, String name, String location)
{
    private static final String PROPERTY = "lake-formation.table";
    private static final JsonCodec<List<String>> CODEC = listJsonCodec(String.class);

    static Optional<RegisteredTable> of(Table entry)
    {
        return Optional.ofNullable(entry.storageDescriptor())
                .map(StorageDescriptor::location)
                .filter(location -> Boolean.TRUE.equals(entry.isRegisteredWithLakeFormation()) && !location.isEmpty())
                .map(location -> Optional.ofNullable(entry.targetTable())
                        // Grants and credentials are for the target of a resource link
                        .map(target -> new RegisteredTable(
                                requireNonNullElse(target.catalogId(), entry.catalogId()),
                                target.databaseName(),
                                target.name(),
                                location))
                        .orElseGet(() -> new RegisteredTable(entry.catalogId(), entry.databaseName(), entry.name(), location)));
    }

    static Optional<RegisteredTable> fromProperties(Map<String, String> properties)
    {
        return Optional.ofNullable(properties.get(PROPERTY))
                .map(CODEC::fromJson)
                .map(parts -> new RegisteredTable(parts.get(0), parts.get(1), parts.get(2), parts.get(3)));
    }

    // The scheme can be s3, s3a or s3n
    static String pathOf(String location)
    {
        return LocationUtil.stripTrailingSlash(location.substring(location.indexOf(':') + 1));
    }

    boolean contains(Location file)
    {
        return (pathOf(file.toString()) + "/").startsWith(pathOf(location) + "/");
    }

    Map<String, String> toProperties()
    {
        return Map.of(PROPERTY, CODEC.toJson(List.of(catalogId, database, name, location)));
    }

    @Override
    public String toString()
    {
        return database + "." + name;
    }
}
