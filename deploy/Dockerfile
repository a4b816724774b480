# From the repository's root: docker build -f deploy/Dockerfile -t hylith .
FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --profile dist --locked -p hylith

FROM debian:bookworm-slim
COPY --from=build /src/target/dist/hylith /usr/local/bin/hylith
RUN install -d -o 1000 -g 1000 /data
USER 1000:1000
# The server's folder. It also keeps the sign-in from one container to the next.
VOLUME /data
WORKDIR /data
EXPOSE 5520/udp
ENTRYPOINT ["hylith"]
CMD ["serve"]
