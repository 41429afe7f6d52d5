{#
    The connector keeps a view's rows when CREATE OR REPLACE changes nothing that they depend on.
    So each run states the whole definition, and no macro has to work out what changed.
#}
{% macro materialized_view() %}
    {% if not iceberg_mv.is_own_catalog(this.database) %}
        {{ return(dbt.materialization_materialized_view_default()) }}
    {% endif %}
    {% if config.get('on_configuration_change', 'apply') != 'apply' %}
        {{ exceptions.raise_compiler_error("iceberg_mv applies every change to a view, so on_configuration_change must be 'apply'") }}
    {% endif %}

    {% set existing = load_cached_relation(this) %}
    {% set view = this.incorporate(type='materialized_view') %}
    {% set is_deployed = existing is not none and existing.is_materialized_view %}

    {% do iceberg_mv.run_all_hooks(pre_hooks) %}

    {% if existing is none or is_deployed %}
        {% do iceberg_mv.define_view(view) %}
        {% if is_deployed and should_full_refresh() %}
            {% do iceberg_mv.recompute_view(view) %}
        {% elif is_deployed and iceberg_mv.is_fresh(view) %}
            {% do iceberg_mv.report_unchanged() %}
        {% else %}
            {% do iceberg_mv.refresh_view(view) %}
        {% endif %}
    {% else %}
        {# Readers keep the table or logical view until its successor is filled #}
        {% set successor = make_intermediate_relation(view) %}
        {% do drop_relation_if_exists(load_cached_relation(successor)) %}
        {% do iceberg_mv.define_view(successor) %}
        {% do iceberg_mv.refresh_view(successor) %}
        {% do adapter.drop_relation(existing) %}
        {% do adapter.rename_relation(successor, view) %}
    {% endif %}

    {% do iceberg_mv.persist_column_docs(view) %}
    {% do apply_grants(view, config.get('grants'), should_revoke=is_deployed) %}
    {% do iceberg_mv.run_all_hooks(post_hooks) %}
    {{ return({'relations': [view]}) }}
{% endmacro %}


{% macro define_view(view) %}
    {% if config.get('contract').enforced %}
        {% do get_assert_columns_equivalent(sql) %}
    {% endif %}
    {% set clauses = [
        'grace period ' ~ config.get('grace_period') if config.get('grace_period'),
        'when stale ' ~ config.get('when_stale') if config.get('when_stale'),
        iceberg_mv.comment_and_properties(),
    ] %}
    {% set definition -%}
create or replace materialized view {{ view }}
{{ clauses | select | join('\n') }}
as
{{ sql }}
    {%- endset %}
    {% do write(definition) %}
    {% do run_query(definition) %}
{% endmacro %}


{% macro refresh_view(view) %}
    {% set response, _ = adapter.execute('refresh materialized view ' ~ view) %}
    {% do store_result('main', response=response) %}
{% endmacro %}


{# The procedure could do this too, but it needs a service account on a cluster with authentication #}
{% macro recompute_view(view) %}
    {% set policy = adapter.quote(view.database | lower) ~ '.refresh_policy' %}
    {% do run_query('set session ' ~ policy ~ " = 'FULL'") %}
    {% do iceberg_mv.refresh_view(view) %}
    {% do run_query('reset session ' ~ policy) %}
{% endmacro %}


{% macro is_fresh(view) %}
    {% set query -%}
select freshness
from {{ adapter.quote(view.database) }}.system.mv_freshness
where schema_name = {{ iceberg_mv.literal(view.schema | lower) }} and view_name = {{ iceberg_mv.literal(view.identifier | lower) }}
    {%- endset %}
    {{ return('FRESH' in run_query(query).columns[0].values()) }}
{% endmacro %}
