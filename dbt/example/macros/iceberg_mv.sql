{# dbt lets only the project itself replace a built-in materialization #}

{% materialization materialized_view, adapter='trino' %}
    {{ return(iceberg_mv.materialized_view()) }}
{% endmaterialization %}

{% materialization table, adapter='trino' %}
    {{ return(iceberg_mv.table()) }}
{% endmaterialization %}

{% materialization incremental, adapter='trino' %}
    {{ return(iceberg_mv.incremental()) }}
{% endmaterialization %}
