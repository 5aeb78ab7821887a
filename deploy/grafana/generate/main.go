// Command generate writes the Grafana dashboard. It is a program of its own so
// that preemptd does not link Grafana's SDK.
package main

//go:generate go run .

import (
	"encoding/json"
	"log"
	"os"
)

const dashboardPath = "../dashboards/preemptd.json"

func main() {
	text, err := render()
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(dashboardPath, text, 0o644); err != nil {
		log.Fatal(err)
	}
}

func render() ([]byte, error) {
	built, err := build()
	if err != nil {
		return nil, err
	}
	text, err := json.MarshalIndent(built, "", "  ")
	return append(text, '\n'), err
}
