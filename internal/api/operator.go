package api

import (
	"net/http"

	"github.com/preemptd/preemptd"
)

func (s *Server) operatorRoutes() []route {
	return []route{
		{method: http.MethodGet, pattern: "/openapi.yaml", allow: anyone, handle: func(w http.ResponseWriter, _ *http.Request) error {
			return writeBody(w, http.StatusOK, "application/yaml", preemptd.OpenAPI)
		}},
	}
}
