package console_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/preemptd/preemptd/internal/store"
)

type browser struct {
	t   *testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) browser {
	t.Helper()
	var program string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if program, _ = exec.LookPath(name); program != "" {
			break
		}
	}
	if program == "" {
		t.Fatal("this test needs Chromium on the PATH (on Debian: apt-get install chromium)")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.WindowSize(1280, 900), chromedp.Env("TZ=UTC"), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("ignore-certificate-errors", true), // For the tests' own proxy.
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	ctx, cancel := context.WithTimeout(context.Background(), 8*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return browser{t, ctx}
}

// load runs steps that lead to another page, and checks that its text has each phrase.
func (b browser) load(step chromedp.Action[chromedp.Void], phrases ...string) string {
	b.t.Helper()
	if _, err := chromedp.RunResponse(b.ctx, step); err != nil {
		b.t.Fatal(err)
	}
	text := strings.Join(strings.Fields(evaluate[string](b, `document.body.innerText`)), " ")
	wantPhrases(b.t, text, phrases...)
	if n := evaluate[int](b, `document.querySelectorAll('script:not([src="/ui/zone.js"])').length`); n != 0 {
		b.t.Errorf("the page has %d scripts that are not ours: %s", n, text)
	}
	return text
}

func evaluate[T any](b browser, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

func click(selector string) chromedp.Action[chromedp.Void] {
	return chromedp.Click(chromedp.CSS(selector))
}

func follow(text string) chromedp.Action[chromedp.Void] {
	return chromedp.Click(chromedp.Search(fmt.Sprintf(`//a[text()=%q]`, text)))
}

// submit replaces a field's text and presses Enter.
func submit(selector, text string) chromedp.Action[chromedp.Void] {
	return chromedp.Steps(chromedp.Clear(chromedp.CSS(selector)), chromedp.SendKeys(chromedp.CSS(selector), text+kb.Enter))
}

func (b browser) prefer(scheme string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	if err != nil {
		b.t.Fatal(err)
	}
}

func TestFromLoginToSearchToReasonToWhatIf(t *testing.T) {
	f := newFixture(t)
	snapshot := f.contended("prod", hostile)
	f.decide(snapshot, 0)
	killing := f.decide(snapshot, 20*time.Second)
	viewer := f.token(store.RoleViewer)
	b := startBrowser(t)

	b.load(chromedp.Navigate(f.URL+"/ui/cluster?cluster=prod"), "Sign in")
	b.load(submit("#token", viewer.Token), "Queues", "ads", "batch")
	if cookies := evaluate[string](b, `document.cookie`); cookies != "preemptd_zone=UTC" {
		t.Errorf("a script can read the cookies %q, and not only the zone", cookies)
	}
	b.load(click(".timeline a"), "Who lost, and for whom", "batch ads 1 0.69", "killed", "c2", hostile)

	// The keyboard alone: past the skip link and the logo to the search box.
	b.load(chromedp.KeyEvent(kb.Tab+kb.Tab+kb.Tab+"rank"+kb.Enter),
		"Why is it waiting?", "never fits", killing.Unserved[0].Message, "It waits for the scheduler to kill c2", "Who made room for it?")
	b.load(submit("[name=q]", hostile), hostile, "Why was it preempted?", "killed c2", killing.Events[0].Message)

	b.load(follow("See the node"), "n1", "Before", "After", hostile)
	for _, kind := range []string{"warn", "claimed"} {
		ratio := evaluate[float64](b, `(r => r.getBBox().width / r.ownerSVGElement.clientWidth)(document.querySelector("rect.`+kind+`"))`)
		if ratio < 0.49 || ratio > 0.51 {
			t.Errorf("the %s block takes %.2f of its node, want half", kind, ratio)
		}
	}

	b.load(follow("What if"), "Decide this round again")
	b.load(click("[name=replay]"), "identical to the stored decision")
	b.load(submit("#grace", "soon"), "Nothing was replayed", "must be a duration")
	b.load(submit("#grace", "2m"), "Would have had another order", f.start.Add(2*time.Minute).UTC().Format(time.DateTime))
	b.load(submit("#minRuntime", "24h"), "Victims 1 → 0", "Would have been spared", "c2 "+hostile)

	backgrounds := map[string]bool{}
	for _, scheme := range []string{"light", "dark"} {
		b.prefer(scheme)
		backgrounds[evaluate[string](b, `getComputedStyle(document.body).backgroundColor`)] = true
	}
	if len(backgrounds) != 2 {
		t.Errorf("light and dark have the backgrounds %v", backgrounds)
	}

	// Another site's link comes without the cookie, and its form cannot sign us out.
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><a href="%[1]s/ui/search?q=c2">link</a><form method=post action="%[1]s/ui/logout"><button>Go</button></form>`, f.URL)
	}))
	defer other.Close()
	otherURL := strings.Replace(other.URL, "127.0.0.1", "localhost", 1)
	b.load(chromedp.Navigate(otherURL))
	b.load(click("button"), "another website")
	b.load(chromedp.Navigate(otherURL))
	b.load(follow("link"), "You came from another site")
	b.load(follow("continue"), "Why was it preempted?")

	b.load(click("#sign-out"), "Sign in")
	b.load(chromedp.Navigate(f.URL+"/ui/search?q=c2"), "Sign in")
}
