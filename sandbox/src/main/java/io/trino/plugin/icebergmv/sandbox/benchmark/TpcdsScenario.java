package io.trino.plugin.icebergmv.sandbox.benchmark;

import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.sandbox.benchmark.Dataset.Table;
import io.trino.plugin.icebergmv.sandbox.benchmark.Turnover.Facts;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Fifteen views with the shapes of TPC-DS queries, on the columns of TPC-DS that they need.
 */
final class TpcdsScenario
{
    private static final Facts STORE_SALES = new Facts(
            "store_sales",
            "ss_ticket_number",
            "${key}, ss_item_sk, ss_sold_date_sk, ss_customer_sk, ss_store_sk, ss_quantity, ss_sales_price, ss_ext_sales_price, ss_net_profit");
    private static final Facts STORE_RETURNS = new Facts(
            "store_returns",
            "sr_ticket_number",
            "${key}, sr_item_sk, sr_returned_date_sk, sr_customer_sk, sr_store_sk, sr_return_quantity, sr_return_amt");
    private static final Facts CATALOG_SALES = new Facts(
            "catalog_sales",
            "cs_order_number",
            "${key}, cs_item_sk, cs_sold_date_sk, cs_bill_customer_sk, cs_ext_sales_price, cs_ext_discount_amt");
    private static final Facts WEB_SALES = new Facts("web_sales", "ws_order_number", "${key}, ws_item_sk, ws_sold_date_sk, ws_ext_sales_price");

    private static final Map<String, String> DIMENSIONS = ImmutableMap.of(
            "date_dim", "d_date_sk, d_year, d_qoy, d_moy",
            "item", "i_item_sk, i_item_id, i_brand_id, i_brand, i_class, i_category, i_manufact_id, i_manager_id",
            "store", "s_store_sk, s_store_name, s_state",
            "customer", "c_customer_sk, c_customer_id, c_current_addr_sk",
            "customer_address", "ca_address_sk, ca_state");

    private static final String SALES = "store_sales JOIN date_dim ON ss_sold_date_sk = d_date_sk JOIN item ON ss_item_sk = i_item_sk";

