{% macro is_own_catalog(catalog) %}
    {% set query -%}
select connector_name
from system.metadata.catalogs
where catalog_name = {{ iceberg_mv.literal(catalog | lower) }}
    {%- endset %}
    {{ return('iceberg_mv' in run_query(query).columns[0].values()) }}
{% endmacro %}


{# Call it once for a model: the adapter's macro adds to the model's properties, and then finds them in conflict #}
{% macro comment_and_properties() %}
    {% set comment = 'comment ' ~ iceberg_mv.literal(model.description) if config.persist_relation_docs() and model.description %}
    {% set with_clause = properties() | trim %}
    {{ return([comment, with_clause if '=' in with_clause] | select | join('\n')) }}
{% endmacro %}


{% macro describe(relation) %}
    {% set columns = [] %}
    {% for name, type, _, comment in run_query('describe ' ~ relation).rows %}
        {% do columns.append({'name': name, 'type': type, 'comment': comment or ''}) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{# The adapter has no transactions, and dbt would send COMMIT before a hook that is meant to run outside one #}
{% macro run_all_hooks(hooks) %}
    {% for hook in hooks %}
        {% do run_hooks([{'sql': hook.sql, 'transaction': true}]) %}
    {% endfor %}
{% endmacro %}


{% macro report_unchanged() %}
    {% do store_raw_result('main', message='ROWS UNCHANGED', code='NO_OP', rows_affected=0) %}
{% endmacro %}


{# Backslashes are written as escapes, because the adapter splits statements by rules in which they escape a quote #}
{% macro literal(text) %}
    {% set quoted = "'" ~ text.replace("'", "''") ~ "'" %}
    {{ return('U&' ~ quoted.replace('\\', '\\005C') if '\\' in text else quoted) }}
{% endmacro %}


{% macro identifier(name) %}
    {{ return('"' ~ name.replace('"', '""') ~ '"') }}
{% endmacro %}
