package stacktest

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/fleetline/fleetline/infra/internal/assets"
	"github.com/fleetline/fleetline/internal/run/local/postgres"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
	"github.com/fleetline/fleetline/model"
)

const (
	moduleRoot    = "../../.."
	archiveBucket = "archive"
	repliesBucket = "replies"
)

// cloud is the dev deployment on loopback. The programs are the real ones; what
// stands in for AWS is built from the templates, and enforces their IAM policies.
type cloud struct {
	*assembly
	programs  map[string]program
	functions map[string]*function
	// superuser is the test's own way into the database.
	superuser *store.DB
	s3        *s3mem.Backend
	// The addresses of the three APIs, and of the page.
	apiURL, streamURL, publicAPIURL, pageURL string
	// local replaces AWS's addresses in the templates with these.
	local     []string
	endpoints []string

	mu     sync.Mutex
	values map[string]string // of the secrets, by ARN
}

func startCloud(t *testing.T) *cloud {
	server, authority := startPostgres(t)
	bundle := filepath.Join(moduleRoot, "model", "testdata", "f32")
	built := must(assets.Build(t.Context(), assets.Options{
		Module: moduleRoot, Dir: filepath.Join(moduleRoot, "bin", "aws-emulated"), Native: true, Progress: t.Output(),
		Model: &assets.Model{Set: model.Set{EmbedderDir: bundle}, SHA256: must(model.Digest(bundle))(t)}, Authorities: authority,
	}))(t)
	c := &cloud{assembly: must(synthesize(t.TempDir(), variants["dev-aurora"], built))(t), functions: map[string]*function{}}
	c.programs = c.assembly.programs()

	c.startSecretsManager(t)
	c.prepareAurora(t, server)
	c.startS3(t)
	c.startGateways(t)
	for name := range c.programs {
		if name != assets.Consumer {
			c.functions[name] = c.newFunction(t, name, nil)
		}
	}
	return c
}

// startPostgres returns a server that takes TLS, and the authority of its certificate.
func startPostgres(t *testing.T) (*postgres.Server, []byte) {
	donor := httptest.NewTLSServer(nil) // its certificate names 127.0.0.1
	donor.Close()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey))(t)})

	dir := must(os.MkdirTemp("", "fleetline-aurora-"))(t)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	pair := filepath.Join(dir, "server.pem")
	if err := os.WriteFile(pair, append(key, certificate...), 0o600); err != nil {
		t.Fatal(err)
	}
	server := must(postgres.Start(t.Context(), postgres.Options{
		Dir: dir, Progress: os.Stderr, Settings: map[string]string{"ssl": "on", "ssl_cert_file": pair, "ssl_key_file": pair},
	}))(t)
	t.Cleanup(func() { _ = server.Stop(context.Background()) })
	return server, certificate
}

// prepareAurora makes what RDS would: a database, and an owner who is no superuser but may let the feed replicate.
func (c *cloud) prepareAurora(t *testing.T, server *postgres.Server) {
	cluster := c.named("Data/Database")
	name, owner := cluster.values.text("DatabaseName"), cluster.values.text("MasterUsername")
	bootstrap := dbtest.Open(t, server.URL("postgres"))
	dbtest.Exec(t, bootstrap, fmt.Sprintf("CREATE ROLE %s LOGIN CREATEROLE CREATEDB REPLICATION PASSWORD '%s'", owner, c.login("login/admin")["password"]))
	dbtest.Exec(t, bootstrap, fmt.Sprintf("CREATE DATABASE %s OWNER %s", name, owner))
	c.superuser = dbtest.Open(t, server.URL(name))
	// RDS lets the owner do this, which plain PostgreSQL does not.
	dbtest.Exec(t, c.superuser, "CREATE EXTENSION vector")
	c.local = append(c.local, cluster.attribute("Endpoint.Address")+":"+cluster.values.text("Port"), must(url.Parse(server.URL(name)))(t).Host)
}

