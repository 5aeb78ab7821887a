package unit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/preemptd/preemptd/wire"
)

func TestUnitsOfTheUsualClusters(t *testing.T) {
	for resources, want := range map[string]string{
		"memory cpu gpu":                 "[{gpu GPU 1 false} {cpu core 1 false}]",
		"cpu memory nvidia.com/gpu pods": "[{nvidia.com/gpu GPU 1 false} {cpu core 1 false}]",
		"cpu_milli gpu_milli memory_mib": "[{gpu_milli GPU 1000 false} {cpu_milli core 1000 false}]",
		"vcores h100 gpu-memory":         "[{gpu-memory gpu-memory 1 false} {h100 h100 1 false} {vcores core 1 false}]",
		"amd.com/gpu nvidia.com/gpu":     "[{amd.com/gpu amd.com/gpu 1 false} {nvidia.com/gpu nvidia.com/gpu 1 false}]",
		"memory memory":                  "[{memory memory 1 false}]",
	} {
		if got := fmt.Sprint(Main(Of(strings.Fields(resources), nil))); got != want {
			t.Errorf("%s: got %s, want %s", resources, got, want)
		}
	}
}

func TestStatedScales(t *testing.T) {
	stated := wire.Scales{"cpu": wire.ScaleMilli, "memory": wire.ScaleMiB, "ephemeral-storage": wire.ScaleBytes, "gpu_milli": wire.ScaleWhole}
	got := fmt.Sprint(Of(strings.Fields("cpu memory ephemeral-storage gpu_milli"), stated))
	want := "[{gpu_milli GPU 1 false} {cpu core 1000 false} {ephemeral-storage ephemeral-storage GiB 1.073741824e+09 true} {memory GiB 1024 true}]"
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
