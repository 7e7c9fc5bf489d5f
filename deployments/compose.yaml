# UNTESTED: this file has never been run. `make stack` starts the same roles as plain processes, and is tested.
#   DEDUP_INPUT=s3://crm/exports DEDUP_STORE=s3://crm/entities docker compose -f deployments/compose.yaml up --build
# Neither Prefect nor Dask asks for a login here, so only the UI is published, and only on loopback.
name: dedup

x-role: &role
  build:
    context: ..
    dockerfile: deployments/Dockerfile
  init: true
  restart: unless-stopped

x-credentials: &credentials # Passed on from the shell that starts the services.
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  AWS_SESSION_TOKEN:
  AWS_DEFAULT_REGION:
  AWS_ENDPOINT_URL:
  AWS_ENDPOINT_URL_S3:

services:
  server:
    <<: *role
    command: prefect server start --host 0.0.0.0
    environment:
      PREFECT_SERVER_UI_API_URL: /api
    ports: ["127.0.0.1:4200:4200"]
    volumes: ["prefect:/home/dedup"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:4200/api/health')"]
      interval: 5s
      retries: 60

  register:
    <<: *role
    command: python -m deployments.register
    working_dir: /opt/dedup
    restart: "no"
    environment:
      PREFECT_API_URL: http://server:4200/api
      DEDUP_INPUT: ${DEDUP_INPUT:?name the input, such as s3://crm/exports}
      DEDUP_STORE: ${DEDUP_STORE:?name the store, such as s3://crm/entities}
      DEDUP_CONFIG:
      DEDUP_SCHEDULER: tcp://dask-scheduler:8786
    depends_on:
      server: { condition: service_healthy }

  worker:
    <<: *role
    command: prefect worker start --pool dedup --type process
    environment:
      <<: *credentials
      PREFECT_API_URL: http://server:4200/api
      DEDUP_DATABASE_PASSWORD:
    depends_on:
      register: { condition: service_completed_successfully }

  dask-scheduler:
    <<: *role
    command: dask scheduler --no-dashboard

  dask-worker:
    <<: *role
    command: dask worker tcp://dask-scheduler:8786 --nthreads 1 --no-dashboard
    environment: *credentials
    deploy:
      replicas: 2
    depends_on: [dask-scheduler]

volumes:
  prefect:
