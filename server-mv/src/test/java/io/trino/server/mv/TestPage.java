package io.trino.server.mv;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.airlift.units.Duration;
import io.trino.Session;
import io.trino.plugin.icebergmv.testing.LakeQueryRunner;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

import java.io.IOException;
import java.net.CookieManager;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

import static io.trino.server.mv.RewriteServer.runner;
import static io.trino.testing.assertions.Assert.assertEventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.TestInstance.Lifecycle.PER_CLASS;

/**
 * The rules let the users {@code page_*} see only the catalogs of this class.
 */
@TestInstance(PER_CLASS)
final class TestPage
{
    private static final String PAGE = "/ui/materialized-views";
    private static final String REPORTS = "/ui/api/materialized-views";
    private static final String ODD_NAME = "<b>it's \"日本\" & #1 100%";
    private static final String ODD_VIEW = "\"page-two\".shop.\"%s\"".formatted(ODD_NAME.replace("\"", "\"\""));
    private static final String BY_KIND = "SELECT kind, sum(qty) AS qty FROM sales GROUP BY 1";

    private final Client owner = new Client(Session.builder(LakeQueryRunner.session()).setCatalog("page").setSchema("shop").build()).as("page_owner");
    private Browser browser;

    @BeforeAll
    void createViews()
            throws IOException
    {
        for (String catalog : List.of("page", "page-two")) {
            Map<String, String> properties = new HashMap<>(LakeQueryRunner.embeddedCatalog(Files.createDirectories(LakeQueryRunner.warehouse(runner()).resolve(catalog))));
            properties.put("mv.poll-interval", "1d");
            runner().createCatalog(catalog, "iceberg_mv", properties);
            owner.as("admin").run("CREATE SCHEMA \"%s\".shop".formatted(catalog));
        }
        owner.run("CREATE TABLE sales AS SELECT 'a' AS kind, 1 AS qty");
        owner.run("CREATE TABLE returns AS SELECT 1 AS qty");
        owner.createView("by_kind", "WITH (refresh_policy = 'INCREMENTAL')", BY_KIND);
        owner.createView("ratios", "SELECT 10 / qty AS ratio FROM returns");
        owner.createView("sizes", "SELECT qty, cardinality(histogram(qty)) AS size FROM returns GROUP BY 1");
        owner.run("CREATE MATERIALIZED VIEW %s AS TABLE page.shop.by_kind".formatted(ODD_VIEW));
        owner.run("INSERT INTO sales VALUES ('b', 2)");
        owner.inOneTask().run("REFRESH MATERIALIZED VIEW by_kind");
        owner.run("INSERT INTO returns VALUES 0");
        assertThatThrownBy(() -> owner.inOneTask().run("REFRESH MATERIALIZED VIEW ratios")).hasMessageContaining("Division by zero");
        assertThat(owner.ask(BY_KIND).viewsUsed()).containsExactly("by_kind");

        owner.inOneTask().run("CREATE TABLE visits AS SELECT sequential_number % 7 AS door, sequential_number AS stay FROM TABLE(sequence(1, 50000))");
        for (int door = 0; door < 4; door++) {
            owner.inOneTask().run("SELECT sum(stay) FROM visits WHERE door = " + door);
        }
    }

    @AfterAll
    void closeBrowser()
    {
        if (browser != null) {
            browser.close();
        }
    }

    @Test
    void testNothingIsServedWithoutLogin()
            throws Exception
    {
        try (HttpClient client = HttpClient.newHttpClient()) {
            for (String path : List.of(PAGE, PAGE + "/main.js")) {
                assertThat(get(client, path).headers().firstValue("Location")).contains(address("/ui/legacy/login.html?" + path).toString());
            }
            assertThat(get(client, REPORTS).statusCode()).isEqualTo(401);
            assertThat(get(client, REPORTS + "/freshness?catalog=page").statusCode()).isEqualTo(401);
        }
    }

