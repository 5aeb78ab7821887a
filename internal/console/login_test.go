package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/store"
)

func (f *fixture) logIn(token, next string, headers ...string) reply {
	return f.send(http.MethodPost, "/ui/login", url.Values{"token": {token}, "next": {next}}.Encode(), headers...)
}

func TestOpenServiceHasNoLogin(t *testing.T) {
	f := newFixture(t)
	if r := f.expect("/ui/login", http.StatusSeeOther); r.header.Get("Location") != "/ui/" {
		t.Errorf("the login leads to %q", r.header.Get("Location"))
	}
	stale := f.send(http.MethodGet, "/ui/", "", "Cookie", "preemptd_token=of-another-database")
	if !strings.Contains(stale.header.Get("Set-Cookie"), "Max-Age=0") {
		t.Errorf("a stale cookie is kept: %v", stale.header)
	}
}

func TestOpenServiceKeepsTheConsoleToItsOwnMachine(t *testing.T) {
	f := newFixture(t)
	f.decide(f.contended("prod", "sweep"), 0)
	for header, status := range map[string]int{
		"Host": http.StatusMisdirectedRequest, "Forwarded": http.StatusForbidden, "X-Forwarded-For": http.StatusForbidden,
	} {
		if r := f.send(http.MethodGet, "/ui/", "", header, "example.com"); r.status != status || strings.Contains(r.html, "prod") {
			t.Errorf("with a foreign %s, got %d: %s", header, r.status, r.text())
		}
	}
}

func TestLoginRefusesWhatCannotRead(t *testing.T) {
	f := newFixture(t)
	for token, status := range map[string]int{
		"":                                   http.StatusUnauthorized,
		"pmd_wrong":                          http.StatusUnauthorized,
		"two\nlines":                         http.StatusUnauthorized,
		strings.Repeat("long", 8<<10):        http.StatusBadRequest,
		f.token(store.RoleApp, "prod").Token: http.StatusForbidden,
	} {
		r := f.logIn(token, "")
		if r.status != status || r.header.Get("Set-Cookie") != "" || token != "" && strings.Contains(r.html, token) {
			t.Errorf("%.20q: got %d and the cookie %q, want %d, no cookie and no echo", token, r.status, r.header.Get("Set-Cookie"), status)
		}
	}
}

func TestLoginSetsAGuardedCookieAndStaysInTheConsole(t *testing.T) {
	f := newFixture(t)
	token := f.token(store.RoleViewer).Token
	for next, want := range map[string]string{
		"/ui/search?q=a%2Fb":       "/ui/search?q=a%2Fb",
		"https://example.com/":     "/ui/",
		"//example.com/ui/cluster": "/ui/cluster",
		`/ui/../\example.com`:      "/ui/",
		"/ui/login":                "/ui/",
	} {
		if got := f.logIn(token, next).header.Get("Location"); got != want {
			t.Errorf("next=%s leads to %q, want %q", next, got, want)
		}
	}
	pasted := f.logIn(" "+token+"\r\n", "", "Origin", strings.Replace(f.URL, "http:", "https:", 1), "Sec-Fetch-Site", "same-origin")
	cookie, err := http.ParseSetCookie(pasted.header.Get("Set-Cookie"))
	if err != nil || cookie.Value != token || !cookie.HttpOnly || !cookie.Secure || cookie.SameSite != http.SameSiteStrictMode {
		t.Errorf("the cookie is %v: %v", cookie, err)
	}
}

