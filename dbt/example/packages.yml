packages:
  - local: ../iceberg_mv
