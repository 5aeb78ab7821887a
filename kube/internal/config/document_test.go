package config

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/preemptd/preemptd/kube/internal/manual"
)

func TestTheManualHasEachSettingWithItsDefault(t *testing.T) {
	parse := func(setting string) *Config {
		c, err := Parse("queues: [{name: ads}]\nnamespaces: {ads: ads}\n" + setting)
		if err != nil {
			t.Fatal(err)
		}
		c.Text = ""
		return c
	}
	rows := manual.Table(t, "Key")
	for _, field := range reflect.VisibleFields(reflect.TypeFor[document]()) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		stated, listed := rows[key]
		if !listed {
			t.Errorf("the manual lacks %s", key)
		} else if stated != "" && !reflect.DeepEqual(parse(fmt.Sprint(key, ": ", stated)), parse("")) {
			t.Errorf("the default of %s is not %s", key, stated)
		}
		delete(rows, key)
	}
	if len(rows) > 0 {
		t.Errorf("the manual has settings that do not exist: %v", rows)
	}
}
