FROM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
COPY pkg pkg
RUN CGO_ENABLED=0 go build -trimpath -o /out/ ./cmd/...

# Alpine brings CA certificates for TLS, and wget for health checks.
FROM alpine:3.22
COPY --from=build /out/ /usr/local/bin/
USER 65532:65532
ENV SATCHEL_HTTP=:8080
EXPOSE 8080
# The image also holds processor, projector and gateway.
CMD ["satchel", "--help"]
