package preemptd_test

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/preemptd/preemptd/internal/selector"
	"github.com/preemptd/preemptd/internal/text/setting"
	"github.com/preemptd/preemptd/wire"
)

func page(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

var (
	codeBlock   = regexp.MustCompile("(?s)```.*?```")
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func anchors(text string) (all []string) {
	for _, match := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
		all = append(all, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return all
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	top, _ := filepath.Glob("*.md")
	docs, _ := filepath.Glob("docs/*.md")
	readme := page(t, "README.md")
	for _, path := range docs {
		if !strings.Contains(readme, "]("+path) {
			t.Errorf("the README does not lead to %s", path)
		}
	}
	for _, path := range slices.Concat(top, docs) {
		for _, match := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(page(t, path), ""), -1) {
			target := filepath.Join(filepath.Dir(path), match[1])
			if match[1] == "" {
				target = path
			}
			if _, err := os.Stat(target); err != nil || (match[2] != "" && !slices.Contains(anchors(page(t, target)), match[2])) {
				t.Errorf("%s: the link %s leads nowhere", path, match[0][1:])
			}
		}
	}
}

func TestThePolicyPageHasEachSettingWithItsDefault(t *testing.T) {
	text, defaults := page(t, "docs/policy.md"), setting.Of(wire.DefaultPolicy())
	for _, name := range setting.Names() {
		row := regexp.MustCompile("(?m)^\\| `" + name + "` \\| ([^|]*) \\|").FindStringSubmatch(text)
		value, _ := setting.Find(defaults, name)
		if row == nil || !strings.Contains(strings.NewReplacer(`"`, "", " ", "").Replace(row[1]), value) {
			t.Errorf("%s is %q by default, and its row is %q", name, value, row)
		}
	}
	for _, name := range selector.Names() {
		if !strings.Contains(text, `"`+name+`"`) {
			t.Errorf("no chain has the selector %s", name)
		}
	}
}

func TestTheSnapshotPageNamesEachField(t *testing.T) {
	text := page(t, "docs/snapshot.md")
	for _, object := range []any{wire.Snapshot{}, wire.Queue{}, wire.Node{}, wire.App{}, wire.Container{}, wire.Request{}, wire.Budget{}, wire.Cap{}} {
		for _, field := range reflect.VisibleFields(reflect.TypeOf(object)) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && !strings.Contains(text, "`"+name+"`") {
				t.Errorf("%T has the field %s", object, name)
			}
		}
	}
}
