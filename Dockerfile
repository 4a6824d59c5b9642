# DuckDB is linked in through cgo, so the program needs glibc and libstdc++.
FROM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -ldflags='-s -w' -o /holdout ./cmd/holdout

FROM debian:trixie-slim
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates curl libstdc++6 \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 holdout \
 && install --directory --owner holdout /data
COPY --from=build /holdout /usr/local/bin/holdout
USER holdout
WORKDIR /data
CMD ["holdout", "--help"]
