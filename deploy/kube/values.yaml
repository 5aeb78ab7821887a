# A Secret that you make in the release's namespace. Its key "database-url" is
# for the service, and its key "token" is the bridge's token for the service.
secret: preemptd

# The policy and other settings. Queues are objects of their own, or can be listed here.
config: {}

imagePullSecrets: []

service:
  # Turn this off to use a service that runs elsewhere, and give its address as bridge.url.
  enabled: true
  image: preemptd:latest
  replicas: 2
  resources:
    requests: {cpu: "1", memory: 512Mi}
    limits: {memory: 2560Mi}
  # Any flag of "preemptd serve", as a variable.
  env: {}

bridge:
  # Without this the bridge only observes: it gates, warns, holds and evicts nothing.
  enforce: false
  image: preemptd-kube:latest
  replicas: 2
  url: http://preemptd:8080
  # The cluster's name in the service. The token must be for it.
  cluster: kubernetes
  # Where the API server cannot stream lists, a new leader holds all pods in memory
  # for a moment. With tens of thousands, raise the limit.
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 2Gi}
  # Any other flag of preemptd-kube, as a variable, such as PREEMPTD_BIND_TIMEOUT: 5m.
  env: {}

admission:
  # The webhook does nothing until a namespace has the label preemptd.io/admission=true.
  # Its certificate lasts ten years. To renew it, delete the Secret preemptd-kube-tls and
  # upgrade. "helm template" makes a new one each time.
  enabled: true
  # The control plane of a private GKE cluster reaches pods only on 443 and 10250.
  port: 10250
  # While no bridge answers, Ignore lets new pods pass with no gate, and Fail refuses them.
  failurePolicy: Ignore
