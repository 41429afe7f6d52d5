name: iceberg_mv
version: 1.0.0
config-version: 2
require-dbt-version: ">=1.8.0"
macro-paths: [macros]
