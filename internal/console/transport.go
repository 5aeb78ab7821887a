package console

import (
	"net/http"
	"net/http/httptest"

	"github.com/preemptd/preemptd/client"
)

// connect returns a client that calls the API in process, as the browser that sent r.
func (c *console) connect(r *http.Request, token string) (*client.Client, error) {
	return client.New("http://console", client.WithToken(token), client.WithAttempts(1),
		client.WithHTTPClient(&http.Client{Transport: inProcess{c.api, r}}))
}

type inProcess struct {
	api     http.Handler
	browser *http.Request
}

func (t inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	defer r.Body.Close()
	// The API's checks of who is calling, and its rate limits, then apply to the browser.
	inner := r.Clone(r.Context())
	inner.Host, inner.RemoteAddr, inner.TLS = t.browser.Host, t.browser.RemoteAddr, t.browser.TLS
	for _, name := range []string{"Forwarded", "X-Forwarded-For"} {
		inner.Header[name] = t.browser.Header.Values(name)
	}
	inner.RequestURI = r.URL.RequestURI()
	reply := httptest.NewRecorder()
	t.api.ServeHTTP(reply, inner)
	return reply.Result(), nil
}
