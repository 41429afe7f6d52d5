package io.trino.server.mv.ui;

import com.google.inject.Inject;
import io.trino.metadata.CatalogManager;
import io.trino.server.DisableHttpCache;
import io.trino.server.mv.catalog.ViewCatalogs;
import io.trino.server.security.ResourceSecurity;
import io.trino.spi.TrinoException;
import io.trino.spi.catalog.CatalogName;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.Response;
import jakarta.ws.rs.core.UriInfo;

import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

import static io.trino.server.ServletSecurityUtils.authenticatedIdentity;
import static io.trino.server.security.ResourceSecurity.AccessType.WEB_UI;
import static io.trino.spi.StandardErrorCode.PERMISSION_DENIED;
import static jakarta.ws.rs.core.MediaType.APPLICATION_JSON_TYPE;
import static jakarta.ws.rs.core.Response.Status.FORBIDDEN;
import static jakarta.ws.rs.core.Response.Status.INTERNAL_SERVER_ERROR;

/**
 * The page's data. Under {@code /ui/api}, Trino answers an expired login with 401 and not with the login page.
 */
@Path("/ui/api/materialized-views")
@ResourceSecurity(WEB_UI)
@DisableHttpCache
public final class ReportResource
{
    private final ViewerQueries queries;
    private final CatalogManager catalogManager;

    @Inject
    ReportResource(ViewerQueries queries, CatalogManager catalogManager)
    {
        this.queries = queries;
        this.catalogManager = catalogManager;
    }

    @GET
    public Response getViewer(@Context HttpServletRequest request)
    {
        return respond(() -> {
            List<String> catalogs = queries.run(request, "SHOW CATALOGS").stream()
                    .map(row -> String.valueOf(row.get("Catalog")))
                    .filter(name -> ViewCatalogs.holdsViews(catalogManager, new CatalogName(name)))
                    .toList();
            return Map.of("user", authenticatedIdentity(request).orElseThrow().getUser(), "catalogs", catalogs);
        });
    }

    @GET
    @Path("{report}")
    public Response getReport(@PathParam("report") String report, @Context UriInfo uri, @Context HttpServletRequest request)
    {
        String sql = new Reports(uri.getQueryParameters()).sql(report);
        return respond(() -> Map.of("rows", queries.run(request, sql), "now", System.currentTimeMillis()));
    }

    private static Response respond(Supplier<Map<String, Object>> body)
    {
        try {
            return Response.ok(body.get(), APPLICATION_JSON_TYPE).build();
        }
        catch (TrinoException e) {
            return Response.status(e.getErrorCode().equals(PERMISSION_DENIED.toErrorCode()) ? FORBIDDEN : INTERNAL_SERVER_ERROR)
                    .type(APPLICATION_JSON_TYPE)
                    .entity(Map.of("message", String.valueOf(e.getMessage())))
                    .build();
        }
    }
}
