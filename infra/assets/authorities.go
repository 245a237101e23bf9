package assets

import (
	"context"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"
)

const (
	maxAuthoritiesBytes = 1 << 20
	downloadPatience    = time.Minute
)

// AuroraAuthorities is where AWS publishes the certificates that sign a region's databases.
func AuroraAuthorities(region string) string {
	return fmt.Sprintf("https://truststore.pki.rds.amazonaws.com/%s/%[1]s-bundle.pem", region)
}

// ReadAuthorities returns the PEM certificates at a URL or in a file.
func ReadAuthorities(ctx context.Context, source string) (pem []byte, err error) {
	if strings.HasPrefix(source, "https://") {
		pem, err = download(ctx, source)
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

func download(ctx context.Context, url string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadPatience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", url, response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxAuthoritiesBytes))
}
