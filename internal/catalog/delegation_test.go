package catalog_test

import (
	"testing"

	"github.com/lakegate/lakegate/internal/catalog"
)

func TestWhichSettingsAreCredentials(t *testing.T) {
	for key, want := range map[string]bool{
		"s3.access-key-id": true, "s3.secret-access-key": true, "gcs.oauth2.token": true, "adls.sas-token": true, "adls.sas-token.host": true,
		"s3.endpoint": false, "gcs.oauth2.token-expires-at": false, "adls.sas-token-expires-at-ms.host": false,
	} {
		if got := (&catalog.Access{Config: map[string]string{key: "x"}}).HasCredentials(); got != want {
			t.Errorf("%s: got %v", key, got)
		}
	}
	listed := &catalog.Access{Credentials: []catalog.StorageCredential{{Prefix: "oss://b"}}}
	if none := (*catalog.Access)(nil); none.HasCredentials() || !listed.HasCredentials() {
		t.Errorf("none has them: %v; a list has them: %v", none.HasCredentials(), listed.HasCredentials())
	}
}
