# Readings arrive by MQTT. The collector stores each in PostgreSQL, counts it in Redis, shows it on
# a serial display, and writes it to a folder that nginx serves. Make the images with ./make-images.
x-usual: &usual
  restart: unless-stopped
  security_opt: [no-new-privileges:true]

services:
  broker:
    <<: *usual
    image: telemetry-broker:1
    ports: ["1883:1883"]
    volumes:
      - /etc/localtime:/etc/localtime:ro
      - /opt/telemetry/mosquitto:/mosquitto/data
      - ./config/mosquitto.conf:/mosquitto/mosquitto.conf:ro
    healthcheck:
      test: [CMD, mosquitto_pub, -t, health, -n]
      interval: 10s

  cache:
    <<: *usual
    image: telemetry-cache:1
    user: redis
    read_only: true
    volumes: ["~/telemetry/redis:/data"]
    sysctls: {net.core.somaxconn: 1024}
    ulimits: {nofile: 12000}
    networks:
      default: {ipv4_address: 172.28.5.20}
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 10s

  database:
    <<: *usual
    image: telemetry-database:1
    environment: {POSTGRES_PASSWORD_FILE: /run/secrets/password}
    secrets: [password]
    volumes:
      - /etc/localtime:/etc/localtime:ro
      - /opt/telemetry/postgres:/var/lib/postgresql/data
    shm_size: 128m
    stop_grace_period: 30s
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U postgres
      interval: 10s
      start_period: 2m

  schema:
    image: telemetry-database:1
    entrypoint: [psql, -h, database, -U, postgres, -c]
    command: ["CREATE TABLE IF NOT EXISTS readings (at timestamptz DEFAULT now(), value text)"]
    environment: {PGPASSWORD: "${DATABASE_PASSWORD}"}
    depends_on:
      database: {condition: service_healthy}

  collector:
    <<: *usual
    image: telemetry-collector:1
    command: python3 /app/collector.py
    user: "1000:1000"
    group_add: [dialout]
    environment: {REDIS_ADDRESS: 172.28.5.20}
    secrets: [password]
    devices: ["/dev/ttyUSB0:/dev/ttyUSB0"]
    volumes:
      - ./collector:/app:ro
      - /opt/telemetry/www/readings:/data
      - /tmp/telemetry:/status
    healthcheck:
      test: test -e /status/subscribed
      interval: 10s
      start_period: 1m
    depends_on:
      broker: {condition: service_healthy}
      cache: {condition: service_healthy}
      schema: {condition: service_completed_successfully}

  web:
    <<: *usual
    image: telemetry-web:1
    ports: ["8080:80"]
    read_only: true
    tmpfs: [/tmp]
    volumes:
      - /etc/localtime:/etc/localtime:ro
      - /opt/telemetry/www:/srv/www:ro
      - ./config/nginx.conf:/etc/nginx/nginx.conf:ro
    healthcheck:
      test: wget -q -O /dev/null http://127.0.0.1/health
      interval: 10s

networks:
  default:
    ipam:
      config: [{subnet: 172.28.5.0/24}]

secrets:
  password: {environment: DATABASE_PASSWORD}
