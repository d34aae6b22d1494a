# The `plimsoll` command, with no app. docs/production.md shows how to give it one.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package plimsoll

FROM debian:bookworm-slim
# Debian keeps only the newest version of a package, so a pin would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 plimsoll \
    && useradd --uid 10001 --gid 10001 --home-dir /var/lib/plimsoll --no-create-home plimsoll \
    && install -d -o plimsoll -g plimsoll /var/lib/plimsoll
COPY --from=build /source/target/release/plimsoll /usr/local/bin/plimsoll
COPY LICENSE /usr/share/doc/plimsoll/LICENSE

# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
# The state is kept below the working directory.
WORKDIR /var/lib/plimsoll
VOLUME /var/lib/plimsoll
ENTRYPOINT ["plimsoll"]
CMD ["--help"]