func (c *cloud) startSecretsManager(t *testing.T) {
	c.values = map[string]string{}
	for _, secret := range c.all("SecretsManager::Secret") {
		generator := object(secret.values.at("GenerateSecretString").(map[string]any))
		value := (rand.Text() + rand.Text() + rand.Text())[:int(generator["PasswordLength"].(float64))]
		if template := generator.text("SecretStringTemplate"); template != "" {
			value = fmt.Sprintf("%s,%q:%q}", strings.TrimSuffix(template, "}"), generator.text("GenerateStringKey"), value)
		}
		c.values[secret.ref()] = value
	}
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			ID string `json:"SecretId"`
		}
		_ = json.NewDecoder(r.Body).Decode(&request)
		action := strings.Replace(r.Header.Get("X-Amz-Target"), ".", ":", 1)
		if c.authorize(t, w, r, action, request.ID) {
			c.mu.Lock()
			defer c.mu.Unlock()
			_ = json.NewEncoder(w).Encode(map[string]string{"SecretString": c.values[request.ID]})
		}
	})
	c.endpoints = append(c.endpoints, "AWS_ENDPOINT_URL_SECRETS_MANAGER="+address)
}

func (c *cloud) secret(name string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.values[c.secrets()[name]]
}

func (c *cloud) login(name string) (login map[string]string) {
	_ = json.Unmarshal([]byte(c.secret(name)), &login)
	return login
}

func (c *cloud) rotate(t *testing.T, name string) {
	login := c.login(name)
	login["password"] = "new/pass word@" + rand.Text()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.values[c.secrets()[name]] = string(must(json.Marshal(login))(t))
}

func (c *cloud) startS3(t *testing.T) {
	buckets := map[string]*resource{archiveBucket: c.named("Data/Archive"), repliesBucket: c.named("Service/Replies")}
	c.s3 = s3mem.New()
	for name := range buckets {
		if err := c.s3.CreateBucket(name); err != nil {
			t.Fatal(err)
		}
	}
	s3 := gofakes3.New(c.s3).Server()
	actions := map[string]string{http.MethodGet: "s3:GetObject", http.MethodPut: "s3:PutObject"}
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		name, key, _ := strings.Cut(r.URL.Path[1:], "/")
		if r.URL.Query().Has("X-Amz-Signature") && r.Header.Get("Authorization") != "" {
			http.Error(w, "S3 takes a signed link or an Authorization header, not both", http.StatusBadRequest)
		} else if c.authorize(t, w, r, actions[r.Method], buckets[name].attribute("Arn")+"/"+key) {
			s3.ServeHTTP(w, r)
		}
	})
	c.local = append(c.local, buckets[archiveBucket].ref(), archiveBucket,
		"https://"+buckets[repliesBucket].attribute("RegionalDomainName"), address+"/"+repliesBucket)
	c.endpoints = append(c.endpoints, "AWS_ENDPOINT_URL_S3="+address)
}

var signedBy = regexp.MustCompile(`Credential=(\w+)`)

// authorize fails the test if a program calls what its role does not allow. Its access key is its name.
func (c *cloud) authorize(t *testing.T, w http.ResponseWriter, r *http.Request, action, resource string) bool {
	signer := signedBy.FindStringSubmatch(cmp.Or(r.Header.Get("Authorization"), r.URL.RawQuery))
	if signer == nil || !c.programs[signer[1]].may(action, resource) {
		t.Errorf("%v may not %s on %s", signer, action, resource)
		http.Error(w, "denied", http.StatusForbidden)
		return false
	}
	return true
}

// environmentOf returns a program's variables from its template, and those that AWS adds.
func (c *cloud) environmentOf(t *testing.T, name string, changed map[string]string) []string {
	local := c.local
	if layer := c.mentioned(c.programs[name].values.text("Layers")); layer != nil {
		local = append([]string{"/opt", layer.asset()}, local...)
	}
	environment := append([]string{
		"AWS_REGION=" + c.Region, "AWS_ACCESS_KEY_ID=" + name, "AWS_SECRET_ACCESS_KEY=unused",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=http://127.0.0.1:9",
	}, c.endpoints...)
	variables := maps.Clone(c.programs[name].variables)
	maps.Copy(variables, changed)
	for variable, value := range variables {
		if value = strings.NewReplacer(local...).Replace(value); strings.Contains(value, "://") && !strings.Contains(value, "://127.0.0.1:") {
			t.Fatalf("%s would leave this machine through %s=%s", name, variable, value)
		}
		environment = append(environment, variable+"="+value)
	}
	return environment
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func freeAddress(t *testing.T) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer listener.Close()
	return listener.Addr().String()
}

func readAll(r io.Reader) []byte {
	content, _ := io.ReadAll(r)
	return content
}
