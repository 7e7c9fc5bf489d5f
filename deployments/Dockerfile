# UNTESTED: this image has never been built.
# One image serves every role, so that the flow and the Dask workers run the same code and libraries.
#   docker build -f deployments/Dockerfile -t dedup .
FROM python:3.14-slim

WORKDIR /opt/dedup
COPY pyproject.toml requirements.txt README.md prefect.yaml ./
COPY dedup_core dedup_core
COPY dedup_app dedup_app
COPY flows flows
COPY tasks tasks
COPY deployments deployments
# requirements.txt pins the versions. As constraints, it leaves the development tools out.
RUN pip install --no-cache-dir --constraint requirements.txt ".[postgres]" \
    && rm -r dedup_core dedup_app flows tasks \
    && useradd --create-home dedup

USER dedup
WORKDIR /home/dedup
ENV DO_NOT_TRACK=1 \
    NUMBA_CACHE_DIR=/home/dedup/.cache/numba \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    PREFECT_SERVER_UI_STATIC_DIRECTORY=/home/dedup/.cache/prefect-ui

CMD ["dedup", "--help"]
