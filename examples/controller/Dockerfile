# Build from the repository's root, since this module uses the library beside it:
#   docker build -f examples/controller/Dockerfile -t scaleset-controller:dev .
FROM golang:1.26 AS build
COPY . /src
WORKDIR /src/examples/controller
RUN CGO_ENABLED=0 go build -buildvcs=false -trimpath -o /manager .

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /manager /manager
USER 65532:65532
ENTRYPOINT ["/manager"]
