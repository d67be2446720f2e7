# For Cloud Run and OCI Functions. From the repository's root: docker build --file infra/Dockerfile .
# To take a binary that is already built, add --build-context binary=FOLDER.
ARG BASE=gcr.io/distroless/cc-debian13

FROM docker.io/library/rust:1.95-bookworm AS build
COPY . /src
RUN cargo install --locked --path /src/functions/cli --root /out

FROM scratch AS binary
COPY --from=build /out/bin/unsnag /unsnag

FROM $BASE
# OCI Functions runs a container as fn, and wants the image to define that user.
COPY infra/image/passwd infra/image/group /etc/
COPY --from=binary /unsnag /usr/local/bin/unsnag
USER fn
ENTRYPOINT ["/usr/local/bin/unsnag", "serve"]
