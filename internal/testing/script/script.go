// Package script writes a cluster in a few lines of text, for the engine's tests. internal/preempt/testdata/README.md gives the syntax.
package script

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// Origin is the time from which scripts count.
var Origin = time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)

// Editor applies the lines that describe a cluster.
type Editor struct {
	Snapshot wire.Snapshot
	app      string
}

// Apply applies one line.
func (e *Editor) Apply(verb string, words []string) error {
	s := &e.Snapshot
	switch verb {
	case "snapshot":
		return SetFields(s, words)
	case "policy":
		return SetFields(&s.Policy, words)
	case "queue":
		return amend(&s.Queues, words, func(q *wire.Queue) *string { return &q.Name })
	case "quota":
		queue := entry(&s.Queues, words[0], func(q *wire.Queue) *string { return &q.Name })
		var quota wire.Quota
		err := SetFields(&quota, words[2:])
		if queue.Partitions == nil {
			queue.Partitions = map[string]wire.Quota{}
		}
		queue.Partitions[words[1]] = quota
		return err
	case "node":
		return amend(&s.Nodes, words, func(n *wire.Node) *string { return &n.ID })
	case "budget":
		return amend(&s.Budgets, words, func(b *wire.Budget) *string { return &b.Name })
	case "cap":
		return amend(&s.Caps, words, func(c *wire.Cap) *string { return &c.Name })
	case "app":
		e.app = words[0]
		return amend(&s.Apps, words, appID)
	case "ask":
		return amend(&entry(&s.Apps, e.app, appID).Requests, words, func(r *wire.Request) *string { return &r.ID })
	case "or":
		request := entry(&entry(&s.Apps, e.app, appID).Requests, words[0], func(r *wire.Request) *string { return &r.ID })
		request.Alternatives = append(request.Alternatives, wire.Alternative{})
		return SetFields(&request.Alternatives[len(request.Alternatives)-1], words[1:])
	case "run":
		return e.run(words)
	case "set":
		for i := range s.Apps {
			if slices.ContainsFunc(s.Apps[i].Containers, func(c wire.Container) bool { return c.ID == strings.Split(words[0], ",")[0] }) {
				return amend(&s.Apps[i].Containers, words, containerID)
			}
		}
		return fmt.Errorf("no container %q", words[0])
	case "gone":
		return e.remove(words)
	}
	return fmt.Errorf("unknown verb %q", verb)
}

func appID(a *wire.App) *string             { return &a.ID }
func containerID(c *wire.Container) *string { return &c.ID }

