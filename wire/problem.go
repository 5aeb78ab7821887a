package wire

// Problem is the body of every error reply, as in RFC 9457.
type Problem struct {
	Type   string  `json:"type"`
	Title  string  `json:"title"`
	Status int     `json:"status"`
	Detail string  `json:"detail"`
	Errors []Fault `json:"errors,omitzero"`
}

// Fault is one mistake in a request's body.
type Fault struct {
	// Pointer is the place, as in RFC 6901.
	Pointer string `json:"pointer"`
	Detail  string `json:"detail"`
}
