-- Written by dbt/record. Do not edit.
--@ macros e3ff841976ecaf0b3d4cfbfe6467728f5d20e03402ac43b702d2293d87c0c54e
--@ step first run
--@ statement
    create table "lake"."${schema}"."orders"
      comment 'One row for each order'
    as (
-- Made-up orders. For more of them, run with --vars '{orders: 1200}'
select
    n as order_id,
    date_add('day', n / 100, date '2026-01-01') as day,
    n % 3 as shop_id,
    cast(n % 50 + 0.99 as decimal(10, 2)) as amount
from unnest(sequence(1, 1000)) as numbers (n)
    )
--@ statement
    comment on table "lake"."${schema}"."orders" is 'One row for each order'
--@ statement
    select connector_name
from system.metadata.catalogs
where catalog_name = 'lake'
--@ statement
    create or replace materialized view "lake"."${schema}"."daily_sales"
comment 'Each shop''s sales by day'
WITH (partitioning = ARRAY['month(day)'],
  refresh_policy = 'INCREMENTAL',
  target_lag = 'DOWNSTREAM',
  refresh_suspended = True)
as
select day, shop_id, count(*) as orders, sum(amount) as revenue
from "lake"."${schema}"."orders"
group by day, shop_id
--@ statement
refresh materialized view "lake"."${schema}"."daily_sales"
--@ statement
    describe "lake"."${schema}"."daily_sales"
--@ statement
    comment on column "lake"."${schema}"."daily_sales"."revenue" is
'The sum of the orders'' amounts'
--@ statement
    select connector_name
from system.metadata.catalogs
where catalog_name = 'lake'
--@ statement
    create or replace materialized view "lake"."${schema}"."shop_totals"
grace period interval '1' hour
comment 'Each shop''s sales to date'
WITH (refresh_policy = 'INCREMENTAL',
  target_lag = '5 minutes',
  refresh_suspended = True)
as
select shop_id, sum(orders) as orders, sum(revenue) as revenue
from "lake"."${schema}"."daily_sales"
group by shop_id
--@ statement
refresh materialized view "lake"."${schema}"."shop_totals"
--@ statement
    describe "lake"."${schema}"."shop_totals"
--@ step no change
--@ statement
    select connector_name
from system.metadata.catalogs
where catalog_name = 'lake'
--@ statement
    create or replace table "lake"."${schema}"."orders__dbt_tmp"
comment 'One row for each order'
as
-- Made-up orders. For more of them, run with --vars '{orders: 1200}'
select
    n as order_id,
    date_add('day', n / 100, date '2026-01-01') as day,
    n % 3 as shop_id,
    cast(n % 50 + 0.99 as decimal(10, 2)) as amount
from unnest(sequence(1, 1000)) as numbers (n)
--@ statement
    describe "lake"."${schema}"."orders__dbt_tmp"
--@ statement
    describe "lake"."${schema}"."orders"
--@ statement
    show create table "lake"."${schema}"."orders"
--@ statement
    show create table "lake"."${schema}"."orders__dbt_tmp"
--@ statement
    select
    exists (select "order_id", "day", "shop_id", "amount" from "lake"."${schema}"."orders" except all select "order_id", "day", "shop_id", "amount" from "lake"."${schema}"."orders__dbt_tmp"),
    exists (select "order_id", "day", "shop_id", "amount" from "lake"."${schema}"."orders__dbt_tmp" except all select "order_id", "day", "shop_id", "amount" from "lake"."${schema}"."orders")
--@ statement
    drop table if exists "lake"."${schema}"."orders__dbt_tmp"
--@ statement
    select 1
from system.metadata.table_comments
where catalog_name = 'lake'
    and schema_name = '${schema}'
    and table_name = 'orders'
    and coalesce(comment, '') = 'One row for each order'
--@ statement
    describe "lake"."${schema}"."orders"
--@ statement
    select connector_name
from system.metadata.catalogs
where catalog_name = 'lake'
--@ statement
    create or replace materialized view "lake"."${schema}"."daily_sales"
comment 'Each shop''s sales by day'
WITH (partitioning = ARRAY['month(day)'],
  refresh_policy = 'INCREMENTAL',
  target_lag = 'DOWNSTREAM',
  refresh_suspended = True)
as
select day, shop_id, count(*) as orders, sum(amount) as revenue
from "lake"."${schema}"."orders"
group by day, shop_id
--@ statement
    select freshness