    private static final List<View> VIEWS = List.of(
            new View(
                    "brand_sales",
                    """
                    SELECT d_year, i_brand_id, i_brand, sum(ss_ext_sales_price) AS sales
                    FROM %s WHERE d_moy = 11 AND i_manager_id <= 20 GROUP BY d_year, i_brand_id, i_brand""".formatted(SALES)),
            new View(
                    "state_averages",
                    """
                    SELECT ca_state, i_category, d_year, count(*) AS lines, avg(ss_sales_price) AS mean_price, avg(ss_net_profit) AS mean_profit
                    FROM %s JOIN customer ON ss_customer_sk = c_customer_sk JOIN customer_address ON c_current_addr_sk = ca_address_sk
                    GROUP BY ca_state, i_category, d_year""".formatted(SALES)),
            new View(
                    "margin_rollup",
                    """
                    SELECT s_state, i_category, i_class, grouping(s_state, i_category, i_class) AS depth,
                        sum(ss_net_profit) / nullif(sum(ss_ext_sales_price), 0) AS margin
                    FROM %s JOIN store ON ss_store_sk = s_store_sk WHERE d_year = 2001 GROUP BY ROLLUP (s_state, i_category, i_class)""".formatted(SALES)),
            new View(
                    "class_share",
                    """
                    SELECT i_item_id, i_category, i_class, sum(ss_ext_sales_price) AS sales,
                           100 * sum(ss_ext_sales_price) / nullif(sum(sum(ss_ext_sales_price)) OVER (PARTITION BY i_class), 0) AS share
                    FROM %s WHERE d_year = 1999 GROUP BY i_item_id, i_category, i_class""".formatted(SALES)),
            new View(
                    "unusual_quarters",
                    """
                    SELECT * FROM (
                        SELECT i_manufact_id, d_year, d_qoy, sum(ss_sales_price) AS sales, avg(sum(ss_sales_price)) OVER (PARTITION BY i_manufact_id) AS usual
                        FROM %s GROUP BY i_manufact_id, d_year, d_qoy)
                    WHERE 10 * abs(sales - usual) > usual""".formatted(SALES)),
            new View(
                    "all_channels",
                    """
                    SELECT i_manufact_id, d_year, sum(sales) AS sales FROM (
                        SELECT i_manufact_id, d_year, sum(ss_ext_sales_price) AS sales FROM %s GROUP BY 1, 2
                        UNION ALL
                        SELECT i_manufact_id, d_year, sum(cs_ext_sales_price)
                        FROM catalog_sales JOIN date_dim ON cs_sold_date_sk = d_date_sk JOIN item ON cs_item_sk = i_item_sk GROUP BY 1, 2
                        UNION ALL
                        SELECT i_manufact_id, d_year, sum(ws_ext_sales_price)
                        FROM web_sales JOIN date_dim ON ws_sold_date_sk = d_date_sk JOIN item ON ws_item_sk = i_item_sk GROUP BY 1, 2)
                    GROUP BY i_manufact_id, d_year""".formatted(SALES)),
            new View(
                    "heavy_returners",
                    """
                    WITH returned AS (
                        SELECT sr_customer_sk, sr_store_sk, sum(sr_return_amt) AS amount
                        FROM store_returns JOIN date_dim ON sr_returned_date_sk = d_date_sk WHERE d_year = 2000 GROUP BY 1, 2)
                    SELECT c_customer_id, s_store_name, amount
                    FROM returned own JOIN store ON sr_store_sk = s_store_sk JOIN customer ON sr_customer_sk = c_customer_sk
                    WHERE amount > (SELECT 1.2 * avg(others.amount) FROM returned others WHERE others.sr_store_sk = own.sr_store_sk)"""),
            new View(
                    "excess_discounts",
                    """
                    SELECT i_manufact_id, sum(cs_ext_discount_amt) AS discount
                    FROM catalog_sales JOIN item ON cs_item_sk = i_item_sk
                    WHERE i_manufact_id <= 100 AND cs_ext_discount_amt > (SELECT 1.3 * avg(cs_ext_discount_amt) FROM catalog_sales WHERE cs_item_sk = i_item_sk)
                    GROUP BY i_manufact_id"""),
            new View(
                    "net_of_returns",
                    """
                    SELECT ss_customer_sk, sum((ss_quantity - coalesce(sr_return_quantity, 0)) * ss_sales_price) AS net_sales
                    FROM store_sales LEFT JOIN store_returns ON ss_ticket_number = sr_ticket_number AND ss_item_sk = sr_item_sk
                    GROUP BY ss_customer_sk"""),
            new View(
                    "channel_overlap",
                    """
                    SELECT count_if(cs_item_sk IS NULL) AS store_only, count_if(ss_item_sk IS NULL) AS catalog_only,
                        count_if(ss_item_sk = cs_item_sk) AS in_both
                    FROM (SELECT DISTINCT ss_customer_sk, ss_item_sk FROM store_sales JOIN date_dim ON ss_sold_date_sk = d_date_sk WHERE d_year = 1998)
                    FULL JOIN (SELECT DISTINCT cs_bill_customer_sk, cs_item_sk
                        FROM catalog_sales JOIN date_dim ON cs_sold_date_sk = d_date_sk WHERE d_year = 1998)
                    ON ss_customer_sk = cs_bill_customer_sk AND ss_item_sk = cs_item_sk"""),
            new View(
                    "top_items",
                    """
                    SELECT i_item_id, sum(sales) AS sales FROM (
                        SELECT i_item_id, sum(ss_ext_sales_price) AS sales FROM %s WHERE d_year <= 2000 GROUP BY 1
                        UNION ALL
                        SELECT i_item_id, sum(cs_ext_sales_price)
                        FROM catalog_sales JOIN date_dim ON cs_sold_date_sk = d_date_sk JOIN item ON cs_item_sk = i_item_sk WHERE d_year <= 2000 GROUP BY 1
                        UNION ALL
                        SELECT i_item_id, sum(ws_ext_sales_price)
                        FROM web_sales JOIN date_dim ON ws_sold_date_sk = d_date_sk JOIN item ON ws_item_sk = i_item_sk WHERE d_year <= 2000 GROUP BY 1)
                    GROUP BY i_item_id ORDER BY sales DESC, i_item_id LIMIT 100""".formatted(SALES)),
            new View(
                    "top_customers",
                    """
                    SELECT c_customer_id, ca_state, spent, profit
                    FROM (SELECT ss_customer_sk, sum(ss_ext_sales_price) AS spent, sum(ss_net_profit) AS profit FROM store_sales GROUP BY ss_customer_sk)
                    JOIN customer ON ss_customer_sk = c_customer_sk JOIN customer_address ON c_current_addr_sk = ca_address_sk
                    ORDER BY spent DESC, c_customer_id LIMIT 100"""),
            new View(
                    "growing_customers",
                    """
                    WITH yearly AS (
                        SELECT ss_customer_sk AS customer_sk, d_year, sum(ss_ext_sales_price) AS spent
                        FROM store_sales JOIN date_dim ON ss_sold_date_sk = d_date_sk GROUP BY 1, 2)
                    SELECT c_customer_id, earlier.spent AS spent_in_2000, later.spent AS spent_in_2001
                    FROM yearly earlier JOIN yearly later ON earlier.customer_sk = later.customer_sk JOIN customer ON later.customer_sk = c_customer_sk
                    WHERE earlier.d_year = 2000 AND later.d_year = 2001 AND later.spent > earlier.spent
                    ORDER BY later.spent - earlier.spent DESC, c_customer_id LIMIT 100"""),
            new View(
                    "return_ratios",
                    """
                    SELECT i_item_sk, i_brand, sold, returned
                    FROM (SELECT ss_item_sk, sum(ss_quantity) AS sold FROM store_sales GROUP BY ss_item_sk)
                    JOIN (SELECT sr_item_sk, sum(sr_return_quantity) AS returned FROM store_returns GROUP BY sr_item_sk) ON ss_item_sk = sr_item_sk
                    JOIN item ON ss_item_sk = i_item_sk
                    ORDER BY 10000 * returned / sold DESC, i_item_sk LIMIT 100"""),
            new View(
                    "channel_report",
                    """
                    SELECT channel, i_category, grouping(channel, i_category) AS depth, sum(sales) AS sales, sum(lines) AS lines FROM (
                        SELECT 'store' AS channel, i_category, sum(ss_ext_sales_price) AS sales, count(*) AS lines FROM %s WHERE d_moy >= 7 GROUP BY 2
                        UNION ALL
                        SELECT 'catalog', i_category, sum(cs_ext_sales_price), count(*)
                        FROM catalog_sales JOIN date_dim ON cs_sold_date_sk = d_date_sk JOIN item ON cs_item_sk = i_item_sk WHERE d_moy >= 7 GROUP BY 2
                        UNION ALL
                        SELECT 'web', i_category, sum(ws_ext_sales_price), count(*)
                        FROM web_sales JOIN date_dim ON ws_sold_date_sk = d_date_sk JOIN item ON ws_item_sk = i_item_sk WHERE d_moy >= 7 GROUP BY 2)
                    GROUP BY ROLLUP (channel, i_category) ORDER BY channel, i_category, depth LIMIT 25""".formatted(SALES)));

    private TpcdsScenario() {}

    static Scenario at(Scale scale)
    {
        Stream<Table> facts = Stream.of(STORE_SALES, STORE_RETURNS, CATALOG_SALES, WEB_SALES)
                .map(table -> load(scale, table.table(), table.copy().replace("${key}", table.key())));
        Stream<Table> dimensions = DIMENSIONS.entrySet().stream().map(table -> load(scale, table.getKey(), table.getValue()));
        return new Scenario(
                "TPC-DS",
                new Dataset("tpcds", scale, Stream.concat(facts, dimensions).toList()),
                VIEWS,
                new Turnover(List.of(List.of(STORE_SALES, STORE_RETURNS), List.of(CATALOG_SALES), List.of(WEB_SALES))),
                Optional.empty(),
                Optional.of("10× at scale 10"));
    }

    private static Table load(Scale scale, String table, String columns)
    {
        return Table.of(table, "SELECT %s FROM %s.%s".formatted(columns, scale.schemaOf("tpcds"), table));
    }
}
