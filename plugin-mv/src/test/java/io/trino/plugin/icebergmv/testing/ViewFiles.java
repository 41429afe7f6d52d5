package io.trino.plugin.icebergmv.testing;

import com.google.common.collect.Sets;
import com.google.common.collect.Streams;
import io.trino.filesystem.Location;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.ReachableFileUtil;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * The files that a view's metadata refers to, beside those in its directory.
 */
public record ViewFiles(Set<Path> referenced, Set<Path> present)
{
    public static ViewFiles of(Lake lake, String view)
    {
        BaseTable table = lake.table(view);
        Set<String> locations = new HashSet<>(ReachableFileUtil.metadataFileLocations(table, false));
        locations.addAll(ReachableFileUtil.manifestListLocations(table));
        locations.addAll(ReachableFileUtil.statisticsFilesLocations(table));
        Set<ManifestFile> manifests = Streams.stream(table.snapshots())
                .flatMap(snapshot -> snapshot.allManifests(table.io()).stream())
                .collect(toImmutableSet());
        for (ManifestFile manifest : manifests) {
            locations.add(manifest.path());
            try (ManifestReader<? extends ContentFile<?>> files = manifest.content() == ManifestContent.DATA
                    ? ManifestFiles.read(manifest, table.io(), table.specs())
                    : ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs())) {
                files.forEach(file -> locations.add(file.location()));
            }
            catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return new ViewFiles(locations.stream().map(location -> path(lake, location)).collect(toImmutableSet()), present(lake, table.location()));
    }

    private static Set<Path> present(Lake lake, String location)
    {
        if (location.startsWith("s3://")) {
            return GlueLake.S3.objects(location + "/").stream().map(object -> path(lake, "s3://" + object)).collect(toImmutableSet());
        }
        return under(path(lake, location));
    }

    public static Path path(Lake lake, String location)
    {
        return LakeQueryRunner.warehouse(lake.server()).resolve(Location.of(location).path());
    }

    public static Set<Path> under(Path directory)
    {
        try (Stream<Path> files = Files.exists(directory) ? Files.walk(directory) : Stream.empty()) {
            return files.filter(Files::isRegularFile).collect(toImmutableSet());
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Refreshes the view, which must then equal its query, for other engines too, and miss no file.
     */
    public static ViewFiles assertRecovers(Lake lake, String view, String query)
    {
        lake.run("REFRESH MATERIALIZED VIEW " + view);
        assertThat(lake.freshness(view)).isEqualTo("FRESH");
        lake.assertSameRows("SELECT * FROM %1$s UNION ALL SELECT * FROM stock.${schema}.%1$s".formatted(view), "(%1$s) UNION ALL (%1$s)".formatted(query));
        ViewFiles files = of(lake, view);
        assertThat(Sets.difference(files.referenced(), files.present())).as("missing files").isEmpty();
        return files;
    }

    public void assertNoneLeftBehind()
    {
        assertThat(Sets.difference(present, referenced)).as("files left behind").isEmpty();
    }
}
