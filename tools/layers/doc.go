// Package layers holds the module's import rules, as tests. It reads the source files
// and compiles nothing, so it is quick and covers every platform's files.
package layers
