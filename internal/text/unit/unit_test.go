package unit

import (
	"fmt"
	"strings"
	"testing"
)

func TestUnitsOfTheUsualClusters(t *testing.T) {
	for resources, want := range map[string]string{
		"memory cpu gpu":                 "[{gpu GPU 1 false} {cpu core 1 false}]",
		"cpu memory nvidia.com/gpu pods": "[{nvidia.com/gpu GPU 1 false} {cpu core 1000 false}]",
		"cpu_milli gpu_milli memory_mib": "[{gpu_milli GPU 1000 false} {cpu_milli core 1000 false}]",
		"vcores h100 gpu-memory":         "[{gpu-memory gpu-memory 1 false} {h100 h100 1 false} {vcores core 1 false}]",
		"amd.com/gpu nvidia.com/gpu":     "[{amd.com/gpu amd.com/gpu 1 false} {nvidia.com/gpu nvidia.com/gpu 1 false}]",
		"memory memory":                  "[{memory memory 1 false}]",
	} {
		if got := fmt.Sprint(Main(Of(strings.Fields(resources)))); got != want {
			t.Errorf("%s: got %s, want %s", resources, got, want)
		}
	}
}
