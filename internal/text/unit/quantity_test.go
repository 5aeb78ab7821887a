package unit

import (
	"testing"

	"github.com/preemptd/preemptd/wire"
)

func TestAmountsReadAsPeopleSayThem(t *testing.T) {
	units := []wire.Unit{
		{Resource: "nvidia.com/gpu", Name: "GPU", Per: 1}, {Resource: "cpu", Name: "core", Per: 1000},
		{Resource: "memory", Name: "GiB", Per: 1 << 30}, {Resource: "disk", Name: "disk GiB", Per: 1 << 30},
	}
	for want, amounts := range map[string]wire.Resources{
		"1 CPU and 4 GiB":                {"cpu": 1000, "memory": 4 << 30, "pods": 1},
		"8 GPUs, 0.25 CPU and 256 MiB":   {"cpu": 250, "memory": 256 << 20, "nvidia.com/gpu": 8},
		"100 CPUs and 1.5 GiB of disk":   {"cpu": 100_000, "disk": 3 << 29, "nvidia.com/gpu": 0},
		"1 GPU and 9007199254740993 tpu": {"tpu": 1<<53 + 1, "nvidia.com/gpu": 1},
		"<0.001 MiB":                     {"memory": 1},
		"2 pods":                         {"pods": 2},
		"nothing":                        {},
	} {
		if got := Amounts(amounts, units); got != want {
			t.Errorf("%v is %q, want %q", amounts, got, want)
		}
	}
}
