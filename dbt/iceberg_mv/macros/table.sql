{#
    The adapter swaps a new table in on each run, and a view over a new table must be recomputed.
    This keeps the table, and writes as little to it as one statement can.
#}
{% macro table() %}
    {% set existing = load_cached_relation(this) %}
    {# Trino replaces only a table with a table #}
    {% if existing is not none and existing.is_materialized_view and config.get('on_table_exists') == 'replace' %}
        {% do adapter.drop_relation(existing) %}
    {% endif %}
    {# No one statement replaces both the rows and the constraints of a contract, and readers must not find the table empty #}
    {% if existing is none or not existing.is_table or config.get('on_table_exists') or config.get('contract').enforced
            or not iceberg_mv.feeds_a_view() or not iceberg_mv.is_own_catalog(this.database) %}
        {{ return(dbt.materialization_table_trino()) }}
    {% endif %}

    {% do iceberg_mv.run_all_hooks(pre_hooks) %}

    {% set clauses = iceberg_mv.comment_and_properties() %}
    {# A second table cannot share a location #}
    {% if should_full_refresh() or modules.re.search('(?i)location"?\\s*=', clauses) %}
        {% do iceberg_mv.replace_table(existing, clauses, sql) %}
    {% else %}
        {% set staged = make_intermediate_relation(existing) %}
        {% do drop_relation_if_exists(load_cached_relation(staged)) %}
        {% do run_query(iceberg_mv.table_definition(staged, clauses, sql)) %}
        {% do iceberg_mv.update_table(existing, clauses, staged) %}
        {% do adapter.drop_relation(staged) %}
    {% endif %}

    {% do iceberg_mv.persist_table_docs(existing) %}
    {% do iceberg_mv.persist_column_docs(existing) %}
    {% do apply_grants(existing, config.get('grants'), should_revoke=true) %}
    {% do iceberg_mv.run_all_hooks(post_hooks) %}
    {{ return({'relations': [existing]}) }}
{% endmacro %}


{# Whether a materialized view reads this model, directly or through models that store nothing #}
{% macro feeds_a_view(node_id=model.unique_id) %}
    {% for node in graph.nodes.values() if node_id in node.depends_on.get('nodes', []) %}
        {% set kind = node.config.materialized %}
        {% if kind == 'materialized_view' or (kind in ['view', 'ephemeral'] and iceberg_mv.feeds_a_view(node.unique_id)) %}
            {{ return(true) }}
        {% endif %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}


{% macro update_table(table, clauses, staged) %}
    {% set columns = iceberg_mv.describe(staged) %}
    {% set keys = iceberg_mv.comparison_keys(columns) %}
    {% if keys is none or iceberg_mv.layout_of(table, iceberg_mv.describe(table)) != iceberg_mv.layout_of(staged, columns) %}
        {{ return(iceberg_mv.replace_table(table, clauses, 'select * from ' ~ staged)) }}
    {% endif %}

    {% set old_rows = 'select ' ~ keys | join(', ') ~ ' from ' ~ table %}
    {% set new_rows = 'select ' ~ keys | join(', ') ~ ' from ' ~ staged %}
    {% set comparison -%}
select
    exists ({{ old_rows }} except all {{ new_rows }}),
    exists ({{ new_rows }} except all {{ old_rows }})
    {%- endset %}
    {% set has_lost_rows, has_new_rows = run_query(comparison).rows[0] %}

    {% if has_lost_rows %}
        {% do iceberg_mv.replace_table(table, clauses, 'select * from ' ~ staged) %}
    {% elif has_new_rows %}
        {% call statement('main') -%}
insert into {{ table }}
select {{ keys[:columns | length] | join(', ') }}
from ({{ new_rows }} except all {{ old_rows }})
        {%- endcall %}
    {% else %}
        {% do iceberg_mv.report_unchanged() %}
    {% endif %}
{% endmacro %}


{% macro replace_table(table, clauses, query) %}
    {% call statement('main') %}{{ iceberg_mv.table_definition(table, clauses, query) }}{% endcall %}
{% endmacro %}


{% macro table_definition(table, clauses, query) -%}
create or replace table {{ table }}
{{ clauses }}
as
{{ query }}
{% endmacro %}


{# The columns, and then the text of each floating-point one, since 0.0 equals -0.0. None if equal rows could still differ #}
{% macro comparison_keys(columns) %}
    {% set names, texts = [], [] %}
    {% for column in columns %}
        {% set name = iceberg_mv.identifier(column.name) %}
        {% do names.append(name) %}
        {% if column.type in ['double', 'real'] %}
            {% do texts.append('cast(' ~ name ~ ' as varchar)') %}
        {% elif modules.re.search('\\b(double|real|map|variant|geometry)\\b', column.type | lower) %}
            {{ return(none) }}
        {% endif %}
    {% endfor %}
    {{ return(names + texts) }}
{% endmacro %}


{% macro layout_of(table, columns) %}
    {% set definition = run_query('show create table ' ~ table).rows[0][0] %}
    {{ return({
        'names': columns | map(attribute='name') | list,
        'types': columns | map(attribute='type') | list,
        'properties': modules.re.sub('(?m)^ +location = .*$', '', definition.rsplit('\nWITH (', 1)[-1]),
    }) }}
{% endmacro %}
