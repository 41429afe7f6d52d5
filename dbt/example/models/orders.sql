{{ config(materialized='table') }}

-- Made-up orders. For more of them, run with --vars '{orders: 1200}'
select
    n as order_id,
    date_add('day', n / 100, date '2026-01-01') as day,
    n % 3 as shop_id,
    cast(n % 50 + 0.99 as decimal(10, 2)) as amount
from unnest(sequence(1, {{ var('orders', 1000) }})) as numbers (n)
