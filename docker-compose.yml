# The crowd server on PostgreSQL. docs/operation.md has the steps.
services:
  server:
    build: .
    init: true
    restart: unless-stopped
    depends_on:
      database:
        condition: service_healthy
    environment:
      KONKYO_DATABASE_URL: postgresql://konkyo@database/konkyo
      PGPASSWORD: ${POSTGRES_PASSWORD:-}
      KONKYO_PUBLIC_URL: ${KONKYO_PUBLIC_URL:-}
      # The port is open to this host alone, whose reverse proxy arrives by Docker's bridge.
      KONKYO_TRUSTED_PROXIES: ${KONKYO_TRUSTED_PROXIES:-172.16.0.0/12,192.168.0.0/16}
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - project:/data

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: konkyo
      # There is no default: with an empty password, PostgreSQL refuses to start.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, konkyo]
      interval: 5s
      retries: 12
    volumes:
      - database:/var/lib/postgresql/data

  # Juman++ and KNP from their makers' image, for `konkyo filter --analyzer knp` on this host.
  # docs/analyzers.md gives the two settings that point konkyo at it.
  knp:
    profiles: [knp]
    image: kunlp/jumanpp-knp
    platform: linux/amd64
    entrypoint: [sleep, infinity]
    init: true
    network_mode: none

volumes:
  project:
  database:
