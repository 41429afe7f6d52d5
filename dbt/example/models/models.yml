version: 2

models:
  - name: orders
    description: One row for each order
  - name: daily_sales
    description: Each shop's sales by day
    columns:
      - name: revenue
        description: The sum of the orders' amounts
  - name: shop_totals
    description: Each shop's sales to date
    columns:
      - name: shop_id
        data_tests: [unique, not_null]
