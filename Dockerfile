# UNTRIED: no Docker engine has built this file. See docs/how-to/install.md.

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path crates/cli --root /usr/local

FROM debian:bookworm-slim
# The certificates are for downloading a base model.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 lichen \
    && install --directory --owner lichen /data
COPY --from=build /usr/local/bin/lichen /usr/local/bin/lichen
USER lichen
WORKDIR /data
ENV HF_HOME=/data/.huggingface
ENTRYPOINT ["lichen"]
CMD ["--help"]
