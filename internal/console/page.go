package console

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"html/template"
	"io/fs"
	"log/slog"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/chart"
	"github.com/preemptd/preemptd/internal/explain"
	"github.com/preemptd/preemptd/internal/text/terminal"
	"github.com/preemptd/preemptd/wire"
)

// visit is one request for a page.
type visit struct {
	ctx     context.Context
	api     *client.Client
	request *http.Request
	query   url.Values
	// cluster is the one that the query names. Its name is empty if that names none.
	cluster wire.ClusterSummary
	teller  *explain.Teller
	zone    *time.Location
}

// page is what the layout shows around one template's View.
type page struct {
	template string
	status   int
	// teller is nil for a page that tells nothing of a cluster.
	teller *explain.Teller

	Title string
	// Tab places the page among the tabs of Cluster, if that has a name.
	Tab     string
	Cluster wire.ClusterSummary
	// Search fills the search box, which a Bare page lacks.
	Search   string
	Bare     bool
	SignedIn bool
	View     any
	// Zone is that of its times. Reloads is set if loading it again for another does nothing more.
	Zone    string
	Reloads bool
	// Carried is the part of its address that holds on every tab.
	Carried url.Values

	// download, if set, is sent as a file of CSV named Title, in place of a page.
	download [][]string
}

// Link leads to another tab, for the same period and partition. The pairs are more parameters.
func (p *page) Link(path string, pairs ...string) string {
	query := maps.Clone(p.Carried)
	for pair := range slices.Chunk(pairs, 2) {
		query.Set(pair[0], pair[1])
	}
	return path + "?" + query.Encode()
}

// UpToLastDecision leads to the day before a cluster fell silent.
func (p *page) UpToLastDecision() string {
	last := p.Cluster.LastDecision.Time
	return period{since: last.Add(-day), until: last.Add(time.Second)}.link("/ui/cluster", p.Cluster.Cluster)
}

var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("layout.html").Funcs(formats(&explain.Teller{})).ParseFS(files, "templates/shared/*.html"))
	template.Must(shared.New("charts").Parse(chart.Templates))
	names, _ := fs.Glob(files, "templates/*.html")
	pages := map[string]*template.Template{}
	for _, name := range names {
		pages[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return pages
})

func (c *console) serve(build func(*visit) (*page, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		api, err := c.connect(r, tokenOf(r))
		if err != nil {
			askForLogin(w, r, err)
			return
		}
		v := &visit{ctx: r.Context(), api: api, request: r, query: r.URL.Query(), zone: zoneOf(r)}
		v.teller = explain.NewTeller(v.ctx, api, v.when)
		p, err := v.findCluster()
		if p == nil && err == nil {
			p, err = build(v)
		}
		switch statusOf(err) {
		case http.StatusOK:
			if p.teller = v.teller; p.Tab != "" {
				p.Cluster = v.cluster
			}
			// A page that reloads itself no longer comes from another site, and would start its replay.
			p.Carried, p.Reloads = v.carried(), !v.query.Has("replay")
			render(w, r, p)
		case http.StatusUnauthorized:
			askForLogin(w, r, err)
		default:
			render(w, r, problemPage(err))
		}
	}
}

func render(w http.ResponseWriter, r *http.Request, p *page) {
	if p.download != nil {
		w.Header().Set("Content-Type", "text/csv; charset=utf-8")
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": p.Title}))
		_ = terminal.Sheet(w, p.download) // The browser has gone.
		return
	}
	p.SignedIn, p.Zone = tokenOf(r) != "", zoneOf(r).String()
	var html bytes.Buffer
	own := template.Must(templates()[p.template].Clone()).Funcs(formats(cmp.Or(p.teller, &explain.Teller{})))
	if err := own.Execute(&html, p); err != nil {
		slog.Error("rendering a page of the console", "template", p.template, "error", err)
		http.Error(w, "The page could not be rendered.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(max(p.status, http.StatusOK))
	_, _ = html.WriteTo(w) // The browser has gone.
}

func refusal(status int, detail string) error {
	return &client.Error{Problem: wire.Problem{Status: status, Title: http.StatusText(status), Detail: detail}}
}

func statusOf(err error) int {
	if err == nil {
		return http.StatusOK
	}
	return problemOf(err).Status
}

func problemOf(err error) wire.Problem {
	if refused, ok := errors.AsType[*client.Error](err); ok {
		return refused.Problem
	}
	return wire.Problem{Status: http.StatusInternalServerError, Title: "The page could not be made", Detail: err.Error()}
}

func problemPage(err error) *page {
	problem := problemOf(err)
	return &page{template: "problem", status: problem.Status, Title: problem.Title, View: problem}
}
