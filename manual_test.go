package preemptd_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/go-cmp/cmp"

	"github.com/preemptd/preemptd"
	"github.com/preemptd/preemptd/engine"
	"github.com/preemptd/preemptd/internal/codec/file"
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

func specification(t *testing.T) *openapi3.T {
	t.Helper()
	spec, err := openapi3.NewLoader().LoadFromData(preemptd.OpenAPI)
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

// Administrators write queues by hand, so the manual has their fields too.
func TestEachFieldOfASnapshotIsExplained(t *testing.T) {
	text, schemas := page(t, "docs/snapshot.md"), specification(t).Components.Schemas
	for _, object := range []string{"Snapshot", "Node", "App", "Container", "Request", "Budget", "Cap", "PolicyPatch"} {
		for name, field := range schemas[object].Value.Properties {
			if items := field.Value.Items; field.Value.Description == "" && (items == nil || items.Value.Description == "") {
				t.Errorf("openapi.yaml does not say what %s.%s means", object, name)
			}
		}
	}
	for name := range schemas["Queue"].Value.Properties {
		if !strings.Contains(text, "`"+name+"`") {
			t.Errorf("docs/snapshot.md lacks the queue's field %s", name)
		}
	}
}

func TestTheManualHasEachReasonForNotServingARequest(t *testing.T) {
	text := page(t, "docs/engine.md")
	for _, reason := range specification(t).Components.Schemas["Unserved"].Value.Properties["reason"].Value.Enum {
		if !regexp.MustCompile("(?m)^\\|[^|]*`" + reason.(string) + "`").MatchString(text) {
			t.Errorf("no row has the reason %s", reason)
		}
	}
}

// A test in internal/api holds openapi.yaml to the router.
func TestTheTableOfRoutesMatchesOpenAPI(t *testing.T) {
	var listed, described []string
	for _, row := range regexp.MustCompile(`(?m)^\|[^|]*`).FindAllString(page(t, "docs/api.md"), -1) {
		for _, route := range regexp.MustCompile("`([A-Z, ]+) ([^`]+)`").FindAllStringSubmatch(row, -1) {
			for method := range strings.SplitSeq(route[1], ", ") {
				listed = append(listed, method+" "+strings.Replace(route[2], "APP", "/clusters/{cluster}/apps/{app}", 1))
			}
		}
	}
	for path, item := range specification(t).Paths.Map() {
		for method := range item.Operations() {
			described = append(described, method+" "+path)
		}
	}
	slices.Sort(listed)
	slices.Sort(described)
	if diff := cmp.Diff(described, listed); diff != "" {
		t.Errorf("-openapi.yaml +docs/api.md:\n%s", diff)
	}
}

func TestTheWorkedExamplesQuoteRealMessages(t *testing.T) {
	for path, example := range map[string]string{"docs/engine.md": "examples/stages.yaml", "docs/waiting.md": "examples/waiting.yaml"} {
		var decision *wire.Decision
		if err := file.ReadSnapshot(example, strings.NewReader(page(t, example)), func(body []byte) (err error) {
			decision, _, err = engine.StepJSON(t.Context(), engine.State{}, body, engine.Options{})
			return err
		}); err != nil {
			t.Fatal(err)
		}
		var said, quoted []string
		for _, event := range decision.Events {
			said = append(said, event.Message)
		}
		for _, request := range decision.Unserved {
			said = append(said, request.Message)
		}
		for _, quote := range regexp.MustCompile(`(?m)(^> .*\n)+`).FindAllString(page(t, path), -1) {
			quoted = append(quoted, strings.Join(strings.Fields(strings.ReplaceAll(quote, "> ", "")), " "))
		}
		if diff := cmp.Diff(said, quoted); diff != "" {
			t.Errorf("-%s +%s:\n%s", example, path, diff)
		}
	}
}
