package ingest

// For the tests that start the whole product, which itself imports this package.

const MaxBatchBytes, MaxBatchRecords = maxBatchBytes, maxBatchRecords

var Files = files

func Must[T any](value T, err error) T { return must(value, err) }
