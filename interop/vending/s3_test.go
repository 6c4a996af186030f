//go:build interop

package vending

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lakegate/lakegate/interop/rig"
)

const bucket = "tables"

func TestS3(t *testing.T) {
	store := rig.S3(t, bucket)
	start := func(name, ttl, tokenLifetime string) *rig.Server {
		return startGate(t, name, "s3://"+bucket+"/"+name, fmt.Sprintf(
			`{prefix: "s3://%s/", endpoint: %q, path_style: true, access_key_id: %q, secret_access_key: %q, vend: {role_arn: %q, ttl: %s}}`,
			bucket, store.URL, store.AccessKey, store.SecretKey, store.RoleARN, ttl), tokenLifetime)
	}
	gate := start("lake", "1h", "1h")
	t.Run("Engines", func(t *testing.T) { testEngines(t, gate, start("brief", "5s", tokenLifetime.String())) })
	t.Run("Scope", func(t *testing.T) { testScope(t, gate) })
}

// keys is a client of S3 that is set up by a reply alone.
type keys struct {
	t   *testing.T
	api *s3.Client
}

func keysOf(t *testing.T, config map[string]string) keys {
	if config["s3.endpoint"] == "" {
		t.Fatal("the reply names no endpoint")
	}
	return keys{t, s3.New(s3.Options{
		BaseEndpoint: new(config["s3.endpoint"]), Region: config["client.region"], UsePathStyle: config["s3.path-style-access"] == "true",
		Credentials:                credentials.NewStaticCredentialsProvider(config["s3.access-key-id"], config["s3.secret-access-key"], config["s3.session-token"]),
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired, ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
	})}
}

func keyOf(location string) *string { return new(strings.TrimPrefix(location, "s3://"+bucket+"/")) }

func (k keys) get(location string) error {
	out, err := k.api.GetObject(k.t.Context(), &s3.GetObjectInput{Bucket: new(bucket), Key: keyOf(location)})
	if err != nil {
		return err
	}
	return out.Body.Close()
}

func (k keys) put(location string) error {
	_, err := k.api.PutObject(k.t.Context(), &s3.PutObjectInput{Bucket: new(bucket), Key: keyOf(location), Body: strings.NewReader("data")})
	return err
}

func (k keys) beginUpload(location string) error {
	_, err := k.api.CreateMultipartUpload(k.t.Context(), &s3.CreateMultipartUploadInput{Bucket: new(bucket), Key: keyOf(location)})
	return err
}

func (k keys) delete(location string) error {
	_, err := k.api.DeleteObject(k.t.Context(), &s3.DeleteObjectInput{Bucket: new(bucket), Key: keyOf(location)})
	return err
}

func testScope(t *testing.T, gate *rig.Server) {
	const folder = "s3://" + bucket + "/lake/scope/"
	etl, analyst := callerOf(t, gate, writer), callerOf(t, gate, reader)
	etl.createNamespace(t, "scope")
	orders := etl.createTable(t, "scope", "orders", folder+"orders")
	sibling := etl.createTable(t, "scope", "orders2", folder+"orders2")
	writing, reading := keysOf(t, orders.Config), keysOf(t, analyst.call(t, "v1/lake/namespaces/scope/tables/orders", "").Config)
	refreshed := keysOf(t, analyst.call(t, orders.Config["client.refresh-credentials-endpoint"], "").Credentials[0].Config)
	starred := keysOf(t, etl.createTable(t, "scope", "starred", folder+"orders*").Config)
	foreign := keysOf(t, etl.createTable(t, "scope", "foreign", folder+"注文 é").Config)

	for what, err := range map[string]error{
		"a writer reads":                 writing.get(orders.MetadataLocation),
		"a writer writes":                writing.put(folder + "orders/data/a"),
		"a writer uploads in parts":      writing.beginUpload(folder + "orders/data/b"),
		"a writer deletes":               writing.delete(folder + "orders/data/c"),
		"a reader reads":                 reading.get(folder + "orders/data/a"),
		"a reader reads after a refresh": refreshed.get(folder + "orders/data/a"),
		"the sibling's keys read it":     keysOf(t, sibling.Config).get(sibling.MetadataLocation),
		"a folder is not in ASCII":       foreign.put(folder + "注文 é/data/a"),
	} {
		if err != nil {
			t.Errorf("%s: %v", what, err)
		}
	}
	for what, err := range map[string]error{
		"reading the sibling":             writing.get(sibling.MetadataLocation),
		"writing in the sibling":          writing.put(folder + "orders2/data/a"),
		"uploading in the sibling":        writing.beginUpload(folder + "orders2/data/a"),
		"deleting in the sibling":         writing.delete(folder + "orders2/data/a"),
		"replacing the metadata file":     writing.put(orders.MetadataLocation),
		"uploading the metadata file":     writing.beginUpload(orders.MetadataLocation),
		"deleting the metadata file":      writing.delete(orders.MetadataLocation),
		"a reader's write":                reading.put(folder + "orders/data/d"),
		"a reader's upload":               reading.beginUpload(folder + "orders/data/d"),
		"a reader's delete":               reading.delete(folder + "orders/data/a"),
		"a reader's write once refreshed": refreshed.put(folder + "orders/data/d"),
		"a star as a wildcard":            starred.get(sibling.MetadataLocation),
	} {
		if refusal, ok := errors.AsType[*awshttp.ResponseError](err); !ok || refusal.HTTPStatusCode() != http.StatusForbidden {
			t.Errorf("%s: got %v, want a 403", what, err)
		}
	}
}
