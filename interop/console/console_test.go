//go:build interop

package console

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/interop/rig"
)

func TestConsole(t *testing.T) {
	s, browser := newSite(t), startChromium(t)
	for _, test := range []struct {
		name string
		run  func(*tab)
	}{
		{"a secret signs in, and the overview shows the sources", overview},
		{"a table has a schema, a graph and plots", tableAndView},
		{"a long and bushy history stays readable", s.longHistory},
		{"markup in a name stays text", markupStaysText},
		{"ten thousand tables come a page at a time", wideNamespace},
		{"doubts, jobs and dropped tables are listed", upkeep},
		{"the keyboard alone will do", keyboard},
		{"the theme is the system's until one is chosen", themes},
		{"a provider's user sees what is granted, and keeps their place", s.narrowGrants},
		{"a sign-in that goes wrong says why", failedSignIns},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(newTab(browser, t, s.URL, s.provider.URL)) })
	}

	t.Run("without auth, under a proxy's prefix, through an outage", func(t *testing.T) {
		var down atomic.Bool
		front := proxy(t, rig.Lakegate(t, "").URL, "/gate", func(r *http.Request) bool {
			return down.Load() && strings.HasPrefix(r.URL.Path, "/admin/")
		})
		emptyAndDown(newTab(browser, t, front), &down)
	})
}

func (p *tab) signIn(path string) {
	p.t.Helper()
	p.open(path)
	p.click("label", "Client ID")
	p.press("operator", kb.Tab, secret, kb.Enter)
	p.see(".user", "operator")
}

// search presses the slash as a keyboard does: chromedp would type it even though the page has taken the key.
func (p *tab) search(text string) {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"})
	must(p.t, err)
	p.press(text, kb.Enter)
}

func overview(p *tab) {
	p.open("/")
	p.see("h1", "Sign in")
	p.inspect("sign-in")
	p.click("label", "Client ID")
	p.press("operator", kb.Tab, secret[:len(secret)-1], kb.Enter)
	p.see("[role=alert]", "secret")
	p.excuse("401")
	p.press(secret[len(secret)-1:], kb.Enter)

	p.eventually("every source to answer a probe in time", func() bool {
		p.wantCount(".source", 3)
		answered := value[bool](p, script("document.querySelectorAll('.source .good').length === 2 && Boolean("+find+")", ".source .note", "502"))
		if !answered {
			p.click("button", "Reload")
		}
		return answered
	})
	p.see(".source:has(.badge.good)", "lake", "finance", "read-only", "Every read asks the source")
	p.see(".source:has(.badge.bad)", "partner", "502")
	p.see("[aria-label=Credentials] tr:has(.good)", "finance", "minutes")
	p.inspect("overview")

	p.click("button", "Sign out")
	p.see("h1", "Sign in")
	p.until("sessionStorage.length === 0")
}

func tableAndView(p *tab) {
	p.signIn("/")
	p.click(".source a", "lake")
	p.click(".entries a", "sales")
	p.wantCount(".entries a", 4)
	p.inspect("namespace")
	p.click(".entries a", "orders")
	p.see("[aria-label=Columns]", "order_id", "decimal(12, 2)", "country", "ISO 3166")
	p.see(".tiles", "7,800")
	p.see(".facts", "region")
	p.inspect("schema")

	p.click("[role=tab]", "Snapshots")
	p.wantCount(".graph > li", 9)
	got := value[[]string](p, `[...document.querySelectorAll(".graph > li")].map((row) =>
		[row.querySelector("circle").classList[0], row.querySelector(".what").innerText, row.querySelector(".change").innerText]
			.join(" ").replaceAll(/\s+/g, " "))`)
	want := []string{
		"lane-0 append branch main +3,600 records",
		"lane-1 append branch audit +40 records",
		"lane-0 delete −4,200 records",
		"lane-2 append branch backfill +700 records",
		"lane-0 append +3,000 records",
		"lane-2 append +500 records",
		"lane-0 append +1,800 records",
		"lane-0 append tag q3-close +2,400 records",
		"lane-0 append +1,200 records",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		p.t.Errorf("the graph (-want +got):\n%s", diff)
	}
	p.see("figcaption", "6 files", "KiB")
	p.inspect("snapshots")

	p.do(chromedp.Focus("select"))
	p.press("b") // for backfill: after a pause, a second letter would start another search
	p.see("figcaption", "8 files")
	p.reload() // the address holds the tab and the branch
	p.see("figcaption", "8 files")
	p.click("summary", "delete")
	p.see("details[open]", "deleted-data-files", "parent-snapshot-id")
	p.inspect("snapshot-open")

	p.click("[role=tab]", "Details")
	p.see(".facts", "checkout", ".metadata.json")
	p.inspect("details")
	p.click(".trail a", "sales")
	p.click(".entries a", "big_orders")
	p.click("[role=tab]", "SQL")
	p.see("pre", "WHERE total > 400")

	p.open("/#/table?name=lake.sales.customers&tab=snapshots")
	p.see(".state", "No snapshots")
	p.open("/#/table?name=lake.sales.missing")
	p.see("[role=alert]", "Not found", "Request ")
	p.excuse("404")
	p.inspect("error")
}

// longHistory has a line of snapshots with no totals, and then many that are staged on its head.
func (s *site) longHistory(p *tab) {
	const line, staged = 1100, 40
	must(p.t, s.send(p.t.Context(), http.StatusOK, "POST /v1/lake/namespaces/unused/tables", `{"name": "stream", "schema": `+oneColumn+`}`))
	var updates []string
	for id := 1; id <= line+staged; id++ {
		updates = append(updates, fmt.Sprintf(`{"action": "add-snapshot", "snapshot": {"snapshot-id": %d, "parent-snapshot-id": %d,
			"sequence-number": %[1]d, "timestamp-ms": %[3]d, "manifest-list": "%[4]s/%[1]d.avro", "summary": {"operation": "append"}}}`,
			id, min(id-1, line), time.Now().UnixMilli()+int64(id), s.location))
	}
	must(p.t, s.send(p.t.Context(), http.StatusOK, "POST /v1/lake/namespaces/unused/tables/stream", fmt.Sprintf(`{"requirements": [], "updates": [%s,
		{"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": %d}]}`, strings.Join(updates, ","), line)))

	p.signIn("/#/table?name=lake.unused.stream&tab=snapshots")
	p.see(".note", "1,000 of 1,140 snapshots")
	p.see("figure", "recorded no total")
	p.wantCount(".graph > li", 50)
	p.wantCount(".graph > li:has(.named) > svg > path", 5) // the staged ones share five lanes
	p.inspect("history")
	p.click("button", "Show more")
	p.wantCount(".graph circle.lane-0", 100-staged)
}

func markupStaysText(p *tab) {
	asText := func(selectors ...string) {
		p.t.Helper()
		for _, selector := range selectors {
			p.see(selector, markup)
		}
		p.wantCount("main img", 0)
	}
	p.signIn("/#/browse?name=lake.sales")
	asText(".entries")
	p.click(".entries a", markup)
	asText("h1", ".column", "td.wide")
	p.until("document.title.startsWith(%s)", markup)
	p.click("[role=tab]", "Snapshots")
	p.click("summary", "append")
	asText(".badge", "select", "details dt", "details dd")
	p.inspect("markup")
	p.click("[role=tab]", "Details")
	asText("section dt", "section dd")
	p.search(markup)
	asText("h1", ".entries mark")
	p.click("nav a", "Dropped")
	asText("td .name")
	p.see(".command", `lakegate undrop 'lake.payroll."`+markup+`"' --id `)

	// Were a page ever to parse a name, the policy would stop it.
	if _, err := run(p, chromedp.Evaluate[string](script("document.body.innerHTML = %s", markup))); err == nil {
		p.t.Error("the page may turn a string into markup")
	}
	p.excuse("TrustedHTML")
}

func wideNamespace(p *tab) {
	p.signIn("/#/browse?name=lake.wide")
	p.see(".caption", "10,000 items")
	p.wantCount(".entries a", 100)
	p.inspect("wide")
	p.click("button", "Show more")
	p.wantCount(".entries a", 200)
	p.wantFocus("events_0100")

	p.click("input", "Search in wide")
	p.press("s_999")
	p.wantCount(".entries a", 10)
	p.click(".entries a", "events_9999")
	p.see("h1", "events_9999")
	value[bool](p, "history.back(), true")
	p.wantCount(".entries a", 10)

	p.search("events")
	p.see(".note", "stopped early")
	p.search("order")
	p.see("h1", "order")
	p.see(".entries a", "lake / sales / orders", "big_orders")
	p.see(".note", "partner could not be searched")
	p.inspect("search")
}

func upkeep(p *tab) {
	p.signIn("/")
	p.click("nav a", "Doubts")
	p.see("[aria-label=Doubts] tbody tr", "invoices", "partner")
	p.inspect("doubts")
	p.click("nav a", "Dropped")
	p.see("td", "lake.sales.orders_2019", "kept")
	p.inspect("dropped")
	p.click("nav a", "Jobs")
	p.see("[aria-label=Jobs] tbody tr", "done", "3 of 3", "operator")
	p.wantNone("button", "Show more")
	p.inspect("jobs")
	p.click("td a", "check lake.sales")
	p.see("[aria-label=Tables] tr:has(.good)", "lake.sales.orders", markup)
	p.inspect("job")
}

func keyboard(p *tab) {
	p.open("/")
	p.wantFocus("single sign-on")
	p.press(kb.Tab, "operator", kb.Tab, secret, kb.Enter)
	p.see("h1", "Overview")
	p.reload()
	p.see("h1", "Overview")
	for _, stop := range []string{"Skip to content", "Overview", "Catalogs", "Doubts", "Jobs", "Dropped", "Search", "System theme", "Sign out", "Reload"} {
		p.press(kb.Tab)
		p.wantFocus(stop)
		p.until(`getComputedStyle(document.activeElement).outlineStyle === "solid"`)
	}
	p.reload()
	p.see("h1", "Overview")
	p.press(kb.Tab, kb.Enter, kb.Tab)
	p.wantFocus("Reload")

	p.search("orders")
	p.wantFocus("Search for")
	p.press(kb.Tab, kb.Tab)
	p.wantFocus("sales / orders")
	p.press(kb.Enter)
	p.until(`document.activeElement.matches("h1") && document.activeElement.innerText === "orders"`)
	p.press(kb.Tab, kb.Tab, kb.Tab, kb.ArrowRight)
	p.wantFocus("Snapshots")
	p.press(kb.Tab, kb.Tab, kb.Home, kb.ArrowRight)
	p.until(`document.activeElement.ariaValueText.startsWith("4 files")`)
	p.press(kb.Tab, kb.Tab, kb.Enter)
	p.see("details[open]", "total-records")
}

func themes(p *tab) {
	const light, dark = "rgb(246, 248, 250)", "rgb(13, 18, 24)"
	want := func(colour string) {
		p.t.Helper()
		p.until("getComputedStyle(document.body).backgroundColor === %s", colour)
	}
	p.open("/")
	want(light)
	p.prefer("dark")
	want(dark)
	p.click("input", "Light theme")
	want(light)
	p.reload()
	p.see("input:checked", "Light theme")
	want(light)
	p.click("input", "System theme")
	want(dark)
}

func (p *tab) answerProvider(button string) {
	p.t.Helper()
	p.click("button", "single sign-on")
	p.until("location.pathname === '/authorize' && document.readyState === 'complete'")
	p.click("button", button)
}

func (s *site) narrowGrants(p *tab) {
	p.open("/#/browse?name=lake")
	p.answerProvider("ada")
	p.see(".entries a", "sales")
	p.wantCount(".entries a", 1)
	p.until("location.href === %s", s.URL+"/#/browse?name=lake")
	p.wantNone("nav a", "Doubts")
	p.click("nav a", "Overview")
	p.wantCount(".source", 1)
	p.wantNone("main", "finance")
	p.click("nav a", "Dropped")
	p.see("td", "orders_2019")
	p.wantNone("main", "payroll")
	p.search("salaries")
	p.see(".state", "No matches")
	p.open("/#/table?name=lake.payroll.salaries")
	p.see("[role=alert]", "Your grants do not allow this")
	p.excuse("403")

	expired := s.provider.token("ada", -time.Minute)
	value[bool](p, script(`sessionStorage.setItem("lakegate.token", %s), true`, expired))
	p.open("/#/table?name=lake.sales.orders&tab=details")
	p.see("[role=alert]", "Your session has ended")
	p.excuse("401") // for the table,
	p.excuse("401") // and then for whoami
	p.answerProvider("ada")
	p.see(".facts", "checkout")

	if strings.Contains(s.Log(), expired) {
		p.t.Error("the log holds a token")
	}
}

func failedSignIns(p *tab) {
	p.open("/?code=planted&state=guessed")
	p.see("[role=alert]", "did not begin in this tab")
	p.answerProvider("cancel")
	p.see("[role=alert]", "access_denied")

	p.click("button", "single sign-on")
	p.see("button", "ada")
	p.open("/?code=planted&state=guessed")
	p.see("[role=alert]", "did not begin in this tab")

	p.answerProvider("guest")
	p.see("[role=alert]", "Your grants do not allow this")
	p.excuse("403")
	p.excuse("403")
	p.click("button", "Sign out")
	p.see("h1", "Sign in")
}

func emptyAndDown(p *tab, down *atomic.Bool) {
	p.open("/")
	p.see(".user", "No authentication")
	p.click(".source a", "lake")
	p.see(".state", "Nothing here")
	for _, page := range [][2]string{{"Doubts", "No write is in doubt"}, {"Dropped", "No dropped tables"}, {"Jobs", "No jobs yet"}} {
		p.click("nav a", page[0])
		p.see(".state", page[1])
	}
	p.inspect("empty")
	p.open("/#/nowhere")
	p.see(".state", "No such page")

	down.Store(true)
	p.click("nav a", "Overview")
	p.see("[role=alert]", "502")
	p.excuse("502")
	down.Store(false)
	p.click("button", "Try again")
	p.see(".source", "lake")
}
