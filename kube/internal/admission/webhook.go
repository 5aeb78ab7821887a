// Package admission is the webhook for the namespaces that opt in. It gives new pods
// the bridge's scheduling gate, and tells the owner of a job that a preemption could end.
//
// It refuses nothing, and every replica serves it.
package admission

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
)

// maxReviewBytes is beyond the largest object that the API server takes.
const maxReviewBytes = 8 << 20

// Serve starts the webhook.
func Serve(address, certFolder string, rules Rules, log *slog.Logger) (*http.Server, error) {
	// The files are read for each connection, so that a renewed certificate needs no restart.
	load := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(filepath.Join(certFolder, "tls.crt"), filepath.Join(certFolder, "tls.key"))
		return &pair, err
	}
	if _, err := load(nil); err != nil {
		return nil, fmt.Errorf("read the webhook's certificate in %s: %w", certFolder, err)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	server := &http.Server{
		Handler: handler(rules), TLSConfig: &tls.Config{GetCertificate: load},
		ReadTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	go func() { _ = server.ServeTLS(listener, "", "") }()
	return server, nil
}

func handler(rules Rules) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxReviewBytes)).Decode(&review)
		if err == nil {
			review.Response, err = rules.respond(review.Request)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Request = nil
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review)
	}
}
