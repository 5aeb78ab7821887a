package check

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/preemptd/preemptd/kube/internal/config"
	"github.com/preemptd/preemptd/kube/internal/kueue"
	"github.com/preemptd/preemptd/kube/internal/queue"
	"github.com/preemptd/preemptd/kube/internal/translate"
)

// Files is what some files hold: a configuration or manifests, as written or as kubectl prints them.
type Files struct {
	// text is the configuration, and from the file that had it.
	text, from string
	queues     []config.QueueObject
	// cluster has the nodes, their devices and the namespaces.
	cluster translate.Cluster
	kueue   []kueue.Object
}

// Add reads one file. It passes over objects of kinds that have no bearing on queues.
func (f *Files) Add(name string, content []byte) error {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	for first := true; ; {
		var doc map[string]any
		err := decoder.Decode(&doc)
		switch {
		case errors.Is(err, io.EOF) && first:
			return fmt.Errorf("%s is empty", name)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case doc == nil:
			continue
		case doc["kind"] == nil && first:
			return f.setText(name, string(content))
		default:
			first, err = false, f.addObject(name, doc)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
}

func (f *Files) setText(name, text string) error {
	if f.from != "" {
		return fmt.Errorf("both %s and %s hold a configuration; give one", f.from, name)
	}
	f.text, f.from = text, name
	return nil
}

func (f *Files) addObject(file string, doc map[string]any) error {
	var object struct {
		metav1.PartialObjectMetadata
		Items []map[string]any
		Data  map[string]any
		Spec  json.RawMessage
	}
	text, err := json.Marshal(doc)
	if err != nil {
		return fmt.Errorf("a key or a number in the %v must be quoted: %w", doc["kind"], err)
	}
	if err := json.Unmarshal(text, &object); err != nil {
		return err
	}
	for _, item := range object.Items {
		if err := f.addObject(file, item); err != nil {
			return err
		}
	}
	settings, isSettings := object.Data[config.Key].(string)
	switch kind := object.GroupVersionKind(); {
	case kind.Kind == "":
		return errors.New("a document among the manifests has no kind; keep the configuration in a file of its own")
	case kind.Kind == "ConfigMap" && isSettings:
		return f.setText(file+", "+config.Key, settings)
	case kind.Kind == "Queue" && kind.Group == queue.Resource.Group:
		f.queues = append(f.queues, config.QueueObject{Name: object.Name, Spec: object.Spec})
	case kind.Kind == "Node":
		err = keep(text, translate.NewNode, &f.cluster.Nodes)
	case kind.Kind == "Namespace":
		err = keep(text, translate.NewNamespace, &f.cluster.Namespaces)
	case kind.Kind == "DeviceClass":
		err = keep(text, translate.NewDeviceClass, &f.cluster.DeviceClasses)
	case kind.Kind == "ResourceSlice":
		err = keep(text, translate.NewDeviceSlice, &f.cluster.DeviceSlices)
	case kind.Group == kueue.Group:
		err = keep(text, func(o *kueue.Object) kueue.Object { return *o }, &f.kueue)
	}
	if err != nil {
		return fmt.Errorf("the %s %q: %w", object.Kind, object.Name, err)
	}
	return nil
}

func keep[O, R any](text []byte, record func(*O) R, records *[]R) error {
	var object O
	if err := json.Unmarshal(text, &object); err != nil {
		return err
	}
	*records = append(*records, record(&object))
	return nil
}

// ConvertKueue makes the files' configuration from their Kueue objects, and names what it could not carry over.
func (f *Files) ConvertKueue() (text string, lost []string, err error) {
	if text, lost, err = kueue.Convert(f.kueue); err != nil {
		return "", nil, err
	}
	return text, lost, f.setText("the conversion", text)
}

// everyPodAsks are the resources that a pod can hardly go without.
var everyPodAsks = []string{string(corev1.ResourceCPU), string(corev1.ResourceMemory), string(corev1.ResourcePods)}
