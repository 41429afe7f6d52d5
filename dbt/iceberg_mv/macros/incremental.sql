{# The adapter would take a materialized view of the model's name for a table, and try to insert into it #}
{% macro incremental() %}
    {% set existing = load_cached_relation(this) %}
    {% if existing is not none and existing.is_materialized_view %}
        {% do adapter.drop_relation(existing) %}
    {% endif %}
    {{ return(dbt.materialization_incremental_trino()) }}
{% endmacro %}