from "lake".system.mv_freshness
where schema_name = '${schema}' and view_name = 'daily_sales'
--@ statement
    describe "lake"."${schema}"."daily_sales"
--@ statement
    select connector_name
from system.metadata.catalogs
where catalog_name = 'lake'
--@ statement
    create or replace materialized view "lake"."${schema}"."shop_totals"
grace period interval '1' hour
comment 'Each shop''s sales to date'
WITH (refresh_policy = 'INCREMENTAL',
  target_lag = '5 minutes',
  refresh_suspended = True)
as
select shop_id, sum(orders) as orders, sum(revenue) as revenue
from "lake"."${schema}"."daily_sales"
group by shop_id
--@ statement
    select freshness
from "lake".system.mv_freshness
where schema_name = '${schema}' and view_name = 'shop_totals'
--@ statement
    describe "lake"."${schema}"."shop_totals"
--@ step more rows
--@ statement
    select connector_name
from system.metadata.catalogs
where catalog_name = 'lake'
--@ statement
    create or replace table "lake"."${schema}"."orders__dbt_tmp"
comment 'One row for each order'
as
-- Made-up orders. For more of them, run with --vars '{orders: 1200}'
select
    n as order_id,
    date_add('day', n / 100, date '2026-01-01') as day,
    n % 3 as shop_id,
    cast(n % 50 + 0.99 as decimal(10, 2)) as amount
from unnest(sequence(1, 1200)) as numbers (n)
--@ statement
    describe "lake"."${schema}"."orders__dbt_tmp"
--@ statement
    describe "lake"."${schema}"."orders"
--@ statement
    show create table "lake"."${schema}"."orders"
--@ statement
    show create table "lake"."${schema}"."orders__dbt_tmp"
--@ statement
    select
    exists (select "order_id", "day", "shop_id", "amount" from "lake"."${schema}"."orders" except all select "order_id", "day", "shop_id", "amount" from "lake"."${schema}"."orders__dbt_tmp"),
    exists (select "order_id", "day", "shop_id", "amount" from "lake"."${schema}"."orders__dbt_tmp" except all select "order_id", "day", "shop_id", "amount" from "lake"."${schema}"."orders")
--@ statement
insert into "lake"."${schema}"."orders"
select "order_id", "day", "shop_id", "amount"
from (select "order_id", "day", "shop_id", "amount" from "lake"."${schema}"."orders__dbt_tmp" except all select "order_id", "day", "shop_id", "amount" from "lake"."${schema}"."orders")
--@ statement
    drop table if exists "lake"."${schema}"."orders__dbt_tmp"
--@ statement
    select 1
from system.metadata.table_comments
where catalog_name = 'lake'
    and schema_name = '${schema}'
    and table_name = 'orders'
    and coalesce(comment, '') = 'One row for each order'
--@ statement
    describe "lake"."${schema}"."orders"
--@ statement
    select connector_name
from system.metadata.catalogs
where catalog_name = 'lake'
--@ statement
    create or replace materialized view "lake"."${schema}"."daily_sales"
comment 'Each shop''s sales by day'
WITH (partitioning = ARRAY['month(day)'],
  refresh_policy = 'INCREMENTAL',
  target_lag = 'DOWNSTREAM',
  refresh_suspended = True)
as
select day, shop_id, count(*) as orders, sum(amount) as revenue
from "lake"."${schema}"."orders"
group by day, shop_id
--@ statement
    select freshness
from "lake".system.mv_freshness
where schema_name = '${schema}' and view_name = 'daily_sales'
--@ statement
refresh materialized view "lake"."${schema}"."daily_sales"
--@ statement
    describe "lake"."${schema}"."daily_sales"
--@ statement
    select connector_name
from system.metadata.catalogs
where catalog_name = 'lake'
--@ statement
    create or replace materialized view "lake"."${schema}"."shop_totals"
grace period interval '1' hour
comment 'Each shop''s sales to date'
WITH (refresh_policy = 'INCREMENTAL',
  target_lag = '5 minutes',
  refresh_suspended = True)
as
select shop_id, sum(orders) as orders, sum(revenue) as revenue
from "lake"."${schema}"."daily_sales"
group by shop_id
--@ statement
    select freshness
from "lake".system.mv_freshness
where schema_name = '${schema}' and view_name = 'shop_totals'
--@ statement
refresh materialized view "lake"."${schema}"."shop_totals"
--@ statement
    describe "lake"."${schema}"."shop_totals"
