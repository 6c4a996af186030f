//go:build interop

package kerberos

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/interop/rig"
)

// testDoor has Hive's own client log in to lakegate: by default the one that Spark comes with.
func testDoor(t *testing.T, c *cluster) {
	versions := []string{rig.Hive2}
	if rig.Full() {
		versions = append(versions, rig.Hive3, rig.Hive4)
	}
	for _, version := range versions {
		t.Run(version, func(t *testing.T) {
			client := startJavaClient(t, c, version)
			checkTicketsAndTokens(client)
			checkTokensOnReplicas(client)
		})
	}
}

func checkTicketsAndTokens(h *javaClient) {
	own := "alice_" + strings.ReplaceAll(h.version, ".", "")
	auditPath := filepath.Join(h.TempDir(), "audit.jsonl")
	door := h.door("proxy_users: {bob: {users: alice, networks: 127.0.0.0/8}}", "audit: {path: "+auditPath+"}",
		"auth: {clients: {etl: {secret: s}}, grants: [{to: alice, allow: write, on: hive."+own+"}, {to: bob, allow: read, on: hive.default}]}")

	h.ok("plain", door.ThriftURI)
	h.fails("hive.metastore.sasl.enabled=true", "tables", "default", "*")

	h.byTicket(door, h.alice, rig.Privacy)
	h.ok("create", own, door.Location+"/"+own+".db")
	h.fails("proxy_users does not allow it", "issue", "bob", "bob")
	for _, name := range []string{"anonymous", "group:admins", "etl"} {
		h.fails("pass for a client, a group or anonymous", "issue", name, "")
	}
	h.fails("not relayed", "keys")
	token := h.ok("issue", "alice", h.alice.Name)

	door.Stop()
	door.Start()
	for _, protection := range []string{rig.Authentication, rig.Integrity, rig.Privacy} {
		h.byTicket(door, h.bob, protection)
		h.equal(h.ok("databases"), "[default]")
		h.fails(`only "alice" may renew`, "renew", token)
		h.fails("neither", "cancel", token)
		h.fails(`denied to "bob"`, "tables", own, "*")

		h.ok("token", door.ThriftURI, protection, token)
		h.equal(h.ok("databases"), "["+own+"]")
		// More than a frame, each way.
		h.fails(strings.Repeat("x", 100_000), "tables", strings.Repeat("x", 100_000), "*")
	}
	h.fails("only after a login by Kerberos", "issue", "alice", "alice")
	expiry, _ := strconv.ParseInt(h.ok("renew", token), 10, 64)
	h.equal(time.Until(time.UnixMilli(expiry)).Round(time.Hour).String(), "24h0m0s")
	h.ok("cancel", token)
	h.fails("has been cancelled", "token", door.ThriftURI, rig.Privacy, token)

	h.byTicket(door, h.bob, rig.Privacy)
	h.ok("token", door.ThriftURI, rig.Privacy, h.ok("issue", "alice", "bob"))
	h.equal(h.ok("databases"), "["+own+"]")

	audit, err := os.ReadFile(auditPath)
	if err != nil || strings.Contains(string(audit)+door.Log(), token) {
		h.Errorf("a log has the token, or: %v", err)
	}
	for _, line := range [][2]string{
		{"alice", "create_database"},
		{"alice", "get_delegation_token"},
		{"bob", "get_delegation_token"},
		{"alice", "renew_delegation_token"},
		{"alice", "cancel_delegation_token"},
		{"alice", "get_master_keys"},
		{"anonymous", "authenticate"},
	} {
		if !strings.Contains(string(audit), fmt.Sprintf(`"caller":%q,"address":"127.0.0.1","operation":"%s`, line[0], line[1])) {
			h.Errorf("the audit log lacks %s:\n%s", line, audit)
		}
	}
}

func checkTokensOnReplicas(h *javaClient) {
	shared := []string{"state: " + rig.Postgres(h.T).URL, "secret_key: the-key-of-both-replicas"}
	usual := h.door("", shared...)
	strict := h.door("token_renew_interval: 1s, protection: privacy, auth_to_local: 'RULE:[1:$1](alice)'", shared...)

	h.fails("No common protection layer", "ticket", byName(strict.ThriftURI), rig.Integrity, h.alice.Name, h.alice.Keytab)
	h.fails("no rule of auth_to_local", "ticket", byName(strict.ThriftURI), rig.Privacy, h.bob.Name, h.bob.Keytab)
	h.byTicket(strict, h.alice, rig.Privacy)
	brief, expired := h.ok("issue", "alice", "alice"), time.After(time.Second)

	h.byTicket(usual, h.alice, rig.Privacy)
	token := h.ok("issue", "alice", "alice")
	h.ok("renew", token)
	h.ok("token", strict.ThriftURI, rig.Privacy, token)
	h.ok("cancel", token)
	h.fails("has been cancelled", "token", usual.ThriftURI, rig.Privacy, token)

	<-expired
	h.fails("expired", "token", usual.ThriftURI, rig.Privacy, brief)
}

// javaClient is a running testdata/Door.java.
type javaClient struct {
	*testing.T
	*cluster
	version string
	in      io.Writer
	out     *bufio.Reader
}

func startJavaClient(t *testing.T, c *cluster, version string) *javaClient {
	cmd := rig.Command(t, "hms/client", version, "testdata/Door.java", c.gateway.Name)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	in, _ := cmd.StdinPipe() // these fail only if they are misused
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _ = cmd.Wait(); t.Failed() { // the end of the test has killed it
			t.Logf("%.4000s", stderr.String())
		}
	})
	return &javaClient{t, c, version, in, bufio.NewReader(out)}
}

// door starts a lakegate with the keys of thrift_kerberos, and further top-level ones.
func (h *javaClient) door(keys string, settings ...string) *rig.DoorServer {
	return rig.Door(h.T, rig.DoorConfig{
		URI:      h.metastoreURI(),
		Keys:     []string{"service_principal: " + h.hive.Name, "thrift_kerberos: {" + keys + "}"},
		Settings: append(settings, fmt.Sprintf("kerberos: {principal: %s, keytab: %s}", h.gateway.Name, h.gateway.Keytab)),
	})
}

func (h *javaClient) ask(command []string) string {
	h.Helper()
	fmt.Fprintln(h.in, strings.Join(command, "\t"))
	answer, err := h.out.ReadString('\n')
	if err != nil {
		h.Fatalf("%s: the client has ended: %v", command[0], err)
	}
	return strings.TrimSuffix(answer, "\n")
}

func (h *javaClient) ok(command ...string) string {
	h.Helper()
	result, ok := strings.CutPrefix(h.ask(command), "ok ")
	if !ok {
		h.Fatalf("%s: %.1500s", command[0], result)
	}
	return result
}

func (h *javaClient) fails(text string, command ...string) {
	h.Helper()
	if got := h.ask(command); !strings.HasPrefix(got, "error ") || !strings.Contains(got, text) {
		h.Errorf("%s: got %.1500s\nwant an error with %.100q", command[0], got, text)
	}
}

func (h *javaClient) byTicket(door *rig.DoorServer, user rig.Principal, protection string) {
	h.Helper()
	h.ok("ticket", byName(door.ThriftURI), protection, user.Name, user.Keytab)
}

func (h *javaClient) equal(got, want string) {
	h.Helper()
	if got != want {
		h.Errorf("got %s, want %s", got, want)
	}
}