    @Test
    void testFilesAndBadRequests()
            throws Exception
    {
        try (HttpClient client = loggedIn("page_owner")) {
            assertThat(get(client, PAGE).headers().firstValue("Content-Security-Policy").orElseThrow()).startsWith("default-src 'none'; script-src 'self';");
            assertThat(get(client, PAGE + "/").headers().firstValue("Location")).contains(address(PAGE).toString());
            assertThat(get(client, PAGE + "/PageFiles.class").statusCode()).isEqualTo(404);
            assertThat(get(client, PAGE + "/missing.js").statusCode()).isEqualTo(404);
            assertThat(get(client, REPORTS + "/missing").statusCode()).isEqualTo(404);
            assertThat(get(client, REPORTS + "/history?catalog=page").body()).contains("The parameter schema is missing");
            assertThat(get(client, REPORTS + "/freshness?catalog=page%22x").body()).contains("Catalog", "not found");

            String tag = get(client, PAGE + "/cytoscape.min.js").headers().firstValue("ETag").orElseThrow();
            HttpRequest again = HttpRequest.newBuilder(address(PAGE + "/cytoscape.min.js")).header("If-None-Match", tag).build();
            assertThat(client.send(again, BodyHandlers.discarding()).statusCode()).isEqualTo(304);
        }
    }

    @Test
    void testReportsFollowAccessRules()
            throws Exception
    {
        try (HttpClient client = loggedIn("page_limited")) {
            assertThat(json(client, REPORTS).get("catalogs").valueStream().map(JsonNode::asText)).containsExactly("page");
            assertThat(get(client, REPORTS + "/freshness?catalog=page-two").statusCode()).isEqualTo(403);

            // One view is denied, and a row filter on mv_freshness hides another
            JsonNode views = json(client, REPORTS + "/freshness?catalog=page").get("rows");
            assertThat(views.findValuesAsText("view_name")).containsExactly("by_kind");
            assertThat(views.findValuesAsText("owner")).containsExactly("masked");
            assertThat(json(client, REPORTS + "/history?catalog=page&schema=shop&view=ratios").get("rows")).isEmpty();
            assertThat(json(client, REPORTS + "/rewrites").get("rows")).isEmpty();
        }
    }

    @Test
    void testOwnQueriesAreNeitherRewritesNorWorkload()
            throws Exception
    {
        String counts = "SELECT (SELECT count(*) FROM system.runtime.mv_rewrites), (SELECT sum(query_count) FROM system.runtime.mv_workload)";
        List<String> before = Client.Answer.rows(owner.run(counts));
        try (HttpClient client = loggedIn("page_owner")) {
            // A view that was never refreshed has its query analyzed for these
            for (String report : List.of("sources", "insights")) {
                assertThat(json(client, "%s/%s?catalog=page-two&schema=shop&view=%s".formatted(REPORTS, report, URLEncoder.encode(ODD_NAME, UTF_8))).get("rows")).isNotEmpty();
            }
        }
        assertThat(Client.Answer.rows(owner.run(counts))).isEqualTo(before);
    }