--@ step fewer rows
--@ statement
    select connector_name
from system.metadata.catalogs
where catalog_name = 'lake'
--@ statement
    create or replace table "lake"."${schema}"."orders__dbt_tmp"
comment 'One row for each order'
as
-- Made-up orders. For more of them, run with --vars '{orders: 1200}'
select
    n as order_id,
    date_add('day', n / 100, date '2026-01-01') as day,
    n % 3 as shop_id,
    cast(n % 50 + 0.99 as decimal(10, 2)) as amount
from unnest(sequence(1, 1000)) as numbers (n)
--@ statement
    describe "lake"."${schema}"."orders__dbt_tmp"
--@ statement
    describe "lake"."${schema}"."orders"
--@ statement
    show create table "lake"."${schema}"."orders"
--@ statement
    show create table "lake"."${schema}"."orders__dbt_tmp"
--@ statement
    select
    exists (select "order_id", "day", "shop_id", "amount" from "lake"."${schema}"."orders" except all select "order_id", "day", "shop_id", "amount" from "lake"."${schema}"."orders__dbt_tmp"),
    exists (select "order_id", "day", "shop_id", "amount" from "lake"."${schema}"."orders__dbt_tmp" except all select "order_id", "day", "shop_id", "amount" from "lake"."${schema}"."orders")
--@ statement
create or replace table "lake"."${schema}"."orders"
comment 'One row for each order'
as
select * from "lake"."${schema}"."orders__dbt_tmp"
--@ statement
    drop table if exists "lake"."${schema}"."orders__dbt_tmp"
--@ statement
    select 1
from system.metadata.table_comments
where catalog_name = 'lake'
    and schema_name = '${schema}'
    and table_name = 'orders'
    and coalesce(comment, '') = 'One row for each order'
--@ statement
    describe "lake"."${schema}"."orders"
--@ statement
    select connector_name
from system.metadata.catalogs
where catalog_name = 'lake'
--@ statement
    create or replace materialized view "lake"."${schema}"."daily_sales"
comment 'Each shop''s sales by day'
WITH (partitioning = ARRAY['month(day)'],
  refresh_policy = 'INCREMENTAL',
  target_lag = 'DOWNSTREAM',
  refresh_suspended = True)
as
select day, shop_id, count(*) as orders, sum(amount) as revenue
from "lake"."${schema}"."orders"
group by day, shop_id
--@ statement
    select freshness
from "lake".system.mv_freshness
where schema_name = '${schema}' and view_name = 'daily_sales'
--@ statement
refresh materialized view "lake"."${schema}"."daily_sales"
--@ statement
    describe "lake"."${schema}"."daily_sales"
--@ statement
    select connector_name
from system.metadata.catalogs
where catalog_name = 'lake'
--@ statement
    create or replace materialized view "lake"."${schema}"."shop_totals"
grace period interval '1' hour
comment 'Each shop''s sales to date'
WITH (refresh_policy = 'INCREMENTAL',
  target_lag = '5 minutes',
  refresh_suspended = True)
as
select shop_id, sum(orders) as orders, sum(revenue) as revenue
from "lake"."${schema}"."daily_sales"
group by shop_id
--@ statement
    select freshness
from "lake".system.mv_freshness
where schema_name = '${schema}' and view_name = 'shop_totals'
--@ statement
refresh materialized view "lake"."${schema}"."shop_totals"
--@ statement
    describe "lake"."${schema}"."shop_totals"
--@ step docs, schedule and layout of the text
--@ statement
    select connector_name
from system.metadata.catalogs
where catalog_name = 'lake'
--@ statement
    create or replace table "lake"."${schema}"."orders__dbt_tmp"
comment 'Orders'
as
-- Made-up orders. For more of them, run with --vars '{orders: 1200}'
select
    n as order_id,
    date_add('day', n / 100, date '2026-01-01') as day,
    n % 3 as shop_id,
    cast(n % 50 + 0.99 as decimal(10, 2)) as amount
from unnest(sequence(1, 1000)) as numbers (n)
--@ statement
    describe "lake"."${schema}"."orders__dbt_tmp"
--@ statement
    describe "lake"."${schema}"."orders"
--@ statement
    show create table "lake"."${schema}"."orders"
--@ statement
    show create table "lake"."${schema}"."orders__dbt_tmp"
