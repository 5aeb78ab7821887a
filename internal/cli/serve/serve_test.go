package serve_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/cli/serve"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/internal/store/postgres"
	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

// tryStart stops the service as soon as it listens.
func tryStart(t *testing.T, options serve.Options) error {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	options.Listening = func(string) { stop() }
	return serve.Run(ctx, options)
}

func TestAnOpenServiceIsNotExposedByAccident(t *testing.T) {
	t.Parallel()
	options := serve.Options{Listen: ":0", Database: serve.Database{URL: st.Database(t)}}
	if err := tryStart(t, options); err == nil || !strings.Contains(err.Error(), "--insecure") {
		t.Fatalf("with no token: %v", err)
	}
	insecure := options
	insecure.Insecure = true
	if err := tryStart(t, insecure); err != nil {
		t.Errorf("with --insecure: %v", err)
	}
	if _, err := st.Store(t, options.Database.URL).CreateToken(t.Context(), store.Grant{Role: store.RoleAdmin}); err != nil {
		t.Fatal(err)
	}
	if err := tryStart(t, options); err != nil {
		t.Errorf("with a token: %v", err)
	}
}

func TestAWrongDatabaseNameEndsTheStart(t *testing.T) {
	t.Parallel()
	url := strings.Replace(st.Database(t), "///test_", "///absent_", 1)
	if err := tryStart(t, serve.Options{Listen: "127.0.0.1:0", Database: serve.Database{URL: url}}); !store.Misconfigured(err) {
		t.Errorf("got %v", err)
	}
}

func TestTheServiceOutlastsItsDatabase(t *testing.T) {
	t.Parallel()
	// The folder is short, so that its URL is a plain path that outlasts the server.
	dir, err := os.MkdirTemp("/tmp", "pg")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	startDatabase := func() *postgres.Server {
		server, err := postgres.Start(t.Context(), postgres.Options{Dir: dir})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(server.Stop)
		return server
	}
	database := startDatabase()
	database.Stop()
	service := startProcess(t, exec.Command(st.Binary(t), "serve", "--database-url", database.URL))

	for _, round := range []struct {
		second int
		want   wire.EventType
	}{{0, wire.Warn}, {15, wire.Kill}} {
		for _, reply := range []st.Reply{
			service.Call(t, http.MethodPost, "/decide", st.Contended("c", round.second)),
			service.Call(t, http.MethodGet, "/clusters/c/apps/a/containers/x/preemption", nil),
			service.Call(t, http.MethodGet, "/clusters/c/apps/a/tasks/t/checkpoint", nil),
			service.Call(t, http.MethodGet, "/readyz", nil),
		} {
			if reply.Expect(t, http.StatusServiceUnavailable).Header.Get("Retry-After") == "" {
				t.Error("a 503 has no Retry-After")
			}
		}
		service.Call(t, http.MethodGet, "/healthz", nil).Expect(t, http.StatusOK)
		service.Call(t, http.MethodGet, "/metrics", nil).Expect(t, http.StatusOK)

		database = startDatabase()
		var reply st.Reply
		st.Await(t, "the service recovers", func() bool {
			reply = service.Call(t, http.MethodPost, "/decide", st.Contended("c", round.second))
			return reply.Status != http.StatusServiceUnavailable
		})
		if events := st.Read[wire.Decision](t, reply, http.StatusOK).Events; len(events) != 1 || events[0].Type != round.want {
			t.Errorf("the events are %+v, want a %s", events, round.want)
		}
		database.Stop()
	}
}

// writeCertificate makes a pair of files, and returns a client that trusts only them.
func writeCertificate(t *testing.T, certFile, keyFile string, modified time.Time) *http.Client {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certificate, certErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	if err := errors.Join(certErr, keyErr, os.WriteFile(certFile, certPEM, 0o600), os.Chtimes(certFile, modified, modified),
		os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600)); err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certPEM)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true, DisableKeepAlives: true}}
}

func TestTLSFollowsARenewedCertificate(t *testing.T) {
	t.Parallel()
	certFile, keyFile := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	first := writeCertificate(t, certFile, keyFile, st.Epoch)
	service := st.Start(t, func(o *serve.Options) { o.TLSCert, o.TLSKey = certFile, keyFile })
	expectServed := func(client *http.Client) {
		t.Helper()
		response, err := client.Get(service.URL + "/whoami")
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK || response.ProtoMajor != 2 {
			t.Errorf("got %s over %s", response.Status, response.Proto)
		}
	}
	expectServed(first)
	renewed := writeCertificate(t, certFile, keyFile, st.Epoch.Add(time.Hour))
	expectServed(renewed)
	if err := os.Remove(keyFile); err != nil {
		t.Fatal(err)
	}
	expectServed(renewed)
}

func FuzzSize(f *testing.F) {
	for _, seed := range []string{"256MB", "1 GiB", "9999999999G", "0"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var size serve.Size
		if err := size.UnmarshalText(text); err == nil && size < 0 {
			t.Errorf("%q gives %d", text, size)
		}
	})
}

func TestSize(t *testing.T) {
	for text, want := range map[string]serve.Size{"512": 512, "2kb": 2 << 10, "256MB": 256 << 20, "1 GiB": 1 << 30, "1.5GB": 0, "1TB": 0, "1025G": 0} {
		var got serve.Size
		if err := got.UnmarshalText([]byte(text)); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q is %d, %v; want %d", text, got, err, want)
		}
	}
}
