# A broker and a web server that nobody calls, with no health checks.
services:
  broker:
    image: gateway-broker:1
  web:
    image: gateway-web:1
    tmpfs: [/tmp, /data]