--@ statement
    select
    exists (select "order_id", "day", "shop_id", "amount" from "lake"."${schema}"."orders" except all select "order_id", "day", "shop_id", "amount" from "lake"."${schema}"."orders__dbt_tmp"),
    exists (select "order_id", "day", "shop_id", "amount" from "lake"."${schema}"."orders__dbt_tmp" except all select "order_id", "day", "shop_id", "amount" from "lake"."${schema}"."orders")
--@ statement
    drop table if exists "lake"."${schema}"."orders__dbt_tmp"
--@ statement
    select 1
from system.metadata.table_comments
where catalog_name = 'lake'
    and schema_name = '${schema}'
    and table_name = 'orders'
    and coalesce(comment, '') = 'Orders'
--@ statement
    comment on table "lake"."${schema}"."orders" is
'Orders'
--@ statement
    describe "lake"."${schema}"."orders"
--@ statement
    select connector_name
from system.metadata.catalogs
where catalog_name = 'lake'
--@ statement
    create or replace materialized view "lake"."${schema}"."daily_sales"
comment 'It''s -- new; 新'
WITH (partitioning = ARRAY['month(day)'],
  refresh_policy = 'INCREMENTAL',
  target_lag = 'DOWNSTREAM',
  refresh_suspended = True)
as
select day, shop_id, count(*) as orders,
  SUM("Amount") AS revenue -- gross
from "lake"."${schema}"."orders"
group by day, shop_id
--@ statement
    select freshness
from "lake".system.mv_freshness
where schema_name = '${schema}' and view_name = 'daily_sales'
--@ statement
    describe "lake"."${schema}"."daily_sales"
--@ statement
    comment on column "lake"."${schema}"."daily_sales"."revenue" is
U&'C:\005C''; -- net'
--@ statement
    select connector_name
from system.metadata.catalogs
where catalog_name = 'lake'
--@ statement
    create or replace materialized view "lake"."${schema}"."shop_totals"
grace period interval '1' hour
comment 'Each shop''s sales to date'
WITH (refresh_policy = 'INCREMENTAL',
  target_lag = '1 hour',
  refresh_suspended = True)
as
select shop_id, sum(orders) as orders, sum(revenue) as revenue
from "lake"."${schema}"."daily_sales"
group by shop_id
--@ statement
    select freshness
from "lake".system.mv_freshness
where schema_name = '${schema}' and view_name = 'shop_totals'
--@ statement
    describe "lake"."${schema}"."shop_totals"
--@ step query and partitioning
--@ statement
    select connector_name
from system.metadata.catalogs
where catalog_name = 'lake'
--@ statement
    create or replace materialized view "lake"."${schema}"."daily_sales"
comment 'It''s -- new; 新'
WITH (partitioning = ARRAY['shop_id'],
  refresh_policy = 'INCREMENTAL',
  target_lag = 'DOWNSTREAM',
  refresh_suspended = True)
as
select day, shop_id, count(*) as orders,
  SUM("Amount") AS revenue -- gross
from "lake"."${schema}"."orders"
group by day, shop_id
--@ statement
    select freshness
from "lake".system.mv_freshness
where schema_name = '${schema}' and view_name = 'daily_sales'
--@ statement
refresh materialized view "lake"."${schema}"."daily_sales"
--@ statement
    describe "lake"."${schema}"."daily_sales"
--@ statement
    comment on column "lake"."${schema}"."daily_sales"."revenue" is
U&'C:\005C''; -- net'
--@ statement
    select connector_name
from system.metadata.catalogs
where catalog_name = 'lake'
--@ statement
    create or replace materialized view "lake"."${schema}"."shop_totals"
grace period interval '1' hour
comment 'Each shop''s sales to date'
WITH (refresh_policy = 'INCREMENTAL',
  target_lag = '1 hour',
  refresh_suspended = True)
as
select shop_id, sum(orders) as orders, sum(revenue) as revenue
from "lake"."${schema}"."daily_sales"
where shop_id > 0 group by shop_id
--@ statement
    select freshness
from "lake".system.mv_freshness
where schema_name = '${schema}' and view_name = 'shop_totals'
--@ statement
refresh materialized view "lake"."${schema}"."shop_totals"
--@ statement
    describe "lake"."${schema}"."shop_totals"
--@ step full refresh
--@ statement
    select connector_name
