//go:build interop

package kerberos

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/oauth2/clientcredentials"

	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/interop/rig"
)

// sparkSite is Spark, logged in as alice, in front of a gateway with Kerberos on every side.
type sparkSite struct {
	door   *rig.DoorServer
	spark  *rig.Engine
	rest   rig.Caller
	files  *objstore.Client
	folder string // of the database "sales"
}

func testSpark(t *testing.T, c *cluster) {
	files, warehouse := newHDFSSite(t, c.hdfs(), c.gateway).client(t)
	t.Setenv("HADOOP_CONF_DIR", c.hdfs().ConfDir)
	s := sparkSite{files: files, folder: warehouse + "/sales.db"}
	s.door = rig.Door(t, rig.DoorConfig{
		URI: c.metastoreURI(), Location: warehouse,
		Keys: []string{"service_principal: hive/_HOST", "impersonate: true", "thrift_kerberos: {}"},
		Settings: []string{
			loginSection(c.gateway), "recycler: {min_age: 0s, keep_dropped: 0s}", "auth:",
			"  clients: {operator: {secret: a-secret-of-the-test}}",
			"  grants: [{to: alice, allow: write, on: hive}, {to: operator, allow: admin, on: '*'}]",
		},
	})
	operator := clientcredentials.Config{ClientID: "operator", ClientSecret: "a-secret-of-the-test", TokenURL: s.door.URL + "/v1/oauth/tokens"}
	token, err := operator.Token(t.Context())
	succeed(t, err)
	s.rest = rig.Caller{URL: s.door.URL, Client: operator.Client(t.Context())}
	t.Setenv("LAKEGATE_TOKEN", token.AccessToken)
	t.Setenv("KRB5CCNAME", c.kdc.Kinit(t, c.alice))
	s.spark = rig.SQL(t, "spark", rig.Link{
		Gate: s.door.Server, Flags: []string{"--thrift", "--url", byName(s.door.ThriftURI), "--as", "ice"},
		Testbed: []string{
			"spark.sql.warehouse.dir=" + warehouse,
			"spark.hadoop.yarn.resourcemanager.principal=" + c.alice.Name, // the renewer of the tokens that a job asks HDFS for
		},
	})
	s.spark.Query(t, "CREATE DATABASE sales LOCATION '"+s.folder+"'")

	t.Run("HiveTable", s.testHiveTable)
	t.Run("NoOtherHostIsDialled", s.testForeignHost)
	if t.Run("IcebergTable", s.testIcebergTable) {
		t.Run("Recycler", s.testRecycler)
	}
}

func (s sparkSite) wantRows(t *testing.T, sql, want string) {
	t.Helper()
	if got := fmt.Sprint(s.spark.Query(t, sql)); got != want {
		t.Errorf("%s: got %s, want %s", sql, got, want)
	}
}

// command runs one of lakegate's, and checks its exit status and a part of its output.
func (s sparkSite) command(t *testing.T, args string, status int, part string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), rig.Binary(t), append(strings.Fields(args), "--server", s.door.URL)...)
	if output, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != status || !strings.Contains(string(output), part) {
		t.Fatalf("%s: %v\n%s\nwant status %d and %q", args, err, output, status, part)
	}
}

func (s sparkSite) testHiveTable(t *testing.T) {
	s.spark.Query(t, "CREATE TABLE sales.plain (id INT) PARTITIONED BY (day STRING) STORED AS TEXTFILE")
	s.spark.Query(t, "INSERT INTO sales.plain PARTITION (day = 'mon') VALUES (1)")
	s.wantRows(t, "SELECT id, day FROM sales.plain", "[[1 mon]]")
	wantCount(t, s.files, s.folder+"/plain/day=mon", 2) // the data, and _SUCCESS
}

func (s sparkSite) testIcebergTable(t *testing.T) {
	s.spark.Query(t, "CREATE TABLE ice.sales.orders (id INT) USING iceberg")
	s.spark.Query(t, "INSERT INTO ice.sales.orders VALUES (1)")
	s.spark.Query(t, "INSERT OVERWRITE ice.sales.orders VALUES (2)")
	s.wantRows(t, "SELECT id FROM ice.sales.orders", "[[2]]")

	// For a commit over REST it is lakegate that writes to HDFS.
	s.rest.Want(t, "POST /v1/hive/namespaces/sales/tables/orders", setProperty, 200)
	s.wantRows(t, "SHOW TBLPROPERTIES ice.sales.orders ('k')", "[[k v]]")
}

func (s sparkSite) testForeignHost(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	succeed(t, err)
	defer listener.Close()
	var dialled atomic.Bool
	go func() {
		if conn, err := listener.Accept(); err == nil {
			dialled.Store(true)
			conn.Close()
		}
	}()
	body := fmt.Sprintf(`{"name": "far", "metadata-location": "hdfs://%s/t/metadata/1.metadata.json"}`, listener.Addr())
	s.rest.Want(t, "POST /v1/hive/namespaces/sales/register", body, 403, "allowed_locations")
	if dialled.Load() {
		t.Error("the host was dialled")
	}
}

func (s sparkSite) testRecycler(t *testing.T) {
	const orphans = "orphans hive.sales.orders --older-than 1ms --apply"
	home := s.folder + "/orders"
	s.command(t, "check hive.sales.orders", 0, "whole")
	s.command(t, "expire hive.sales.orders --older-than 1ms --keep 1 --apply", 0, "1 snapshot expired")
	wantCount(t, s.files, home+"/data", 1)

	// No setting tells that this address is the name node's, so the file of this table looks like an orphan of the other.
	guest := strings.Replace(home, "localhost", "127.0.0.1", 1) + "/data/guest"
	succeed(t, s.files.Create(t.Context(), home+"/data/guest/rows", []byte("7\n")))
	s.spark.Query(t, "CREATE EXTERNAL TABLE sales.guest (id INT) STORED AS TEXTFILE LOCATION '"+guest+"'")
	s.command(t, orphans, 1, "Hadoop's settings do not tell")
	wantFile(t, s.files, home+"/data/guest/rows", "7\n")

	s.spark.Query(t, "DROP TABLE sales.guest")
	s.command(t, orphans, 0, "deleted")
	wantCount(t, s.files, home+"/data", 1)
	s.wantRows(t, "SELECT id FROM ice.sales.orders", "[[2]]")

	succeed(t, s.files.Delete(t.Context(), filesUnder(t, s.files, home+"/data")...))
	s.command(t, "check hive.sales.orders", 1, "missing")

	s.rest.Want(t, "DELETE /v1/hive/namespaces/sales/tables/orders?purgeRequested=true", "", 204)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for exists := true; exists; time.Sleep(50 * time.Millisecond) {
		var err error
		if exists, err = s.files.Exists(ctx, home); err != nil {
			t.Fatalf("waiting for the purge to remove %q: %v", filesUnder(t, s.files, home), err)
		}
	}
	wantCount(t, s.files, s.folder+"/plain/day=mon", 2) // the data, and _SUCCESS
}
