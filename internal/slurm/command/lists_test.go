package command

import (
	"slices"
	"strings"
	"testing"
)

func TestHosts(t *testing.T) {
	for list, want := range map[string]string{
		"":                   "",
		"login,n[08-10,15]":  "login n08 n09 n10 n15",
		"r[1-2]n[9-10]-ib,x": "r1n9-ib r1n10-ib r2n9-ib r2n10-ib x",
		"n[a],m[1":           "n[a] m[1",
	} {
		if got := strings.Join(Hosts(list), " "); got != want {
			t.Errorf("%q gives %q, want %q", list, got, want)
		}
	}
	if got := len(Hosts("a[0-4000000000]b[0-4000000000],c")); got != maxHosts {
		t.Errorf("a huge list gives %d hosts", got)
	}
}

func TestResources(t *testing.T) {
	for list, want := range map[string][]Resource{
		"gpu:a100:2(IDX:0,3),nic:1(IDX:0)":    {{"gpu", "a100", 2, false}, {"nic", "", 1, false}},
		"gpu:1g.5gb:7(S:0-1),fs:no_consume:4": {{"gpu", "1g.5gb", 7, false}},
		"band:fast(CNT:2048),band:4K":         {{"band", "fast", 2048, false}, {"band", "", 4096, false}},
		"gres:gpu,gres:gpu:v100":              {{"gpu", "", 1, true}, {"gpu", "v100", 1, true}},
		"cpu=2,mem=62.50G,gres/gpu:a100=4":    {{"cpu", "", 2, false}, {"mem", "", 64000, false}, {"gpu", "a100", 4, true}},
		"tool@server:2,gres/gpu:99999999999P": {{"tool@server", "", 2, false}, {"gpu", "", maxCount, true}},
	} {
		if got := slices.Collect(Resources(list)); !slices.Equal(got, want) {
			t.Errorf("%q gives %v, want %v", list, got, want)
		}
	}
}

// 22.05 prints this, and exits with 0, when the controller is down.
func TestAnErrorIsNotAnEmptyCluster(t *testing.T) {
	const reply = `{"errors": [{"description": "Failed while looking for jobs", "error_number": -1, "error": "Unspecified error"}], "jobs": []}`
	for _, text := range []string{reply, "", `{"jobs": [{"job_id": 1}`} {
		if _, err := ReadJobs(strings.NewReader(text)); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func FuzzLists(f *testing.F) {
	for _, seed := range []string{"r[1-2]n[08-10,15],x", "gres/gpu:a100=4,mem=1.5G,b(CNT:2)", "0-9:2%3"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, list string) {
		if len(list) < 200 && len(Hosts(list)) > maxHosts {
			t.Error("too many hosts")
		}
		for r := range Resources(list) {
			if r.Name == "" || r.Count < 0 || r.Count > maxCount {
				t.Errorf("%+v", r)
			}
		}
	})
}
