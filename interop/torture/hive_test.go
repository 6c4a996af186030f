//go:build interop

package torture

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/recycle/reach/reachtest"
)

// hiveClient commits as Java's HiveCatalog does, to a metastore or to a Thrift door. Its tables are on the local disk.
type hiveClient struct {
	*record
	name      string
	metastore *hive.Client
}

func newHiveClient(rec *record, name, addr string) *hiveClient {
	c, err := hive.New(hive.Options{URIs: []string{"thrift://" + addr}, Timeout: time.Minute, LockTimeout: 10 * time.Second})
	if err != nil {
		rec.t.Fatal(err)
	}
	rec.t.Cleanup(c.Close)
	return &hiveClient{rec, name, c}
}

func (c *hiveClient) String() string { return c.name }

func (c *hiveClient) list() ([]string, error) {
	names, err := c.metastore.TableNames(context.Background(), namespace)
	return names, c.screen(err)
}

// screen checks an error for secrets.
func (c *hiveClient) screen(err error) error {
	if err != nil {
		c.checkSecrets(c.name, []byte(err.Error()))
	}
	return err
}

func (c *hiveClient) row(name string) (hive.Table, error) {
	row, err := c.metastore.Table(context.Background(), hive.TableName{Database: namespace, Table: name})
	if row == nil && err == nil {
		return nil, errNotFound
	}
	return row, c.screen(err)
}

func (c *hiveClient) load(name string) (v version, _ error) {
	row, err := c.row(name)
	if err != nil {
		return v, err
	}
	v.File = row.Parameters()["metadata_location"]
	text, err := os.ReadFile(pathOf(v.File))
	if err == nil {
		err = json.Unmarshal(text, &v.Metadata)
	}
	return v, err
}

func (c *hiveClient) commit(_ *rand.Rand, changes ...change) answer {
	ch := changes[0]
	file, err := writeMetadata(ch)
	if err != nil {
		return answer{outcome: refused, text: err.Error()}
	}
	a := c.swap(hive.TableName{Database: namespace, Table: ch.table.name}, ch.base.File, file)
	if a.outcome == refused {
		disk{}.remove(file)
	}
	return a
}

func writeMetadata(ch change) (file string, _ error) {
	text, err := os.ReadFile(pathOf(ch.base.File))
	if err != nil {
		return "", err
	}
	base, err := iceberg.ParseTable(text)
	if err != nil {
		return "", err
	}
	next, err := reachtest.Change("{"+ch.members()+"}").Apply(base, ch.base.File, time.Now())
	if err != nil {
		return "", err
	}
	file = iceberg.NextFile(next, ch.base.File, uuid.NewString())
	return file, disk{}.put(file, iceberg.FileBytes(next))
}

func (c *hiveClient) swap(name hive.TableName, prev, next string) answer {
	ctx := context.Background()
	lock, err := c.metastore.Lock(ctx, "engine", name)
	if c.screen(err) != nil {
		return answer{outcome: refused, text: err.Error()}
	}
	defer lock.Release(ctx)
	row, err := c.row(name.Table)
	params := row.Parameters()
	if err != nil || params["metadata_location"] != prev {
		return answer{outcome: refused, text: fmt.Sprint("the base is not current: ", err)}
	}

	params["metadata_location"], params["previous_metadata_location"] = next, prev
	err = c.screen(c.metastore.AlterTable(ctx, lock, name, row.WithParameters(params), map[string]string{
		"DO_NOT_UPDATE_STATS": "true", "expected_parameter_key": "metadata_location", "expected_parameter_value": prev,
	}))
	if err == nil {
		return answer{outcome: acknowledged}
	}
	if _, unsent := errors.AsType[*hive.NotSentError](err); unsent || strings.Contains(err.Error(), "The table has been modified") {
		return answer{outcome: refused, text: err.Error()}
	}
	if _, unanswered := errors.AsType[*hive.UnansweredError](err); unanswered {
		time.Sleep(lease) // Java too keeps its lock for some seconds, while it looks for the commit.
	}
	return answer{outcome: unknown, text: err.Error()}
}
