# preemptd with Postgres, Prometheus and Grafana, for one machine. See docs/deployment.md.
name: preemptd

x-preemptd: &preemptd
  image: preemptd
  environment:
    PREEMPTD_DATABASE_URL: postgres:///preemptd?host=/var/run/postgresql&user=preemptd
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  # With no network it needs no password: only those who mount its socket can reach it.
  postgres:
    image: postgres:17
    network_mode: none
    environment:
      POSTGRES_USER: preemptd
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes:
      - database:/var/lib/postgresql/data
      - socket:/var/run/postgresql
    shm_size: 256m
    healthcheck:
      # Over TCP, which the short-lived server of the first start does not answer.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, preemptd]
      interval: 2s
      retries: 60
    restart: unless-stopped

  # Makes the first tokens, once, so that the service is never open to all.
  tokens:
    <<: *preemptd
    build: ..
    # New volumes belong to root.
    user: "0"
    network_mode: none
    entrypoint: []
    command:
      - sh
      - -ec
      - |
        test -s /run/admin/admin.token ||
          preemptd token create --role admin --name compose >/run/admin/admin.token
        test -s /run/preemptd/viewer.token ||
          preemptd token create --role viewer --name prometheus >/run/preemptd/viewer.token
    volumes:
      - socket:/var/run/postgresql
      - admin-token:/run/admin
      - viewer-token:/run/preemptd
    depends_on:
      postgres: {condition: service_healthy}

  preemptd:
    <<: *preemptd
    # It is the image that "tokens" builds.
    pull_policy: never
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - socket:/var/run/postgresql
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/readyz"]
      interval: 5s
      start_period: 1m
    stop_grace_period: 30s
    restart: unless-stopped
    depends_on:
      tokens: {condition: service_completed_successfully}

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - viewer-token:/run/preemptd:ro
      - metrics:/prometheus
    restart: unless-stopped
    depends_on: [preemptd]

  # Anyone on this machine may look, and there is no account to log in to.
  grafana:
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/preemptd.json
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
    restart: unless-stopped
    depends_on: [prometheus]

volumes:
  database:
  socket:
  admin-token:
  viewer-token:
  metrics:
