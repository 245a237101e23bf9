package ingest

import (
	"strings"
	"testing"
)

func TestLikelySecrets(t *testing.T) {
	// Assembled here, so that no scanner takes this file for a leak.
	random := strings.Repeat("q7Zp", 9)
	secrets := map[string]string{
		".env":            "A=b",
		"app/.env.local":  "A=b",
		"tls/server.KEY":  "",
		"id_ed25519":      "",
		"connection.json": "{}",
		"key.txt":         "-----BEGIN RSA " + "PRIVATE KEY-----",
		"aws.md":          "id: AKIA" + strings.Repeat("Q7", 8),
		"ci.yml":          "run: login ghp_" + random,
		"note.md":         "my key is flk_" + random,
		"db.go":           `const url = "postgres://app:` + random + `@db/app"`,
		"settings.py":     `API_KEY = "` + random + `"`,
		"config.json":     `{"client_secret": "` + random + `"}`,
		".env.example":    "AWS_SECRET_ACCESS_KEY=" + random,
	}
	for path, text := range secrets {
		if reason := likelySecret(path, text); reason == "" || strings.Contains(reason, random) {
			t.Errorf("%s: the reason is %q", path, reason)
		}
	}
	harmless := map[string]string{
		".env.example": "PASSWORD=\nTOKEN=your-token-goes-here-123",
		"secrets.go":   "token := base64.StdEncoding.EncodeToString(raw)\nsecret = sha256Hex(value)\nToken: ed25519PublicKey,",
		"setup.md":     "postgres://user:PASSWORD@host and postgres://app:${DB_PASSWORD_1}@host\nAKIAIOSFODNN7EXAMPLE",
		"tasks.md":     "the task-force-for-the-2027-migration-plan; the password: ask an admin",
	}
	for path, text := range harmless {
		if reason := likelySecret(path, text); reason != "" {
			t.Errorf("%s: %s", path, reason)
		}
	}
}