    @Test
    void testPageInBrowser()
            throws Exception
    {
        logInWithBrowser("page_owner");
        assertTexts("#views .view .muted", "Failing · page.shop", "Stale · page-two.shop", "Stale · page.shop", "Fresh · page.shop");
        assertThat(browser.evaluate("document.getElementById('graph')._cyreg.cy.edges().map(edge => `${edge.source().data('title')} > ${edge.target().data('title')}`)").valueStream().map(JsonNode::asText))
                .containsExactlyInAnyOrder(
                        "page.shop.sales (Table) > page.shop.by_kind (Fresh)",
                        "page.shop.by_kind (Fresh) > page-two.shop.%s (Stale)".formatted(ODD_NAME),
                        "page.shop.returns (Table) > page.shop.ratios (Failing)",
                        "page.shop.returns (Table) > page.shop.sizes (Stale)");

        // The view that most needs attention is open
        assertTexts("#detail h2", "ratios");
        assertTexts("#detail .readout .reason", "DIVISION_BY_ZERO: Division by zero");

        browser.click("#rewrites a.name");
        assertTexts("#detail h2", "by_kind");
        assertTexts("#detail .legend .code", "FULL_RECOMPUTE", "GROUP_AGGREGATE");
        assertTexts("#rewrites .badge, #rewrites .line .code", "Used", "FRESH");
        assertThat(browser.texts("#detail .chart canvas")).hasSize(1);
        assertThat(browser.texts("#detail .figures strong")).startsWith("0s").endsWith("1");

        browser.click(".view[title$=sizes]");
        assertTexts("#detail .entry > strong", "RECOMPUTES_GROUPS");
        assertTexts("#detail .entry .badge.amber", "+1 rows");

        browser.type("#search", "IT'S");
        assertTexts("#views .view .name:not(.muted)", ODD_NAME);
        browser.click("#views .view");
        assertTexts("#detail h2", ODD_NAME);
        assertTexts("#detail .line.entry .name", "page.shop.by_kind");
        assertThat(browser.texts("b")).isEmpty();

        List<Object> advice = owner.run("SELECT create_statement, view_name FROM system.runtime.mv_recommendations").getMaterializedRows().getFirst().getFields();
        assertTexts("#recommendations pre", "%s;\n\nREFRESH MATERIALIZED VIEW \"page\".\"shop\".\"%s\";".formatted(advice.getFirst(), advice.getLast()));
        browser.click(".copy");
        assertTexts(".copy", "Copied");
        assertThat(browser.takeErrors()).isEmpty();

        browser.forgetCookies();
        assertTexts("#reload:enabled", "Update");
        browser.click("#reload");
        assertTexts("#errors .notice", "Your login has expired. Log in");
    }

    @Test
    void testEmptyAndDeniedInBrowser()
            throws Exception
    {
        logInWithBrowser("page_stranger");
        assertTexts("#errors .notice strong", "Cannot read the views of page. ");
        assertThat(browser.texts("#errors .notice").getFirst()).contains("Access Denied");
        assertTexts("#graph-notice", "The views could not be read.");

        logInWithBrowser("page_newcomer");
        assertTexts("#graph-notice", "There are no materialized views that you can see. Create one with CREATE MATERIALIZED VIEW, or take a recommendation from below.");
        assertTexts("#rewrites", "No recent query that you can see read the tables of a view.");
        assertTexts("#recommendations", "Nothing to recommend. Advice appears once queries repeat that no view answers.");
        assertThat(browser.texts("#errors .notice")).isEmpty();
    }

    private void logInWithBrowser(String user)
            throws IOException
    {
        assumeTrue(Browser.isInstalled(), "The page is not tested in a browser, because chromium and chromedriver are not both on the PATH");
        if (browser == null) {
            browser = new Browser();
        }
        browser.forgetCookies();
        browser.open(address(PAGE));
        browser.type("#username", user);
        browser.takeErrors();
        browser.click("#submit");
        assertTexts("#user", user);
    }

    private void assertTexts(String selector, String... expected)
    {
        assertEventually(new Duration(30, SECONDS), () -> assertThat(browser.texts(selector)).as("%s on %s", selector, browser.texts(".notice")).containsExactly(expected));
    }

    private static HttpClient loggedIn(String user)
            throws IOException, InterruptedException
    {
        HttpClient client = HttpClient.newBuilder().cookieHandler(new CookieManager()).build();
        HttpRequest login = HttpRequest.newBuilder(address("/ui/auth/login"))
                .header("Content-Type", "application/json")
                .POST(BodyPublishers.ofString("{\"username\": \"%s\"}".formatted(user)))
                .build();
        assertThat(client.send(login, BodyHandlers.discarding()).statusCode()).isEqualTo(204);
        return client;
    }

    private static JsonNode json(HttpClient client, String path)
            throws IOException, InterruptedException
    {
        HttpResponse<String> response = get(client, path);
        assertThat(response.statusCode()).as("%s", response.body()).isEqualTo(200);
        return new JsonMapper().readTree(response.body());
    }

    private static HttpResponse<String> get(HttpClient client, String path)
            throws IOException, InterruptedException
    {
        return client.send(HttpRequest.newBuilder(address(path)).build(), BodyHandlers.ofString());
    }

    private static URI address(String path)
    {
        return URI.create("http://127.0.0.1:%s%s".formatted(runner().getCoordinator().getBaseUrl().getPort(), path));
    }
}
