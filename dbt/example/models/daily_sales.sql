{{ config(
    materialized='materialized_view',
    properties={
        'partitioning': "ARRAY['month(day)']",
        'refresh_policy': "'INCREMENTAL'",
        'target_lag': "'DOWNSTREAM'",
        'refresh_suspended': target.name != 'prod',
    }
) }}

select day, shop_id, count(*) as orders, sum(amount) as revenue
from {{ ref('orders') }}
group by day, shop_id
