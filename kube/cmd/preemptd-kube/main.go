// Command preemptd-kube makes a Kubernetes cluster with the stock scheduler obey preemptd.
package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/alecthomas/kong"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/preemptd/preemptd/bridge/program"
	"github.com/preemptd/preemptd/kube/internal/admission"
	"github.com/preemptd/preemptd/kube/internal/controller"
	"github.com/preemptd/preemptd/kube/internal/translate"
)

type commands struct {
	Run     runCommand      `cmd:"" default:"withargs" help:"Run the bridge. This is the default."`
	Release releaseCommand  `cmd:"" help:"Take every hold, warning and gate off a cluster whose bridge has stopped."`
	Check   checkCommand    `cmd:"" help:"Validate a configuration with no cluster, or convert one from Kueue."`
	Version program.Version `cmd:"" help:"Print the version."`
}

type clusterFlags struct {
	Kubeconfig string `type:"path" help:"The kubeconfig file. Without it, the pod's service account is used."`
	Namespace  string `default:"preemptd-kube" help:"The namespace of the bridge's ConfigMaps and Lease."`
	APIQPS     uint16 `name:"api-qps" default:"100" help:"The most calls a second to change pods and nodes, and as many again for Events."`
}

// api never falls back on ~/.kube/config: a program that evicts should be told which cluster is meant.
func (f clusterFlags) api() (config *rest.Config, err error) {
	if f.APIQPS == 0 {
		return nil, errors.New("--api-qps must be at least 1")
	}
	if f.Kubeconfig != "" {
		config, err = clientcmd.BuildConfigFromFlags("", f.Kubeconfig)
	} else if config, err = rest.InClusterConfig(); errors.Is(err, rest.ErrNotInCluster) {
		err = errors.New("this is not a pod of a Kubernetes cluster; give --kubeconfig")
	}
	if err != nil {
		return nil, err
	}
	config.QPS, config.Burst = float32(f.APIQPS), int(f.APIQPS)
	return config, nil
}

type runCommand struct {
	Kubernetes    clusterFlags `embed:""`
	program.Flags `embed:""`
	HoldTaint     string         `default:"${holdTaint}" enum:"${holdTaint},${statusHoldTaint}" help:"The key of the taint that closes a node: ${enum}. The cluster autoscaler ignores the second."`
	Admission     admissionFlags `embed:""`
}

var holdTaints = kong.Vars{"holdTaint": translate.HoldTaint, "statusHoldTaint": translate.StatusHoldTaint}

type admissionFlags struct {
	WebhookListen string        `help:"Where to serve the webhook that gates new pods, such as :10250. Without it there is none."`
	WebhookCerts  string        `default:"/etc/preemptd-kube/tls" help:"The folder with the webhook's tls.crt and tls.key."`
	BindTimeout   time.Duration `default:"2m" help:"How long an admitted gang has to start whole before it is taken back."`
	OpenAfter     time.Duration `default:"10m" help:"How long gated pods wait while there is no decision, before they are left to the scheduler."`
}

func (c *runCommand) Run(ctx context.Context) error {
	if c.Admission.BindTimeout < 2*time.Second || c.Admission.OpenAfter < time.Second {
		return errors.New("--bind-timeout must be at least 2s, and --open-after at least 1s")
	}
	api, err := c.Kubernetes.api()
	if err != nil {
		return err
	}
	service, log, err := c.Connect()
	if err != nil {
		return err
	}
	klog.SetSlogLogger(log)
	server, err := c.Serve(http.NewServeMux(), log)
	if err != nil {
		return err
	}
	defer server.Close()
	if c.Admission.WebhookListen != "" {
		inForce, err := controller.FollowConfig(ctx, api, c.Kubernetes.Namespace, c.Interval)
		if err != nil {
			return err
		}
		webhook, err := admission.Serve(c.Admission.WebhookListen, c.Admission.WebhookCerts, admission.Rules{Enforce: c.Enforce, Config: inForce}, log)
		if err != nil {
			return err
		}
		defer webhook.Close()
	}

	return controller.Run(ctx, controller.Options{
		API: api, Namespace: c.Kubernetes.Namespace, Service: service, Cluster: c.Cluster,
		Interval: c.Interval, Enforce: c.Enforce, Log: log, Metrics: prometheus.DefaultRegisterer,
		HoldTaint: c.HoldTaint, BindTimeout: c.Admission.BindTimeout, OpenAfter: c.Admission.OpenAfter,
	})
}

type releaseCommand struct {
	Kubernetes clusterFlags `embed:""`
	Expired    bool         `help:"Do nothing, and succeed, while a bridge leads or its last decision is valid."`
}

func (c *releaseCommand) Run(ctx context.Context) error {
	api, err := c.Kubernetes.api()
	if err != nil {
		return err
	}
	released, err := controller.Release(ctx, api, c.Kubernetes.Namespace, c.Expired)
	if c.Expired && (errors.Is(err, controller.ErrLeading) || errors.Is(err, controller.ErrNotExpired)) {
		fmt.Println("Nothing has expired.")
		return nil
	}
	if err == nil || released != (controller.Released{}) {
		fmt.Printf("Holds released: %d. Warnings removed: %d. Gates opened: %d. Jobs resumed: %d.\n", released.Holds, released.Warnings, released.Gates, released.Jobs)
	}
	return err
}

func main() {
	program.Program{
		Name: "preemptd-kube", Cluster: "kubernetes", Listen: "127.0.0.1:8081",
		Description: "Gives a Kubernetes cluster queue guarantees with borrowing, through preemptd and the stock scheduler.",
	}.Main(&commands{}, holdTaints)
}
