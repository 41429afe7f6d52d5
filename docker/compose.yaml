# Trino with iceberg_mv, on moto's Glue and S3. moto keeps everything in memory, so the data ends with its container.
name: iceberg-mv

services:
  moto:
    image: motoserver/moto:5.2.1
    healthcheck:
      # Creating the bucket is also the proof that moto is up
      test:
        - CMD
        - python3
        - -c
        - import boto3; boto3.client('s3', 'us-east-1', endpoint_url='http://127.0.0.1:5000', aws_access_key_id='testing', aws_secret_access_key='testing').create_bucket(Bucket='lake')
      interval: 5s
      retries: 20

  trino:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    depends_on:
      moto:
        condition: service_healthy
    environment:
      AWS_EC2_METADATA_DISABLED: "true"
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - ./catalog/lake.properties:/etc/trino/catalog/lake.properties:ro
      - ../etc/catalog/tpch.properties:/etc/trino/catalog/tpch.properties:ro
