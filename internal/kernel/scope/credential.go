package scope

import "strings"

// projectMark joins a key or a token to the project in which an admin wants to work: KEY~PROJECT.
// As part of the credential, the choice goes wherever a key can: a header, a WebSocket
// handshake, an MCP client's settings. A server that does not know of it refuses the key.
const projectMark = "~"

// SplitCredential returns a credential's key or token, and the percent-encoded project that it names, if any.
func SplitCredential(credential string) (secret, escapedProject string, named bool) {
	return strings.Cut(credential, projectMark)
}
