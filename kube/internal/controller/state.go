package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

// state is what a leader leaves for the next. Losing it is safe.
type state struct {
	epoch int64
	// holdUntil is no later than the validUntil of the last decision that had holds or warnings.
	holdUntil time.Time
	// openAt is when gated pods stop waiting for a decision.
	openAt time.Time
	// config is the last good configuration.
	config string
	rivals []rival
}

const (
	epochKey     = "epoch"
	holdUntilKey = "holdUntil"
	openAtKey    = "openAt"
	rivalsKey    = "rivals"
	configKey    = "lastGoodConfig"
)

func loadState(ctx context.Context, configMaps typedcorev1.ConfigMapInterface) (state, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	stored, err := configMaps.Get(ctx, StateName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return state{}, nil
	} else if err != nil {
		return state{}, fmt.Errorf("read the ConfigMap %s: %w", StateName, err)
	}
	s := state{config: stored.Data[configKey]}
	// What cannot be read is as good as lost.
	if epoch, err := strconv.ParseInt(stored.Data[epochKey], 10, 62); err == nil {
		s.epoch = epoch
	}
	s.holdUntil, _ = time.Parse(time.RFC3339Nano, stored.Data[holdUntilKey])
	s.openAt, _ = time.Parse(time.RFC3339Nano, stored.Data[openAtKey])
	_ = json.Unmarshal([]byte(stored.Data[rivalsKey]), &s.rivals)
	return s, nil
}

// nextEpoch is above the last leader's even if the clock is behind, and the
// clock keeps it so when the state has been deleted or restored from a backup.
// The Lease's count of transitions would start again with the Lease.
func (s state) nextEpoch(now time.Time) int64 { return max(s.epoch+1, now.UnixMilli()) }

func (t *term) saveState(ctx context.Context, s state) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	rivals, err := json.Marshal(s.rivals)
	if err != nil {
		return err
	}
	_, err = t.control.CoreV1().ConfigMaps(t.Namespace).Apply(ctx, applycorev1.ConfigMap(StateName, t.Namespace).WithData(map[string]string{
		epochKey:     strconv.FormatInt(s.epoch, 10),
		holdUntilKey: s.holdUntil.UTC().Format(time.RFC3339Nano),
		openAtKey:    s.openAt.UTC().Format(time.RFC3339Nano),
		rivalsKey:    string(rivals),
		configKey:    s.config,
	}), metav1.ApplyOptions{FieldManager: component, Force: true})
	if err != nil {
		return fmt.Errorf("write the ConfigMap %s: %w", StateName, err)
	}
	t.state = s
	return nil
}
