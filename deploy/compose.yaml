# A lobby and two servers that share inventories. docs/networks.md explains it.
x-server: &server
  build: { context: .., dockerfile: deploy/Dockerfile }
  environment:
    HYLITH_NETWORK: redis://:${STORE_PASSWORD:?choose one of letters and digits}@store
  depends_on: [store]
  restart: unless-stopped
  stop_grace_period: 2m
  stdin_open: true
  tty: true
x-assets: &assets ${ASSETS:?the absolute path of Assets.zip}:/game/Assets.zip:ro
x-recording: &recording ${RECORDING:?the absolute path of the folder that hylith record wrote}:/game/recording:ro

services:
  store:
    image: valkey/valkey:9
    command: valkey-server --appendonly yes --appendfsync always --requirepass ${STORE_PASSWORD}
    volumes: [store:/data]
    restart: unless-stopped
  lobby:
    <<: *server
    command: serve --assets /game/Assets.zip --recording /game/recording --name lobby --group lobbies --public-address ${PUBLIC_HOST:?the name that players type}:5520
    ports: [5520:5520/udp]
    volumes: [lobby:/data, *assets, *recording]
  survival-1:
    <<: *server
    command: serve --assets /game/Assets.zip --recording /game/recording --name survival-1 --group survival --referred-only --public-address ${PUBLIC_HOST}:5521
    ports: [5521:5520/udp]
    volumes: [survival-1:/data, *assets, *recording]
  survival-2:
    <<: *server
    command: serve --assets /game/Assets.zip --recording /game/recording --name survival-2 --group survival --referred-only --public-address ${PUBLIC_HOST}:5522
    ports: [5522:5520/udp]
    volumes: [survival-2:/data, *assets, *recording]

volumes:
  store:
  lobby:
  survival-1:
  survival-2:
