FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags='-s -w' -o /out/lakegate ./cmd/lakegate \
    && mkdir /out/data

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/lakegate /usr/bin/lakegate
COPY --from=build --chown=65532:65532 /out/data /var/lib/lakegate
# By number, so that Kubernetes can tell that it is not root.
USER 65532:65532
WORKDIR /var/lib/lakegate
EXPOSE 8181
ENTRYPOINT ["/usr/bin/lakegate"]
CMD ["serve", "--config", "/etc/lakegate/lakegate.yaml", "--listen", ":8181"]
