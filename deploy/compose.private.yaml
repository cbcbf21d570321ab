# A relay on a private network, such as a VPN, without TLS. ADDRESS is this machine's IPv4 address there,
# and the only one that the port is published on. Hosts enroll with --private-network.
#
#   printf 'COMPOSE_FILE=compose.private.yaml\nADDRESS=100.64.0.1\n' > .env
#   docker compose up -d --wait
#   docker compose exec relay longwire-relay invite
name: longwire

services:
  relay:
    extends: {file: common.yaml, service: relay}
    environment:
      LONGWIRE_RELAY_PUBLIC_URL: ws://${ADDRESS:?put this machine's private ADDRESS in deploy/.env}:${PORT:-8470}
      LONGWIRE_RELAY_TRUSTED_PROXIES: none
    ports: ["${ADDRESS:?put this machine's private ADDRESS in deploy/.env}:${PORT:-8470}:8470"]
    depends_on:
      redis: {condition: service_healthy}

  redis:
    extends: {file: common.yaml, service: redis}

networks:
  storage:
    internal: true

volumes:
  relay:
  redis:
