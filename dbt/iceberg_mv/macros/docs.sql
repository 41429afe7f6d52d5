{# Each comment is a commit, so only those that differ are set #}
{% macro persist_column_docs(relation) %}
    {% if config.persist_column_docs() %}
        {% set descriptions = {} %}
        {% for column in model.columns.values() %}
            {% do descriptions.update({column.name | lower: column.description}) %}
        {% endfor %}
        {% for column in iceberg_mv.describe(relation) if column.comment != descriptions.get(column.name, '') %}
            {% do iceberg_mv.set_comment('column ' ~ relation ~ '.' ~ iceberg_mv.identifier(column.name), descriptions.get(column.name)) %}
        {% endfor %}
    {% endif %}
{% endmacro %}


{% macro persist_table_docs(table) %}
    {% if config.persist_relation_docs() %}
        {% set query -%}
select 1
from system.metadata.table_comments
where catalog_name = {{ iceberg_mv.literal(table.database | lower) }}
    and schema_name = {{ iceberg_mv.literal(table.schema | lower) }}
    and table_name = {{ iceberg_mv.literal(table.identifier | lower) }}
    and coalesce(comment, '') = {{ iceberg_mv.literal(model.description) }}
        {%- endset %}
        {% if not run_query(query).rows %}
            {% do iceberg_mv.set_comment('table ' ~ table, model.description) %}
        {% endif %}
    {% endif %}
{% endmacro %}


{# The adapter skips a statement if each of its lines has "--", so the text starts on a new one #}
{% macro set_comment(subject, text) %}
    {% do run_query('comment on ' ~ subject ~ ' is\n' ~ (iceberg_mv.literal(text) if text else 'null')) %}
{% endmacro %}