func (e *Editor) run(words []string) error {
	app := entry(&e.Snapshot.Apps, e.app, appID)
	isRun := func(word string) bool { return strings.Contains(word, "@") }
	shared := slices.DeleteFunc(slices.Clone(words[1:]), isRun)
	for _, word := range words[1:] {
		if id, start, ok := strings.Cut(word, "@"); ok {
			fields := append([]string{id, "node=" + strings.Trim(words[0], `"`), "startedAt=" + start}, shared...)
			if err := amend(&app.Containers, fields, containerID); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *Editor) remove(ids []string) error {
	s := &e.Snapshot
	for _, id := range ids {
		before := Of(s)
		s.Nodes = slices.DeleteFunc(s.Nodes, func(n wire.Node) bool { return n.ID == id })
		s.Apps = slices.DeleteFunc(s.Apps, func(a wire.App) bool { return a.ID == id })
		for i := range s.Apps {
			app := &s.Apps[i]
			app.Containers = slices.DeleteFunc(app.Containers, func(c wire.Container) bool { return c.ID == id })
			app.Requests = slices.DeleteFunc(app.Requests, func(r wire.Request) bool { return app.ID+"/"+r.ID == id })
		}
		if Of(s) == before {
			return fmt.Errorf("nothing is called %q", id)
		}
	}
	return nil
}

// entry finds the element with the id, adding it if need be.
func entry[T any](list *[]T, id string, idOf func(*T) *string) *T {
	for i := range *list {
		if *idOf(&(*list)[i]) == id {
			return &(*list)[i]
		}
	}
	var added T
	*idOf(&added) = id
	*list = append(*list, added)
	return &(*list)[len(*list)-1]
}

func amend[T any](list *[]T, words []string, idOf func(*T) *string) error {
	for id := range strings.SplitSeq(words[0], ",") {
		if err := SetFields(entry(list, id, idOf), words[1:]); err != nil {
			return err
		}
	}
	return nil
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// SetFields reads name=value by the JSON names. Bare amounts go to the first
// field that holds resources, and a bare name sets a flag.
func SetFields(target any, words []string) error {
	value := reflect.ValueOf(target).Elem()
	fields := reflect.VisibleFields(value.Type())
	for _, word := range words {
		name, text, named := strings.Cut(word, "=")
		matches := func(f reflect.StructField) bool { return jsonName(f) == name }
		if !named && strings.Contains(word, ":") {
			text, matches = word, func(f reflect.StructField) bool { return f.Type == reflect.TypeFor[wire.Resources]() }
		} else if !named {
			text = "true"
		}
		i := slices.IndexFunc(fields, matches)
		if i < 0 {
			return fmt.Errorf("%s has no field for %q", value.Type(), word)
		}
		if err := parseValue(value.FieldByIndex(fields[i].Index), text); err != nil {
			return fmt.Errorf("%s: %w", word, err)
		}
	}
	return nil
}

func parseValue(into reflect.Value, text string) error {
	items := strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
	into.SetZero()
	switch {
	case text == "none":
	case into.Type() == reflect.TypeFor[time.Time]():
		offset, err := time.ParseDuration(text)
		into.Set(reflect.ValueOf(Origin.Add(offset)))
		return err
	case into.Type() == reflect.TypeFor[wire.Duration]():
		return into.Addr().Interface().(*wire.Duration).UnmarshalText([]byte(text))
	case into.Kind() == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return parseValue(into.Elem(), text)
	case into.Kind() == reflect.String:
		into.SetString(text)
	case into.Kind() == reflect.Slice:
		into.Set(reflect.ValueOf(items))
	case into.Kind() == reflect.Map:
		into.Set(reflect.MakeMap(into.Type()))
		for _, item := range items {
			key, rest, _ := strings.Cut(item, ":")
			element := reflect.New(into.Type().Elem()).Elem()
			if err := parseValue(element, rest); err != nil {
				return err
			}
			into.SetMapIndex(reflect.ValueOf(key), element)
		}
	default:
		_, err := fmt.Sscan(text, into.Addr().Interface())
		return err
	}
	return nil
}

// Of writes a snapshot as a scenario, so that a random failure can be kept.
func Of(s *wire.Snapshot) string {
	var out strings.Builder
	line := func(head string, of any, skip ...string) {
		out.WriteString(head)
		value := reflect.ValueOf(of)
		for _, field := range reflect.VisibleFields(value.Type()) {
			name, v := jsonName(field), value.FieldByIndex(field.Index)
			if name != "" && !v.IsZero() && !slices.Contains(skip, name) {
				fmt.Fprintf(&out, " %s=%s", name, Format(reflect.Indirect(v).Interface()))
			}
		}
		out.WriteByte('\n')
	}
	line("snapshot", *s, "cluster", "policy", "queues", "nodes", "apps", "budgets", "caps")
	line("policy", s.Policy)
	for _, q := range s.Queues {
		line("queue "+q.Name, q, "name", "partitions")
		for _, partition := range slices.Sorted(maps.Keys(q.Partitions)) {
			line("quota "+q.Name+" "+partition, q.Partitions[partition])
		}
	}
	for _, n := range s.Nodes {
		line("node "+n.ID, n, "id")
	}
	for _, b := range s.Budgets {
		line("budget "+b.Name, b, "name")
	}
	for _, c := range s.Caps {
		line("cap "+c.Name, c, "name")
	}
	for _, a := range s.Apps {
		line("app "+a.ID, a, "id", "containers", "requests")
		for _, c := range a.Containers {
			line(fmt.Sprintf("  run %s %s@%s", c.Node, c.ID, Format(c.StartedAt)), c, "id", "node", "startedAt")
		}
		for _, r := range a.Requests {
			line("  ask "+r.ID, r, "id", "alternatives")
			for _, alternative := range r.Alternatives {
				line("  or "+r.ID, alternative)
			}
		}
	}
	return strings.NewReplacer(" resources=", " ", " capacity=", " ", " guaranteed=", " ", "=true", "").Replace(out.String())
}

// Format writes a value as a script would.
func Format(value any) string {
	var items []string
	switch v := value.(type) {
	case time.Time:
		if v.IsZero() {
			return "none"
		}
		return wire.Duration(v.Sub(Origin)).String()
	case []string:
		items = v
	case wire.Resources:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			items = append(items, name+":"+strconv.FormatInt(v[name], 10))
		}
	case map[string]string:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			items = append(items, name+":"+v[name])
		}
	default:
		return fmt.Sprint(v)
	}
	return strings.Join(items, ",")
}
