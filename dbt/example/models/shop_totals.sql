{{ config(
    materialized='materialized_view',
    grace_period="interval '1' hour",
    properties={
        'refresh_policy': "'INCREMENTAL'",
        'target_lag': "'5 minutes'",
        'refresh_suspended': target.name != 'prod',
    }
) }}

select shop_id, sum(orders) as orders, sum(revenue) as revenue
from {{ ref('daily_sales') }}
group by shop_id
