# Untried: no container engine was at hand.

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN install -D "$(packaging/build-static)" /image/usr/local/bin/forgeline \
    && install -d -o 65532 -g 65532 -m 700 /image/var/lib/forgeline

# It has the CA certificates, and no libc or shell.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /image/ /
USER 65532:65532
# A published port does not reach the container's loopback address.
ENV LISTEN_ADDR=:8443
EXPOSE 8443
ENTRYPOINT ["/usr/local/bin/forgeline"]
