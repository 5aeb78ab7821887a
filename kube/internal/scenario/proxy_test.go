//go:build kube

package scenario

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// proxy stands between the bridge and the API server, and misbehaves on request.
type proxy struct {
	cluster *clientcmdapi.Cluster

	mu sync.Mutex
	// frozen is the resource whose watch stays open and delivers nothing.
	frozen string
	// overloaded is the part of a path for which writes get a 429, and turnedAway has their times.
	overloaded string
	turnedAway []time.Time
}

func (w *world) startProxy() *proxy {
	target, err := url.Parse(w.plane.url)
	w.must(err)
	transport, err := rest.TransportFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{CAFile: w.plane.caFile}})
	w.must(err)
	p := &proxy{}
	forward := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		ModifyResponse: func(reply *http.Response) error {
			if reply.Request.URL.Query().Has("watch") {
				reply.Body = &freezable{reply.Body, p, reply.Request}
			}
			return nil
		},
	}
	server := httptest.NewTLSServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if p.turnAway(r) {
			reply.Header().Set("Retry-After", "2")
			http.Error(reply, "Too many requests", http.StatusTooManyRequests)
			return
		}
		forward.ServeHTTP(reply, r)
	}))
	w.Cleanup(server.Close)
	p.cluster = &clientcmdapi.Cluster{
		Server:                   server.URL,
		CertificateAuthorityData: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
	}
	return p
}

func (p *proxy) with(use func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	use()
}

func (p *proxy) freeze(resource string) { p.with(func() { p.frozen = resource }) }
func (p *proxy) overload(part string)   { p.with(func() { p.overloaded = part }) }

func (p *proxy) refusals() (times []time.Time) {
	p.with(func() { times = p.turnedAway })
	return times
}

func (p *proxy) turnAway(r *http.Request) (refused bool) {
	p.with(func() {
		if refused = p.overloaded != "" && r.Method != http.MethodGet && strings.Contains(r.URL.Path, p.overloaded); refused {
			p.turnedAway = append(p.turnedAway, time.Now())
		}
	})
	return refused
}

type freezable struct {
	io.ReadCloser
	proxy   *proxy
	request *http.Request
}

func (f *freezable) Read(into []byte) (int, error) {
	n, err := f.ReadCloser.Read(into)
	for frozen := true; f.request.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
		if f.proxy.with(func() { frozen = f.proxy.frozen == path.Base(f.request.URL.Path) }); !frozen {
			break
		}
	}
	return n, err
}
