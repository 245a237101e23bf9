package secret_test

import (
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/kernel/secret"
)

// These are assembled here, so that no scanner takes this file for a leak.
var (
	random   = strings.Repeat("q7Zp", 11)
	keyStart = "-----BEGIN RSA " + "PRIVATE KEY-----"
	keyEnd   = "-----END RSA " + "PRIVATE KEY-----"
)

func TestOnlyTheSecretGoes(t *testing.T) {
	for text, want := range map[string]string{
		"id: AKIA" + strings.Repeat("Q7", 8) + " here":                 "id: ? here",
		"first\nlogin ghp_" + random + " twice ghp_" + random:          "first\nlogin ? twice ?",
		"postgres://app:" + random + "@db/app":                         "postgres://app:?@db/app",
		`API_KEY = "` + random + `"`:                                   `API_KEY = "?"`,
		`{"client_secret": "` + random + `"}`:                          `{"client_secret": "?"}`,
		"Authorization: Bearer " + random:                              "Authorization: Bearer ?",
		"The admin password is Tr0ub4dor$3x. Ask first.":               "The admin password is ?. Ask first.",
		"a\n" + keyStart + "\n" + random + "\nq7==\n" + keyEnd + "\nb": "a\n?\n\n\n\nb",
		`{"key": "` + keyStart + `\n` + random + `\n` + keyEnd + `"}`:  `{"key": "?"}`,
		keyStart + "\n" + random + "\nThe rest was cut off.":           "?\n\nThe rest was cut off.",
		"SECRET_KEY = 'django-insecure-k(2*b@x;7,z'":                   "SECRET_KEY = '?'",
		"DB_PASS=Xk29fjq1 # staging":                                   "DB_PASS=? # staging",
		"SECRET_KEY_BASE=" + random + "." + random:                     "SECRET_KEY_BASE=?",
		"<password>Xk29fjq1z</password>":                               "<password>?</password>",
		"mysql --password Xk29fjq1z -h db":                             "mysql --password ? -h db",
		"redis://:p@ssw0rd9@cache:6379":                                "redis://:?@cache:6379",
		"amqp://app:correcthorse@queue":                                "amqp://app:?@queue",
		`-H "Authorization: Basic ` + random + `"`:                     `-H "Authorization: Basic ?"`,
		"AccountName=a;AccountKey=" + random + "==;Suffix=b":           "AccountName=a;AccountKey=?;Suffix=b",
		"The password for the staging database is Xk29fjq1z.":          "The password for the staging database is ?.",
		"The admin password was changed to `Xk29-fjq1-z`.":             "The admin password was changed to `?`.",
		"**Password:** Xk29fjq1z, **API key**: Xk29fjq1z":              "**Password:** ?, **API key**: ?",
		"The API key is: " + random:                                    "The API key is: ?",
		"Password for staging: Xk29fjq1z":                              "Password for staging: ?",
		"curl -s -u admin:Xk29fjq1z https://ci":                        "curl -s -u admin:? https://ci",
		"mysqldump -uroot -pXk29fjq1z shop":                            "mysqldump -uroot -p? shop",
		"Login to grafana with admin / Xk9fQ2mz7Lp!":                   "Login to grafana with admin / ?",
		"Grafana login: admin / Xk9fQ2mz7Lp!":                          "Grafana login: admin / ?",
		"The db credentials are app:Vb83kQ0zPw71":                      "The db credentials are app:?",
		"The wiki login is ann / Summer2027!":                          "The wiki login is ann / ?",
		"Sign in as `admin` with `Xk9fQ2mz7Lp`.":                       "Sign in as `admin` with `?`.",
		"Use Vb83kQ0zPw71 as the password.":                            "Use ? as the password.",
		"DB_CREDS=app:Vb83kQ0zPw71":                                    "DB_CREDS=app:?",
		"## Logins\n\n- grafana: admin/Xk9fQ2mz7Lp!":                   "## Logins\n\n- grafana: admin/?",
		"| User | Password |\n|---|---|\n| app | Vb83kQ0zPw71 |":       "| User | Password |\n|---|---|\n| app | ? |",
		"The root password is correcthorsebattery":                     "The root password is ?",
		`DB_PASSWORD="correcthorsebattery"`:                            `DB_PASSWORD="?"`,
		"The passphrase is correct-horse-battery-staple.":              "The passphrase is ?.",
		"The password for the wifi is CorrectHorseBattery.":            "The password for the wifi is ?.",
	} {
		clean, found := secret.Remove(text)
		if want = strings.ReplaceAll(want, "?", secret.Placeholder); clean != want || len(found) == 0 {
			t.Errorf("%q became %q (%v), want %q", text, clean, found, want)
		}
		if _, again := secret.Remove(clean); again != nil {
			t.Errorf("%q still holds %v", clean, again)
		}
	}
}

