package assets

import (
	"context"
	"crypto/x509"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/download"
)

const (
	maxAuthoritiesBytes = 1 << 20
	downloadTimeout     = time.Minute
)

// AuroraAuthorities is where AWS publishes the certificates that sign a region's databases.
func AuroraAuthorities(region string) string {
	return fmt.Sprintf("https://truststore.pki.rds.amazonaws.com/%s/%[1]s-bundle.pem", region)
}

// ReadAuthorities returns the PEM certificates at a URL or in a file.
func ReadAuthorities(ctx context.Context, source string) (pem []byte, err error) {
	if strings.HasPrefix(source, "https://") {
		pem, err = download.Bytes(ctx, source, maxAuthoritiesBytes, downloadTimeout)
	} else {
		pem, err = os.ReadFile(source)
	}
	if err != nil {
		return nil, fmt.Errorf("read the database's certificate authorities: %w; database-ca can name a file that holds them", err)
	}
	if !x509.NewCertPool().AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", source)
	}
	return pem, nil
}
