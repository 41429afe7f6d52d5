package io.trino.plugin.icebergmv.catalog.lakeformation;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.catalog.glue.SecondGlueClient;
import io.trino.spi.TrinoException;
import jakarta.annotation.PreDestroy;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.apache.ApacheHttpClient;
import software.amazon.awssdk.regions.PartitionMetadata;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.glue.GlueServiceClientConfiguration;
import software.amazon.awssdk.services.glue.model.Column;
import software.amazon.awssdk.services.glue.model.ColumnRowFilter;
import software.amazon.awssdk.services.glue.model.EntityNotFoundException;
import software.amazon.awssdk.services.glue.model.GetUnfilteredTableMetadataResponse;
import software.amazon.awssdk.services.glue.model.Table;
import software.amazon.awssdk.services.lakeformation.LakeFormationClient;
import software.amazon.awssdk.services.lakeformation.LakeFormationClientBuilder;
import software.amazon.awssdk.services.lakeformation.model.AccessDeniedException;
import software.amazon.awssdk.services.lakeformation.model.GetTemporaryGlueTableCredentialsResponse;
import software.amazon.awssdk.services.lakeformation.model.Permission;
import software.amazon.awssdk.services.lakeformation.model.PermissionType;

import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_CATALOG_ERROR;
import static io.trino.spi.StandardErrorCode.PERMISSION_DENIED;
import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNullElse;

/**
 * The two calls of credential vending. Credentials open all of a table's files, and this connector applies none of
 * Lake Formation's filters, so it asks for none where there is a filter.
 */
final class LakeFormation
{
    private static final int CREDENTIAL_SECONDS = 3600;
    private static final Set<String> NO_FILTER = Set.of("", "TRUE");

    private final SecondGlueClient glue;
    private final LakeFormationClient client;

    @Inject
    LakeFormation(SecondGlueClient glue, LakeFormationConfig config)
    {
        this.glue = glue;
        GlueServiceClientConfiguration account = glue.get().serviceClientConfiguration();
        LakeFormationClientBuilder builder = LakeFormationClient.builder()
                .region(account.region())
                .credentialsProvider(account.credentialsProvider())
                .httpClientBuilder(ApacheHttpClient.builder());
        config.getEndpoint().ifPresent(builder::endpointOverride);
        this.client = builder.build();
    }

    @PreDestroy
    public void close()
    {
        client.close();
    }

    /**
     * @return the table's ARN, or empty if it is gone or no longer registered
     */
    Optional<String> checkUnfiltered(RegisteredTable table)
    {
        return call(table, () -> {
            try {
                // The call must name one kind of filter. It refuses the others itself
                return Optional.of(glue.get().getUnfilteredTableMetadata(request -> request
                                .catalogId(table.catalogId())
                                .databaseName(table.database())
                                .name(table.name())
                                .supportedPermissionTypesWithStrings(PermissionType.COLUMN_PERMISSION.toString())))
                        .filter(granted -> Boolean.TRUE.equals(granted.isRegisteredWithLakeFormation()))
                        .map(granted -> arnIfWhole(table, granted));
            }
            catch (EntityNotFoundException _) {
                return Optional.empty();
            }
        });
    }

    private String arnIfWhole(RegisteredTable table, GetUnfilteredTableMetadataResponse granted)
    {
        Table entry = granted.table();
        boolean hasAllColumns = Stream.concat(entry.storageDescriptor().columns().stream(), entry.partitionKeys().stream())
                .map(Column::name)
                .allMatch(granted.authorizedColumns()::contains);
        boolean hasAllRows = Stream.concat(Stream.ofNullable(granted.rowFilter()), granted.cellFilters().stream().map(ColumnRowFilter::rowFilterExpression))
                .allMatch(filter -> NO_FILTER.contains(filter.toUpperCase(ENGLISH)));
        if (!hasAllColumns || !hasAllRows) {
            throw filtered(table, null);
        }
        if (granted.resourceArn() != null) {
            return granted.resourceArn();
        }
        Region region = client.serviceClientConfiguration().region();
        return "arn:%s:glue:%s:%s:table/%s/%s".formatted(PartitionMetadata.of(region).id(), region.id(), table.catalogId(), table.database(), table.name());
    }

    /**
     * Credentials to write where the catalog's role may, and else to read.
     */
    GetTemporaryGlueTableCredentialsResponse vend(RegisteredTable table, String arn)
    {
        return call(table, () -> {
            try {
                return vend(arn, Permission.ALL);
            }
            catch (AccessDeniedException _) {
                return vend(arn, Permission.SELECT);
            }
        });
    }

    private GetTemporaryGlueTableCredentialsResponse vend(String arn, Permission permission)
    {
        return client.getTemporaryGlueTableCredentials(request -> request
                .tableArn(arn)
                .permissions(permission)
                .supportedPermissionTypes(PermissionType.COLUMN_PERMISSION)
                .durationSeconds(CREDENTIAL_SECONDS));
    }

    private static <T> T call(RegisteredTable table, Supplier<T> call)
    {
        try {
            return call.get();
        }
        catch (SdkException e) {
            // Each of the two services has its own class for these
            throw switch (e instanceof AwsServiceException answer ? requireNonNullElse(answer.awsErrorDetails().errorCode(), "") : "") {
                case "PermissionTypeMismatchException" -> filtered(table, e);
                case "AccessDeniedException" -> new TrinoException(
                        PERMISSION_DENIED,
                        "Lake Formation denies access to %s: %s".formatted(table, e.getMessage()),
                        e);
                default -> new TrinoException(
                        ICEBERG_CATALOG_ERROR,
                        "Cannot get credentials for %s from Lake Formation: %s".formatted(table, e.getMessage()),
                        e);
            };
        }
    }

    private static TrinoException filtered(RegisteredTable table, @Nullable Throwable cause)
    {
        return new TrinoException(
                PERMISSION_DENIED,
                "A Lake Formation column, row or cell filter applies to %s, and this connector enforces none. ".formatted(table) +
                        "Grant the catalog's role the whole table, and filter with Trino's access control",
                cause);
    }
}
