# For Cloud Run and OCI Functions. From the repository's root: docker build --file infra/Dockerfile .
FROM rust:1.95-bookworm AS build
COPY . /src
RUN cargo install --locked --path /src/functions/cli --root /out

FROM debian:bookworm-slim
# OCI Functions runs a container as this user.
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 1000 fn && useradd --uid 1000 --gid fn fn
COPY --from=build /out/bin/unsnag /usr/local/bin/unsnag
USER fn
ENTRYPOINT ["unsnag", "serve"]
