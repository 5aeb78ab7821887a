package console

import (
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/preemptd/preemptd/client"
)

const (
	cookieName    = "preemptd_token"
	reasonCookie  = "preemptd_ended"
	loginLasts    = 12 * time.Hour
	maxLoginBytes = 16 << 10
)

type loginView struct {
	Next, Problem string
	// Linked is set after a link from another site, which is followed without the cookie.
	Linked bool
}

func tokenOf(r *http.Request) string {
	if cookie, err := r.Cookie(cookieName); err == nil {
		return cookie.Value
	}
	return ""
}

// setToken stores a token in the browser, or removes it if it is empty.
func setToken(w http.ResponseWriter, r *http.Request, token string) {
	cookie := &http.Cookie{
		Name: cookieName, Value: token, Path: "/ui", MaxAge: int(loginLasts.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteStrictMode,
		// Behind a proxy that ends TLS, the form's origin still tells.
		Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	}
	if token == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(w, cookie)
}

// askForLogin ends a session. The reason goes in a cookie, since in the address any site could put words on our page.
func askForLogin(w http.ResponseWriter, r *http.Request, refused error) {
	if tokenOf(r) != "" {
		setToken(w, r, "")
		setReason(w, url.QueryEscape(problemOf(refused).Detail), time.Minute)
	}
	http.Redirect(w, r, "/ui/login?next="+url.QueryEscape(r.URL.RequestURI()), http.StatusSeeOther)
}

func setReason(w http.ResponseWriter, reason string, lasts time.Duration) {
	http.SetCookie(w, &http.Cookie{Name: reasonCookie, Value: reason, Path: "/ui/login", MaxAge: int(lasts.Seconds()), HttpOnly: true, SameSite: http.SameSiteStrictMode})
}

// mayRead asks the API whether a token can read what the console shows.
func (c *console) mayRead(r *http.Request, token string) (*client.Client, error) {
	api, err := c.connect(r, token)
	if err != nil {
		return nil, refusal(http.StatusUnauthorized, err.Error())
	}
	_, err = api.Clusters(r.Context(), client.ListQuery{Limit: 1})
	return api, err
}

// forBrowser trades a token for one that can only read. A browser sends its cookie to every
// port of the host, so whoever runs another server there could collect one that orders kills.
func (c *console) forBrowser(r *http.Request, token string) (string, error) {
	api, err := c.mayRead(r, token)
	if err != nil {
		return "", err
	}
	if holder, err := api.WhoAmI(r.Context()); err != nil || holder.Open || holder.Role == "viewer" {
		return token, err
	}
	issued, err := api.IssueViewerToken(r.Context())
	if err != nil {
		return "", err
	}
	return issued.Token, nil
}

func (c *console) showLogin(w http.ResponseWriter, r *http.Request) {
	next := withinConsole(r.URL.Query().Get("next"))
	if _, err := c.mayRead(r, tokenOf(r)); err == nil {
		http.Redirect(w, r, next, http.StatusSeeOther)
		return
	}
	view := loginView{Next: next, Linked: fromAnotherSite(r)}
	if ended, err := r.Cookie(reasonCookie); err == nil {
		reason, _ := url.QueryUnescape(ended.Value)
		view.Problem = "You were signed out: " + reason + "."
		setReason(w, "", -time.Second)
	}
	render(w, r, loginPage(http.StatusOK, view))
}

func (c *console) logIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxLoginBytes)
	if err := r.ParseForm(); err != nil {
		render(w, r, problemPage(refusal(http.StatusBadRequest, "The form could not be read: "+err.Error())))
		return
	}
	token, next := strings.TrimSpace(r.PostForm.Get("token")), withinConsole(r.PostForm.Get("next"))
	token, err := c.forBrowser(r, token)
	switch status := statusOf(err); status {
	case http.StatusOK:
		setToken(w, r, token)
		http.Redirect(w, r, next, http.StatusSeeOther)
	case http.StatusUnauthorized, http.StatusForbidden:
		render(w, r, loginPage(status, loginView{Next: next, Problem: "That token was refused: " + problemOf(err).Detail + "."}))
	default:
		render(w, r, problemPage(err))
	}
}

func logOut(w http.ResponseWriter, r *http.Request) {
	setToken(w, r, "")
	http.Redirect(w, r, "/ui/login", http.StatusSeeOther)
}

func loginPage(status int, view loginView) *page {
	return &page{template: "login", status: status, Title: "Sign in", Bare: true, View: view}
}

// withinConsole keeps a link to the login from sending its user anywhere else.
func withinConsole(next string) string {
	target, err := url.Parse(next)
	if err != nil {
		return "/ui/"
	}
	within := url.URL{Path: path.Clean(target.Path), RawQuery: target.RawQuery}
	if !strings.HasPrefix(within.Path, "/ui/") || within.Path == "/ui/login" {
		return "/ui/"
	}
	return within.String()
}
