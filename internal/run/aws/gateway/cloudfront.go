package gateway

import (
	"crypto/subtle"
	"net"
	"net/http"
	"strings"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/server/router"
)

// The headers that CloudFront adds, in place of any that the visitor sent.
const (
	OriginSecretHeader  = "X-Fleetline-Origin"
	ViewerAddressHeader = "CloudFront-Viewer-Address"
)

// BehindCloudFront refuses requests that went around the distribution and its
// firewall. The others reach next with the visitor's address, not the edge's.
func BehindCloudFront(secret string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get(OriginSecretHeader)), []byte(secret)) != 1 {
			router.Refuse(w, fault.New(fault.Forbidden, "not_the_public_address", "use the public page's own address"))
			return
		}
		r.Header.Del(OriginSecretHeader)
		// The port follows the last colon, and an IPv6 address may come without brackets.
		viewer := r.Header.Get(ViewerAddressHeader)
		if colon := strings.LastIndex(viewer, ":"); colon > 0 {
			r.RemoteAddr = net.JoinHostPort(strings.Trim(viewer[:colon], "[]"), viewer[colon+1:])
		}
		next.ServeHTTP(w, r)
	})
}
