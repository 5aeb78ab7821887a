package servicetest

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

var givenPorts sync.Map

// FreePort is for a program that will listen later. It is below the range from
// which the kernel picks, so no connection takes it in the meantime.
func FreePort() int {
	for {
		port := 10_000 + rand.IntN(22_000)
		if _, given := givenPorts.LoadOrStore(port, true); given {
			continue
		}
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil && listener.Close() == nil {
			return port
		}
	}
}

// FreeAddress is a FreePort on loopback.
func FreeAddress() string { return fmt.Sprint("127.0.0.1:", FreePort()) }
