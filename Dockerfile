# docker build -t preemptd .
# docker build -t preemptd-kube --target kube .
ARG GO_IMAGE=golang:1.26-alpine
# It needs certificate authorities, and a shell and wget for deploy/compose.yaml.
ARG BASE_IMAGE=alpine:3.22

FROM --platform=$BUILDPLATFORM ${GO_IMAGE} AS source
ENV CGO_ENABLED=0
WORKDIR /src
COPY go.mod go.sum ./

FROM source AS build-kube
COPY kube/go.mod kube/go.sum kube/
RUN go mod download -C kube
COPY . .
ARG TARGETARCH VERSION
RUN GOARCH=$TARGETARCH go build -C kube -trimpath -ldflags="-s -X github.com/preemptd/preemptd/internal/api/version.release=$VERSION" -o /out/ ./cmd/preemptd-kube

FROM source AS build
RUN go mod download
COPY . .
ARG TARGETARCH VERSION
RUN GOARCH=$TARGETARCH go build -trimpath -ldflags="-s -X github.com/preemptd/preemptd/internal/api/version.release=$VERSION" -o /out/ ./cmd/preemptd

FROM ${BASE_IMAGE} AS kube
COPY --from=build-kube /out/preemptd-kube /usr/local/bin/
USER 65532:65532
ENTRYPOINT ["preemptd-kube"]

FROM ${BASE_IMAGE}
COPY --from=build /out/preemptd /usr/local/bin/
USER 65532:65532
# The service refuses this address until a token has been made.
ENV PREEMPTD_LISTEN=:8080
EXPOSE 8080
ENTRYPOINT ["preemptd"]
CMD ["serve"]
