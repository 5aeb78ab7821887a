package wire

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"
)

func TestAPatchCanSetEveryFieldOfAPolicy(t *testing.T) {
	const text = `{"selectors":["fifo"],"grace":"1s","balanceGrace":"2s","opportunisticGrace":"3s","maxGrace":"4m","patience":"5h",` +
		`"governed":[],"roundLimit":0.1,"tolerance":0.2,"damping":0.3,"masterReserve":0.4,"minRuntime":"1h30m","intraQueueOrder":"user",` +
		`"executionPolicy":"share","stuckAfter":"1m10s","maxGap":"1h0m5s","backoff":"0s","observeOnly":true,` +
		`"lossAllowance":"7m","urgency":2.5,"maxWait":"8m","victimOrder":"rank","reclaimUngoverned":true,"gatherAfter":"9m","gatherLimit":0.6,"usageHalfLife":"24h"}`
	var patch PolicyPatch
	if err := json.Unmarshal([]byte(text), &patch); err != nil {
		t.Fatal(err)
	}
	if got, err := json.Marshal(DefaultPolicy().With(patch)); err != nil || string(got) != text {
		t.Errorf("got %s, %v", got, err)
	}
	if got := DefaultPolicy().With(PolicyPatch{}); !reflect.DeepEqual(got, DefaultPolicy()) {
		t.Errorf("an empty patch gave %+v", got)
	}
}

func TestOverridesWinButCannotReleaseTheBrake(t *testing.T) {
	asked := PolicyPatch{Grace: new(Duration(time.Second)), Patience: new(Duration(time.Minute)), ObserveOnly: new(true)}
	got := EffectivePolicy(asked, PolicyPatch{Grace: new(Duration(time.Hour)), ObserveOnly: new(false)})
	if got.Grace != Duration(time.Hour) || got.Patience != Duration(time.Minute) || !got.ObserveOnly {
		t.Errorf("got %+v", got)
	}
}
