# The next release has other layers, and many of the same files.
services:
  web:
    extends: { file: compose.yaml, service: web }
    image: gateway-web:1

volumes:
  data:
