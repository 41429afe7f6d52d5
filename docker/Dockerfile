# Run bin/package first. The build context is the checkout: docker build --file docker/Dockerfile .
FROM scratch AS archive
ADD distribution/target/iceberg-mv.tar /

FROM trinodb/trino:483
USER root
RUN --mount=from=archive,source=/iceberg-mv,target=/tmp/iceberg-mv /tmp/iceberg-mv/install /usr/lib/trino
USER trino
