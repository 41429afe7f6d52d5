package io.trino.server.mv.ui;

import io.trino.server.ExternalUriInfo;
import io.trino.server.mv.ui.PageFiles.PageFile;
import io.trino.server.security.ResourceSecurity;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.NotFoundException;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.EntityTag;
import jakarta.ws.rs.core.Request;
import jakarta.ws.rs.core.Response;
import jakarta.ws.rs.core.UriInfo;

import java.io.IOException;

import static com.google.common.hash.Hashing.murmur3_128;
import static com.google.common.net.HttpHeaders.CACHE_CONTROL;
import static com.google.common.net.HttpHeaders.CONTENT_SECURITY_POLICY;
import static com.google.common.net.HttpHeaders.X_CONTENT_TYPE_OPTIONS;
import static io.trino.server.security.ResourceSecurity.AccessType.WEB_UI;
import static java.util.Objects.requireNonNullElseGet;

@Path(PageResource.PATH)
@ResourceSecurity(WEB_UI)
public final class PageResource
{
    static final String PATH = "/ui/materialized-views";

    // The icons are data URLs. No script may turn text into markup
    private static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
            "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

    @GET
    public Response getPage(@Context Request request, @Context UriInfo uri, @BeanParam ExternalUriInfo externalUri)
            throws IOException
    {
        // The page's links are relative, so that they work under a proxy's prefix
        if (uri.getPath().endsWith("/")) {
            return Response.seeOther(externalUri.absolutePath(PATH)).build();
        }
        return serve(request, "index.html");
    }

    @GET
    @Path("{name}")
    public Response getFile(@Context Request request, @PathParam("name") String name, @BeanParam ExternalUriInfo externalUri)
            throws IOException
    {
        if (name.equals("index.html")) {
            return Response.seeOther(externalUri.absolutePath(PATH)).build();
        }
        return serve(request, name);
    }

    private static Response serve(Request request, String name)
            throws IOException
    {
        PageFile file = PageFiles.read(name).orElseThrow(NotFoundException::new);
        EntityTag tag = new EntityTag(murmur3_128().hashUnencodedChars(file.text()).toString());
        return requireNonNullElseGet(request.evaluatePreconditions(tag), () -> Response.ok(file.text(), file.mediaType()))
                .tag(tag)
                .header(CACHE_CONTROL, "private, no-cache")
                .header(CONTENT_SECURITY_POLICY, POLICY)
                .header(X_CONTENT_TYPE_OPTIONS, "nosniff")
                .build();
    }
}
