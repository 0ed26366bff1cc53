FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/mcpfront ./cmd/mcpfront

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/mcpfront /usr/local/bin/mcpfront
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
EXPOSE 9000
ENTRYPOINT ["/usr/local/bin/mcpfront"]
CMD ["serve"]
