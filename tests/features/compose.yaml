# One small web server. check-features has examples/gateway/make-images put its images into images/.
services:
  web:
    image: gateway-broker:1
    entrypoint: [busybox, httpd, -f, -p, "8000", -h, /etc]
    ports: ["8080:8000"]
    volumes: ["data:/data"]
    healthcheck:
      test: wget -q -O /dev/null http://127.0.0.1:8000/group

volumes:
  data:
