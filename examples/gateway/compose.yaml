# A broker, a bridge that keeps the latest reading in a volume, and a web server that serves it.
# Make the images with ./make-images first.
services:
  broker:
    image: gateway-broker:1
    command: -c /mosquitto/mosquitto.conf
    volumes:
      - ./mosquitto.conf:/mosquitto/mosquitto.conf:ro
    ports:
      - 1883:1883
    healthcheck:
      test: [CMD, mosquitto_pub, -t, health, -n]
      interval: 5s
    restart: unless-stopped

  bridge:
    image: gateway-bridge:1
    command: python3 bridge.py
    working_dir: /srv/bridge
    environment:
      BROKER: ${BROKER:-broker}
    volumes:
      - ./bridge:/srv/bridge:ro
      - readings:/data
    depends_on:
      broker:
        condition: service_healthy
    mem_limit: 64m
    restart: unless-stopped

  web:
    image: gateway-web:1
    user: www-data
    volumes:
      - readings:/data:ro
    tmpfs: /tmp
    ports:
      - 8080:8000
    depends_on:
      - bridge
    healthcheck:
      test: wget -q -O /dev/null http://127.0.0.1:8000/latest
      interval: 5s
    restart: unless-stopped

volumes:
  readings:
