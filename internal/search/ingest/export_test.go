package ingest

// The tests that start a server are in package ingest_test, because the server imports this package. They use these.

const MaxBatchBytes, MaxBatchRecords = maxBatchBytes, maxBatchRecords

var Files = files

func Must[T any](value T, err error) T { return must(value, err) }