func TestTheBrowserKeepsOnlyTheRightToRead(t *testing.T) {
	f := newFixture(t)
	for _, role := range []store.Role{store.RoleAdmin, store.RoleScheduler} {
		typed := f.token(role, "prod")
		cookie, err := http.ParseSetCookie(f.logIn(typed.Token, "").header.Get("Set-Cookie"))
		if err != nil {
			t.Fatal(err)
		}
		holder, err := f.Store.Authenticate(t.Context(), cookie.Value)
		if err != nil || holder.Role != store.RoleViewer || holder.Sees("other") || !holder.Sees("prod") {
			t.Errorf("the cookie of a %s is for %+v: %v", role, holder, err)
		}
		if _, err := f.Store.RevokeToken(t.Context(), typed.ID, false); err != nil {
			t.Fatal(err)
		}
		if r := f.send(http.MethodGet, "/ui/", "", "Cookie", "preemptd_token="+cookie.Value); r.status != http.StatusSeeOther {
			t.Errorf("after the %s was revoked, the console answers with %d", role, r.status)
		}
	}

	brief, err := f.Store.CreateToken(t.Context(), store.Grant{Name: "brief", Role: store.RoleAdmin, TTL: time.Hour})
	if err != nil {
		t.Fatal(err)
	}
	issued, err := f.Store.IssueToken(t.Context(), store.Caller{TokenID: brief.ID}, store.Grant{Role: store.RoleViewer, TTL: 12 * time.Hour})
	if err != nil || !issued.ExpiresAt.Equal(brief.ExpiresAt) {
		t.Errorf("the viewer's token ends at %s, and its issuer at %s: %v", issued.ExpiresAt, brief.ExpiresAt, err)
	}
}

func TestPagesShowOnlyTheTokensClusters(t *testing.T) {
	f := newFixture(t)
	f.decide(f.contended("mine", "sweep"), 0)
	hidden := f.decide(f.contended("theirs", "secret-app"), 0)
	viewer := f.token(store.RoleViewer, "mine")
	get := func(path string) reply {
		return f.send(http.MethodGet, path, "", "Cookie", "preemptd_token="+viewer.Token)
	}

	for _, path := range []string{"/ui/", "/ui/search?q=c2", "/ui/search?q=rank", "/ui/preemptions", "/ui/decisions", "/ui/waiting"} {
		if text := get(path).text(); !strings.Contains(text, "mine") || strings.Contains(text, "theirs") {
			t.Errorf("%s shows: %s", path, text)
		}
	}
	decision := fmt.Sprint("/ui/decisions/", hidden.ID)
	for _, path := range []string{"/ui/cluster?cluster=theirs", decision, decision + "/unserved", decision + "/what-if?replay=1"} {
		if r := get(path); r.status != http.StatusNotFound && r.status != http.StatusForbidden {
			t.Errorf("%s has the status %d: %s", path, r.status, r.text())
		}
	}
	if r := get("/clusters"); r.status != http.StatusUnauthorized {
		t.Errorf("the API answers the cookie with %d", r.status)
	}
	if _, err := f.Store.RevokeToken(t.Context(), viewer.ID, false); err != nil {
		t.Fatal(err)
	}
	if r := get("/ui/"); !strings.HasPrefix(r.header.Get("Location"), "/ui/login") {
		t.Errorf("a revoked token gets %d: %s", r.status, r.text())
	}
	reason, _, _ := strings.Cut(get("/ui/").header.Values("Set-Cookie")[1], ";")
	wantPhrases(t, f.send(http.MethodGet, "/ui/login", "", "Cookie", reason).text(), "You were signed out: the token is not valid: it was revoked at")
}

func TestAnotherSiteCanOnlyLink(t *testing.T) {
	f := newFixture(t)
	whatIf := fmt.Sprintf("/ui/decisions/%d/what-if?replay=1&grace=1m", f.decide(f.contended("prod", "sweep"), 0).ID)
	for _, site := range []string{"cross-site", "same-site"} {
		for _, use := range []string{"image", "iframe", "script", "empty"} {
			if r := f.send(http.MethodGet, whatIf, "", "Sec-Fetch-Site", site, "Sec-Fetch-Dest", use); r.status != http.StatusForbidden {
				t.Errorf("a %s %s gets %d", site, use, r.status)
			}
		}
		linked := f.send(http.MethodGet, whatIf, "", "Sec-Fetch-Site", site, "Sec-Fetch-Dest", "document")
		wantPhrases(t, linked.text(), "grace was 15s", "Decide this round again")
		wantPhrases(t, linked.header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
		if r := f.logIn("any", "", "Sec-Fetch-Site", site, "Sec-Fetch-Dest", "document"); r.status != http.StatusForbidden {
			t.Errorf("a %s login gets %d", site, r.status)
		}
	}
}
