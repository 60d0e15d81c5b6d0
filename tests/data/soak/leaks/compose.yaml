# The image is the one that examples/gateway/make-images makes.
x-service: &service
  image: gateway-bridge:1
  volumes: ["./services.py:/services.py:ro"]

services:
  leaker:
    <<: *service
    command: python3 /services.py leak
  recorder:
    <<: *service
    command: python3 /services.py append
    volumes: ["./services.py:/services.py:ro", "readings:/data"]
  cache:
    <<: *service
    command: python3 /services.py cache
    healthcheck: {test: "true", interval: 1h}
  talker:
    <<: *service
    command: python3 /services.py log
  rotated:
    <<: *service
    command: python3 /services.py log
    logging:
      options: {max-size: 1m, max-file: "2"}

volumes:
  readings:
