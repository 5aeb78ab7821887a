package console_test

import (
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

func (b browser) set(selector, value string) {
	b.t.Helper()
	evaluate[string](b, fmt.Sprintf(`document.querySelector(%q).value = %q`, selector, value))
}

func call[P, R any](b browser, command cdp.Command[P, R], parameters P) R {
	b.t.Helper()
	result, err := chromedp.Call(b.ctx, command, parameters)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

// One browser serves all of these, because starting it takes longer than they do.
func TestEverydayJobsInABrowser(t *testing.T) {
	f := newFixture(t)
	b := startBrowser(t)
	open := func(path string, phrases ...string) string {
		t.Helper()
		return b.load(chromedp.Navigate(f.URL+path), phrases...)
	}

	// c2 is warned for rank, and killed for another app. Then a later container of its app is warned and let off eleven times.
	s := inDepartments(f.contended("prod", "sweep"))
	f.decide(s, 0)
	s.Apps[1].ID = "second"
	killing := f.decide(s, 20*time.Second)
	for i := range time.Duration(11) {
		later := inDepartments(f.contended("prod", "sweep"))
		later.Apps[0].Containers[1].ID = "later"
		f.decide(later, time.Minute+2*i*time.Second)
		later.Apps[1].Requests = nil
		f.decide(later, time.Minute+(2*i+1)*time.Second)
	}
	text := open("/ui/search?q=sweep", "In all, app sweep of cluster prod has lost 0.69 GPU-hours in 1 container. Why was it preempted? killed c2", "See them all")
	wantPhrases(t, text, "To make room for second in ads At first for rank in ads")
	b.load(follow("See the node"), killing.Events[0].Message, "c2 was first chosen for rank (r1), in decision 1. Its room then went to second (r1).")
	b.load(follow("decision 1"), "c2 was first chosen for rank (r1), in decision 1. Its room then went to second (r1).", "by fit for rank")
	b.load(follow("What if"))
	b.set("#governed", "gpus")
	b.load(click("[name=replay]"), "With governed: gpus", "governed names gpus")

	blind := f.contended("blind", "other")
	blind.Policy.Selectors, blind.Apps[1].ID = []string{"fifo"}, "hopeful"
	f.start = time.Now()
	f.decide(blind, 0)
	open("/ui/search?q=hopeful", "The app hopeful in cluster blind waits for 2 containers", "[fifo]", "they explain no waits")
	open("/ui/waiting?cluster=blind", "No wait is explained", "[fifo]")
	b.load(submit("[name=q]", "hopefull"), "This id is unknown", "Did you mean the app hopeful in blind?")

	// The scheduler of prod stopped an hour ago by its own clock.
	if text := open("/ui/", "ago expired"); strings.Count(text, "expired") != 1 {
		t.Errorf("only one cluster has expired: %s", text)
	}
	for _, page := range []string{"cluster", "waiting", "queues", "cost", "preemptions", "shadow", "decisions", "what-if"} {
		open("/ui/"+page+"?cluster=prod", "and has expired. Nothing is preempted until the scheduler calls again.")
		open("/ui/"+page+"?cluster=prdo", "There is no such cluster", "blind", "prod")
	}

	open("/ui/preemptions?cluster=prod")
	b.load(submit("[name=queue]", "research"), "killed c2 of sweep batch")
	// The first page after a journey loads itself again, and from then on times are shown and typed in the new zone.
	call(b, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Kolkata"})
	if _, err := chromedp.Run(b.ctx, chromedp.Steps(
		chromedp.Evaluate[chromedp.Void](`location.reload()`), chromedp.WaitVisible(chromedp.Search(`//footer[contains(., "in Asia/")]`)),
	)); err != nil {
		t.Fatal(err)
	}
	killed := killing.Time.In(time.FixedZone("", 330*60))
	open("/ui/preemptions?cluster=prod&queue=research", killed.Add(-20*time.Second).Format(time.DateTime))
	evaluate[bool](b, `document.querySelector(".period details").open = true`)
	since, until := killed.Add(-2*time.Minute).Format("2006-01-02T15:04"), killed.Add(time.Minute).Format("2006-01-02T15:04")
	b.set("[name=since]", until)
	b.set("[name=until]", since)
	b.load(click("#set-period"), ") Since must not be after Until.")
	kept := evaluate[string](b, `[...document.querySelectorAll(".filters input:not([type=hidden])")].map(e => e.value + (e.ariaInvalid ? "!" : "")).join()`)
	if want := until + "!," + since + ",research,"; kept != want {
		t.Errorf("the form has %q, want %q", kept, want)
	}
	b.set("[name=since]", since)
	b.set("[name=until]", until)
	b.load(click("#set-period"), "killed c2 of sweep batch")
	b.load(click("#filter"), "killed c2 of sweep batch")
}

func TestEveryPageFitsAPhone(t *testing.T) {
	f := newFixture(t)
	const app = "a-team-with-a-long-name/StatefulSet/sweep-over-many-learning-rates"
	f.killAt(f.start, app)
	s := inDepartments(f.contended("prod", app))
	s.Apps[0].Containers[1].ID = "a-team-with-a-long-name/sweep-over-many-learning-rates-12/0b7e2c1a-53c4-4f0e-9d57-8a1f6c3e2b90"
	decision := decisionPath(f.decide(s, 2*time.Minute))
	s.Policy.ObserveOnly = new(true)
	f.decide(s, 3*time.Minute)
	f.Decide(t, patient("patient", 0))
	f.Decide(t, servicetest.Placed("placed", 0))

	b := startBrowser(t)
	call(b, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: 390, Height: 844, DeviceScaleFactor: 1})
	for path, main := range map[string][]string{
		"/ui/":                                        {"Last decision", "Unserved requests"},
		"/ui/cluster?cluster=prod":                    {"Queue Used Guaranteed Pending", "Taken from For Containers GPU-hours"},
		"/ui/cluster?cluster=placed":                  {"Queue Used Guaranteed Pending"},
		"/ui/waiting?cluster=prod":                    {"never fits", "Room would be made"},
		"/ui/waiting?cluster=patient":                 {"at the latest", "Idle so far"},
		"/ui/queues?cluster=prod":                     {"Hours below"},
		"/ui/queues?cluster=prod&queue=research":      {"Hours below guarantee"},
		"/ui/cost?cluster=prod&by=app":                {"App GPU-hours lost GPU-hours caused"},
		"/ui/cost?cluster=prod&shadow=true":           {"Queue GPU-hours lost GPU-hours caused"},
		"/ui/preemptions?cluster=prod":                {"Began Container and app For Lost"},
		"/ui/shadow?cluster=prod":                     {"would have been preempted"},
		"/ui/decisions?cluster=prod":                  {"Decision Time New events"},
		"/ui/what-if?cluster=prod&replay=1":           {"Queue Victims GPU-hours"},
		"/ui/search?q=" + app:                         {"Why was it preempted?"},
		decision:                                      {"Before After"},
		decision + "/unserved":                        {"never fits"},
		decision + "/what-if?replay=1&minRuntime=24h": {"Container App At stake"},
	} {
		b.load(chromedp.Navigate(f.URL+path), main...)
		beyond := evaluate[string](b, `[...document.querySelectorAll("body *:not(svg *)")]
			.filter(e => e.getBoundingClientRect().right > 390.5 || e.matches(".scroll, html") && e.scrollWidth > e.clientWidth)
			.slice(0, 3).map(e => e.tagName + " " + e.innerText?.slice(0, 40)).join("; ")`)
		if beyond != "" {
			t.Errorf("%s is off the screen in: %s", path, beyond)
		}
	}

	for _, path := range []string{decision + "/what-if", "/ui/what-if?cluster=prod"} {
		b.load(chromedp.Navigate(f.URL + path))
		b.load(submit("#minRuntime", "24h"), "Victims")
		if at := evaluate[[]float64](b, `(r => [r.top, r.bottom])(document.querySelector("#result .figures").getBoundingClientRect())`); at[0] < 0 || at[1] > 844 {
			t.Errorf("%s has its result at %v, off the screen", path, at)
		}
	}

	// Its scheduler states no units, so memory has all its digits.
	s = f.contended("bytes", "sweep")
	s.Nodes[0].Capacity["memory"], s.Apps[0].Containers[0].Resources = 2<<40, wire.Resources{"gpu": 4, "memory": 1 << 40}
	b.load(chromedp.Navigate(f.URL+decisionPath(f.decide(s, 0))), "1,099,511,627,776")
	if least := evaluate[float64](b, `Math.min(...[...document.querySelectorAll(".gauges svg")].map(e => e.clientWidth))`); least < 120 {
		t.Errorf("a node's bar is %v pixels wide", least)
	}
}

func TestSigningInBehindAnHTTPSProxyUntilTheCookieOrTheTokenExpires(t *testing.T) {
	f := newFixture(t)
	f.killAt(f.start, "sweep")
	viewer := f.token(store.RoleViewer)
	service, err := url.Parse(f.URL)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httptest.NewTLSServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(service)
		r.SetXForwarded()
		r.Out.Host = r.In.Host
	}})
	defer proxy.Close()
	b := startBrowser(t)
	const page = "/ui/cost?by=app&cluster=prod"
	signIn := func() {
		t.Helper()
		b.load(chromedp.Navigate(proxy.URL+page), "Sign in")
		b.load(submit("#token", viewer.Token), "sweep in batch")
		if at := evaluate[string](b, `location.href`); at != proxy.URL+page {
			t.Errorf("signing in leads to %s", at)
		}
	}
	cookies := func() []*network.Cookie {
		return slices.DeleteFunc(call(b, network.GetCookies, network.GetCookiesParams{}).Cookies, func(c *network.Cookie) bool { return c.Name == "preemptd_zone" })
	}

	signIn()
	cookie := cookies()[0]
	if left := time.Until(time.Unix(int64(cookie.Expires), 0)); !cookie.Secure || !cookie.HTTPOnly || left < 11*time.Hour || left > 12*time.Hour {
		t.Errorf("the cookie is %+v", cookie)
	}
	b.load(follow("What if"))
	b.load(click("[name=replay]"), "With the same policy")

	// Twelve hours pass.
	call(b, network.SetCookie, network.SetCookieParams{
		Name: cookie.Name, Value: cookie.Value, URL: proxy.URL, Path: cookie.Path, Secure: new(true), Expires: cdp.TimeSinceEpoch(time.Now().Unix() - 1),
	})
	signIn()
	servicetest.Exec(t, f.DatabaseURL, `UPDATE tokens SET expires_at = now()`)
	b.load(follow("Overview"), "Sign in", "You were signed out: the token is not valid: it expired at")
	if left := cookies(); len(left) != 0 {
		t.Errorf("the cookie of an expired token is kept: %+v", left[0])
	}
	b.load(submit("#token", viewer.Token), "That token was refused: the token is not valid: it expired at")
}
