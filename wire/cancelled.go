package wire

// Cancelled is the reply of POST /clusters/{cluster}/cancel: how much was open.
type Cancelled struct {
	Warnings int `json:"warnings"`
	Kills    int `json:"kills"`
	Claims   int `json:"claims"`
}
