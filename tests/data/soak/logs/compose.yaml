# The image is one that examples/gateway/make-images makes. It logs 6,000 bytes a minute.
services:
  talker:
    image: gateway-web:1
    command:
      - sh
      - -c
      - |
        trap exit TERM
        while :; do
          line=0
          while [ $$((line += 1)) -le 60 ]; do printf '%099d\n' $$line; done
          busybox sleep 60 & wait
        done
