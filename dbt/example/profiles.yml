sandbox:
  target: dev
  outputs:
    dev:
      type: trino
      method: none
      host: 127.0.0.1
      port: "{{ env_var('TRINO_PORT', '8080') | int }}"
      user: admin
      database: lake
      schema: "{{ env_var('TRINO_SCHEMA', 'dbt_shop') }}"
      timezone: UTC
