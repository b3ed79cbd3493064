package gateway

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLoadTokens(t *testing.T) {
	t.Parallel()
	file := func(text string) string {
		path := filepath.Join(t.TempDir(), "tokens")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	keys, err := loadTokens(Flags{ReadTokens: []string{"flag"}, ReadTokenFile: file("\ufeffold\r\n\r\n# support\r\n  new== "), WriteTokenFile: file("old\n")})
	require.NoError(t, err)
	for token, allowed := range map[string]bool{"flag": true, "old": true, "new==": true, "new": false, "": false, "# support": false} {
		require.Equal(t, allowed, keys.allows(readAccess, token), token)
		require.Equal(t, token == "old", keys.allows(writeAccess, token), token)
	}

	for cause, flags := range map[string]Flags{
		"needs a token":          {},
		"--read-token, number 2": {ReadTokens: []string{"fine", "my secret"}},
		"--write-token, number":  {WriteTokens: []string{""}},
		"tokens:2:":              {WriteTokenFile: file("fine\nmy secret\n")},
		"holds no token":         {ReadTokens: []string{"fine"}, ReadTokenFile: file("\n")},
		"no such file":           {ReadTokenFile: filepath.Join(t.TempDir(), "absent")},
	} {
		_, err := loadTokens(flags)
		require.ErrorContains(t, err, cause)
		require.NotContains(t, err.Error(), "secret")
	}
}