func TestAFindingNamesItsLine(t *testing.T) {
	_, found := secret.Remove("one\ntwo\ntoken=" + random)
	if len(found) != 1 || found[0] != (secret.Finding{Kind: "a password or key", Line: 3}) {
		t.Errorf("got %v", found)
	}
}

func TestHarmlessTextStays(t *testing.T) {
	for _, text := range []string{
		"PASSWORD=\nTOKEN=your-token-goes-here-123",
		"token := base64.StdEncoding.EncodeToString(raw)\nsecret = sha256Hex(value)\nToken: ed25519PublicKey,",
		"postgres://user:PASSWORD@host and postgres://app:${DB_PASSWORD_1}@host\nAKIAIOSFODNN7EXAMPLE",
		"the task-force-for-the-2027-migration-plan; the password: ask an admin",
		"The token is base64-encoded, and the API key is rotated every 90 days.",
		"The encryption key is AES256GCM, the signing key is ed25519-sk, and the token is RFC-7519 compliant.",
		"password: argon2id\nmax token: 128000tokens\nThe secret for the API is prod/api-v2.",
		"The password for the database is in Vault. The token of that job was revoked. The region is eu-west-1.",
		"mysql -u root -p shop_2027_eu\ndocker run --name mysql -p3306:3306 mysql",
		"-----BEGIN CERTIFICATE-----",
		"A key starts with " + keyStart + " on a line of its own.\n\nUsage\n",
		keyStart + "\n...\n" + keyEnd,
		"token = oauth2provider.Token\npassword: /run/secrets/db1\nsecret = keys[0].value\nmax_token = 10000000",
		"The password is cryptographically random. The password is indistinguishable from noise. A password is case-insensitive.",
		"The password is straightforward to reset. The password is auto-generated-upon-first-boot. POSTGRES_PASSWORD=mysecretpassword",
		"Login broke in 3f9a1c7e2b4d, see 550e8400-e29b-41d4-a716-446655440000 and pod login-7d9f8b6c5-x2k4q.",
		"Login failed for cus_N3fR9eU2fV2Hib, request id Xk9fQ2mz7Lp, at 2027-01-05T12:00:00Z.",
		"The login page (https://docs.test/d/Xk9fQ2mz7Lp) calls parseX509v3Cert and OAuth2PKCEFlow on iOS17Pro.",
		"The credentials are in s3://bucket2/creds.json. Password: DatabaseSettingsValue,",
		"The login is slow. We looked at it for a week, and then made a video of it: Xk9fQ2mz7Lp",
		"exports/login/Xk9fQ2mz7Lp",
		"see sk-learn-compatible-estimators-and-more",
		"arn:aws:secretsmanager:us-east-1:111122223333:secret:database-AbC123",
	} {
		if clean, found := secret.Remove(text); clean != text || found != nil {
			t.Errorf("%q became %q (%v)", text, clean, found)
		}
	}
}

func TestJSONKeepsAllButItsSecrets(t *testing.T) {
	document := `{"n": 1.10, "url":"http://a:8080","to":"me@b", "deep": [{"api_key" : "` + random + `"}], "log": "a\nghp_` + random + `"}`
	want := `{"n": 1.10, "url":"http://a:8080","to":"me@b", "deep": [{"api_key" : "?"}], "log": "a\n?"}`
	if clean, found := secret.RemoveFromJSON([]byte(document)); string(clean) != strings.ReplaceAll(want, "?", secret.Placeholder) || len(found) != 2 {
		t.Errorf("got %s (%v)", clean, found)
	}
}
