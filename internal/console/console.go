// Package console is the console: pages rendered on the server. Its one script only tells it the reader's time zone.
//
// It reads through the API's handler with its user's token, so it holds no SQL
// and no rule about who may see what.
package console

import (
	"embed"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/preemptd/preemptd/internal/chart"
)

//go:embed static templates
var files embed.FS

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

type console struct {
	api http.Handler
	// drawing admits one stored snapshot at a time, as each may be hundreds of megabytes.
	drawing *semaphore.Weighted
}

// Handler serves the console. Requests must keep their /ui/ prefix.
func Handler(api http.Handler) http.Handler {
	c := &console{api: api, drawing: semaphore.NewWeighted(1)}
	mux := http.NewServeMux()
	mux.Handle("GET /ui/{$}", c.serve(clustersPage))
	mux.Handle("GET /ui/cluster", c.serve(ofOneCluster(clusterPage)))
	mux.Handle("GET /ui/search", c.serve(searchPage))
	mux.Handle("GET /ui/waiting", c.serve(waitingPage))
	mux.Handle("GET /ui/preemptions", c.serve(preemptionsPage))
	mux.Handle("GET /ui/shadow", c.serve(shadowPage))
	mux.Handle("GET /ui/queues", c.serve(ofOneCluster(usagePage)))
	mux.Handle("GET /ui/cost", c.serve(ofOneCluster(costPage)))
	mux.Handle("GET /ui/cost.csv", c.serve(ofOneCluster(costSheet)))
	mux.Handle("GET /ui/what-if", c.serve(ofOneCluster(comparisonPage)))
	mux.Handle("GET /ui/decisions", c.serve(decisionsPage))
	mux.Handle("GET /ui/decisions/{id}", c.serve(c.nodesPage))
	mux.Handle("GET /ui/decisions/{id}/unserved", c.serve(c.unservedPage))
	mux.Handle("GET /ui/decisions/{id}/what-if", c.serve(whatIfPage))
	mux.HandleFunc("GET /ui/login", c.showLogin)
	mux.HandleFunc("POST /ui/login", c.logIn)
	mux.HandleFunc("POST /ui/logout", logOut)
	for _, name := range []string{"console.css", "icon.svg", "zone.js"} {
		mux.HandleFunc("GET /ui/"+name, func(w http.ResponseWriter, r *http.Request) {
			http.ServeFileFS(w, r, files, "static/"+name)
		})
	}
	mux.HandleFunc("GET /ui/chart.css", func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "chart.css", time.Time{}, strings.NewReader(chart.Styles))
	})
	mux.HandleFunc("GET /ui/", func(w http.ResponseWriter, r *http.Request) {
		render(w, r, problemPage(refusal(http.StatusNotFound, "The console has no such page.")))
	})
	return guard(http.NewCrossOriginProtection().Handler(mux))
}

// guard lets another website link to a page, and do nothing else with it. The
// cookie's SameSite is not enough: an open service has no cookie.
func guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		if fromAnotherSite(r) && r.Header.Get("Sec-Fetch-Dest") != "document" {
			http.Error(w, "Another website may only link to the console.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// fromAnotherSite includes other ports and subdomains, which SameSite does not.
func fromAnotherSite(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return site == "cross-site" || site == "same-site"
}
