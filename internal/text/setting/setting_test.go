package setting_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/preemptd/preemptd/internal/text/setting"
	"github.com/preemptd/preemptd/wire"
)

func TestEveryFieldIsReadAsItIsWritten(t *testing.T) {
	policy := wire.DefaultPolicy()
	policy.Governed, policy.Tolerance, policy.ObserveOnly = []string{"cpu", "gpu"}, 1e-7, true
	policy.LossAllowance = new(policy.MaxWait)
	values := map[string]string{}
	for _, name := range setting.Names() {
		values[name], _ = setting.Find(setting.Of(policy), name)
	}
	patch, err := setting.Parse(values)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(policy, wire.EffectivePolicy(patch, wire.PolicyPatch{})); diff != "" {
		t.Errorf("(-written +read):\n%s", diff)
	}
}
