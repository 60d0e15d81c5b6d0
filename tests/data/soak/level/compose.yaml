# The image is the one that examples/gateway/make-images makes. Neither service leaks.
x-service: &service
  image: gateway-bridge:1

services:
  worker:
    <<: *service
    command: python3 /services.py work
    volumes: ["./services.py:/services.py:ro"]
  rotator:
    <<: *service
    command: python3 /services.py rotate
    volumes: ["./services.py:/services.py:ro", "logs:/data"]

volumes:
  logs:
