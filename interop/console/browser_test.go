//go:build interop

package console

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/interop/rig"
)

const patience = 2 * time.Minute

func startChromium(t *testing.T) context.Context {
	rig.Run(t, "chromium/run", "--install")
	ctx, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()),
		chromedp.ExecPath(filepath.Join(rig.Root(t), "interop/testbed/chromium/run")), chromedp.WSURLReadTimeout(patience))
	t.Cleanup(stop)
	ctx, closeBrowser := chromedp.NewContext(ctx)
	t.Cleanup(closeBrowser)
	must(t, chromedp.Do(ctx))
	return ctx
}

// tab is a browser tab with storage of its own. Its test fails if the page logs anything, breaks
// its security policy, opens a dialog, or asks another origin for anything.
type tab struct {
	t       *testing.T
	ctx     context.Context
	origins []string // the console's first

	mu         sync.Mutex
	complaints []string
}

func newTab(browser context.Context, t *testing.T, origins ...string) *tab {
	ctx, closeTab := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	p := &tab{t: t, ctx: ctx, origins: origins}
	must(t, chromedp.Listen(ctx, p.watch))
	t.Cleanup(func() {
		closeTab()
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, complaint := range p.complaints {
			t.Errorf("the browser reports: %s", complaint)
		}
	})
	p.resize(1280, 860)
	p.prefer("light")
	return p
}

func (p *tab) watch(event any) {
	var complaint string
	switch e := event.(type) {
	case *log.EventEntryAdded:
		if e.Entry.Level != log.EntryLevelVerbose {
			complaint = e.Entry.Text + " " + e.Entry.URL
		}
	case *runtime.EventConsoleAPICalled:
		complaint = "console." + string(e.Type)
	case *runtime.EventExceptionThrown:
		complaint = (&chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails}).Error()
	case *page.EventJavascriptDialogOpening:
		complaint = "a dialog: " + e.Message
	case *network.EventRequestWillBeSent:
		ours := func(origin string) bool { return strings.HasPrefix(e.Request.URL, origin+"/") }
		if !slices.ContainsFunc(p.origins, ours) && !strings.HasPrefix(e.Request.URL, "data:") {
			complaint = "a request for " + e.Request.URL
		}
	}
	if complaint != "" {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.complaints = append(p.complaints, complaint)
	}
}

// excuse waits for the browser to complain of something that the test has caused.
func (p *tab) excuse(part string) {
	p.t.Helper()
	p.eventually("a complaint of "+part, func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		i := slices.IndexFunc(p.complaints, func(c string) bool { return strings.Contains(c, part) })
		if i >= 0 {
			p.complaints = slices.Delete(p.complaints, i, i+1)
		}
		return i >= 0
	})
}

func (p *tab) eventually(what string, holds func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("still waiting for %s, on this page:\n%.3000s", what, value[string](p, "location.href + '\\n' + document.body.innerText"))
		}
	}
}

func run[T any](p *tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func (p *tab) do(action chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	_, err := run(p, action)
	must(p.t, err)
}

func value[T any](p *tab, expression string) T {
	p.t.Helper()
	v, err := run(p, chromedp.Evaluate[T](expression))
	must(p.t, err)
	return v
}

// until waits for a JavaScript expression to hold, even across a navigation. Each %s is one of args, quoted.
func (p *tab) until(format string, args ...any) {
	p.t.Helper()
	expression := script(format, args...)
	p.eventually(expression, func() bool {
		holds, _ := run(p, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		return holds
	})
}

func script(format string, args ...any) string {
	quoted := make([]any, len(args))
	for i, arg := range args {
		quoted[i], _ = json.Marshal(arg) // strings and numbers always encode
	}
	return fmt.Sprintf(format, quoted...)
}

// find is the first element of a selector that has a text.
const find = `[...document.querySelectorAll(%s)].find((e) => (e.innerText + e.ariaLabel).includes(%s))`

func (p *tab) see(selector string, texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		p.until(find, selector, text)
	}
}

func (p *tab) wantCount(selector string, n int) {
	p.t.Helper()
	p.until("document.querySelectorAll(%s).length === %s", selector, n)
}

func (p *tab) wantNone(selector, text string) {
	p.t.Helper()
	if value[bool](p, script("Boolean("+find+")", selector, text)) {
		p.t.Errorf("%s shows %q", selector, text)
	}
}

func (p *tab) wantFocus(text string) {
	p.t.Helper()
	p.until("document.activeElement !== document.body && (document.activeElement.innerText + document.activeElement.ariaLabel).includes(%s)", text)
}

// click uses the mouse, and so fails on what is covered or has no size.
func (p *tab) click(selector, text string) {
	p.t.Helper()
	p.see(selector, text)
	at := value[[]float64](p, script(`((e) => {
		e.scrollIntoView({block: "center"});
		const box = e.getClientRects()[0];
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(`+find+`)`, selector, text))
	p.do(chromedp.MouseClickXY(at[0], at[1]))
}

func (p *tab) press(keys ...string) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(strings.Join(keys, "")))
}

// open goes to an address, as a link would. The caller waits for what it wants to see.
func (p *tab) open(path string) {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, page.Navigate, page.NavigateParams{URL: p.origins[0] + path})
	must(p.t, err)
}

func (p *tab) reload() { p.t.Helper(); p.do(chromedp.Reload()) }

func (p *tab) resize(width, height int64) {
	p.t.Helper()
	p.do(chromedp.EmulateViewport(width, height))
}

// prefer sets the system's theme.
func (p *tab) prefer(scheme string) {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	must(p.t, err)
}

// inspect checks that the page fits a phone, and takes its pictures if they are wanted.
func (p *tab) inspect(name string) {
	p.t.Helper()
	p.photograph(name)
	p.resize(390, 860)
	p.until("innerWidth === 390 && document.documentElement.scrollWidth <= innerWidth")
	p.photograph(name + "-narrow")
	p.resize(1280, 860)
	p.until("innerWidth === 1280")
}

func (p *tab) photograph(name string) {
	p.t.Helper()
	folder := os.Getenv("LAKEGATE_SCREENSHOTS")
	if folder == "" {
		return
	}
	for _, scheme := range []string{"dark", "light"} {
		p.prefer(scheme)
		picture, err := run(p, chromedp.CaptureScreenshot())
		must(p.t, err)
		must(p.t, os.WriteFile(filepath.Join(folder, name+"-"+scheme+".png"), picture, 0o600))
	}
}
