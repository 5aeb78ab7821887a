package wire

// Identity describes the holder of a token.
type Identity struct {
	Name string `json:"name"`
	// Role is admin, scheduler, viewer or app.
	Role string `json:"role"`
	// Clusters is nil for a token that has them all.
	Clusters []string `json:"clusters,omitzero"`
	App      string   `json:"app,omitzero"`
	// Open is set for a caller with no token, on a service that has never had one made.
	Open bool `json:"open"`
}
