# The program carries the public certificate authorities; the database's come beside it.
FROM scratch
WORKDIR /app
COPY changefeed database-ca.pem ./
USER 65534:65534
ENTRYPOINT ["/app/changefeed"]