from system.metadata.catalogs
where catalog_name = 'lake'
--@ statement
create or replace table "lake"."${schema}"."orders"
comment 'Orders'
as
-- Made-up orders. For more of them, run with --vars '{orders: 1200}'
select
    n as order_id,
    date_add('day', n / 100, date '2026-01-01') as day,
    n % 3 as shop_id,
    cast(n % 50 + 0.99 as decimal(10, 2)) as amount
from unnest(sequence(1, 1000)) as numbers (n)
--@ statement
    select 1
from system.metadata.table_comments
where catalog_name = 'lake'
    and schema_name = '${schema}'
    and table_name = 'orders'
    and coalesce(comment, '') = 'Orders'
--@ statement
    describe "lake"."${schema}"."orders"
--@ statement
    select connector_name
from system.metadata.catalogs
where catalog_name = 'lake'
--@ statement
    create or replace materialized view "lake"."${schema}"."daily_sales"
comment 'It''s -- new; 新'
WITH (partitioning = ARRAY['shop_id'],
  refresh_policy = 'INCREMENTAL',
  target_lag = 'DOWNSTREAM',
  refresh_suspended = True)
as
select day, shop_id, count(*) as orders,
  SUM("Amount") AS revenue -- gross
from "lake"."${schema}"."orders"
group by day, shop_id
--@ statement
    set session "lake".refresh_policy = 'FULL'
--@ statement
refresh materialized view "lake"."${schema}"."daily_sales"
--@ statement
    reset session "lake".refresh_policy
--@ statement
    describe "lake"."${schema}"."daily_sales"
--@ statement
    select connector_name
from system.metadata.catalogs
where catalog_name = 'lake'
--@ statement
    create or replace materialized view "lake"."${schema}"."shop_totals"
grace period interval '1' hour
comment 'Each shop''s sales to date'
WITH (refresh_policy = 'INCREMENTAL',
  target_lag = '1 hour',
  refresh_suspended = True)
as
select shop_id, sum(orders) as orders, sum(revenue) as revenue
from "lake"."${schema}"."daily_sales"
where shop_id > 0 group by shop_id
--@ statement
    set session "lake".refresh_policy = 'FULL'
--@ statement
refresh materialized view "lake"."${schema}"."shop_totals"
--@ statement
    reset session "lake".refresh_policy
--@ statement
    describe "lake"."${schema}"."shop_totals"
--@ step view to table
--@ statement
    create table "lake"."${schema}"."shop_totals__dbt_tmp"
      comment 'Each shop''s sales to date'
    as (
select shop_id, sum(orders) as orders, sum(revenue) as revenue
from "lake"."${schema}"."daily_sales"
where shop_id > 0 group by shop_id
    )
--@ statement
alter materialized view "lake"."${schema}"."shop_totals" rename to "lake"."${schema}"."shop_totals__dbt_backup"
--@ statement
alter table "lake"."${schema}"."shop_totals__dbt_tmp" rename to "lake"."${schema}"."shop_totals"
--@ statement
    drop materialized view if exists "lake"."${schema}"."shop_totals__dbt_backup"
--@ statement
    comment on table "lake"."${schema}"."shop_totals" is 'Each shop''s sales to date'
--@ statement
    select column_name, data_type
    from "lake".INFORMATION_SCHEMA.columns
    where
      table_catalog = 'lake'
      and table_schema = '${schema}'
      and table_name = 'shop_totals'
--@ statement
    comment on column "lake"."${schema}"."shop_totals".shop_id is null
--@ step table to view, with hooks
--@ statement
    select connector_name
from system.metadata.catalogs
where catalog_name = 'lake'
--@ statement
        create table ${schema}.audit (n bigint)
--@ statement
    create or replace materialized view "lake"."${schema}"."shop_totals__dbt_tmp"
grace period interval '1' hour
when stale fail
comment 'Each shop''s sales to date'
as
select shop_id, sum(orders) as orders, sum(revenue) as revenue
from "lake"."${schema}"."daily_sales"
where shop_id > 0 group by shop_id
--@ statement
refresh materialized view "lake"."${schema}"."shop_totals__dbt_tmp"
--@ statement
    drop table if exists "lake"."${schema}"."shop_totals"
--@ statement
alter materialized view "lake"."${schema}"."shop_totals__dbt_tmp" rename to "lake"."${schema}"."shop_totals"
--@ statement
    describe "lake"."${schema}"."shop_totals"
--@ statement
        insert into ${schema}.audit select count(*) from "lake"."${schema}"."shop_totals"
