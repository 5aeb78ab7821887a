apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: queues.preemptd.io
spec:
  group: preemptd.io
  scope: Cluster
  names: {kind: Queue, listKind: QueueList, plural: queues, singular: queue, shortNames: [pq]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Parent, type: string, jsonPath: .spec.parent, priority: 1}
        - {name: Guaranteed, type: string, jsonPath: .status.summary.guaranteed}
        - {name: Used, type: string, jsonPath: .status.summary.used}
        - {name: Running, type: integer, jsonPath: .status.runningPods}
        - {name: Waiting, type: integer, jsonPath: .status.waitingPods}
        - {name: Why, type: string, jsonPath: .status.summary.why}
        - {name: Until, type: string, jsonPath: .status.waitsUntil}
        - {name: Accepted, type: string, jsonPath: '.status.conditions[?(@.type=="Accepted")].status'}
      schema:
        openAPIV3Schema:
          description: What a team is promised and allowed, and how it is faring.
          type: object
          properties:
            spec:
              description: With no spec, a Queue shows the queue of its name in the bridge's ConfigMap.
              type: object
              x-kubernetes-validations: &oneOfEach
                - rule: "!(has(self.guaranteed) && has(self.guaranteedPercent))"
                  message: give guaranteed or guaranteedPercent, not both
                - rule: "!(has(self.max) && has(self.maxPercent))"
                  message: give max or maxPercent, not both
              properties:
                parent:
                  description: The queue above this one.
                  type: string
                namespaces:
                  description: The namespaces whose pods are in this queue, which must have no children. A prefix may be followed by "*". A name wins over a prefix, and a longer prefix over a shorter.
                  type: array
                  x-kubernetes-list-type: set
                  items: {type: string, maxLength: 63, pattern: '^([a-z0-9]([-a-z0-9]*[a-z0-9])?|([a-z0-9][-a-z0-9]*)?\*)$'}
                openTo:
                  description: Namespaces whose pods may choose this queue with the label preemptd.io/queue. NAMESPACE/NAME has them call it NAME.
                  type: array
                  x-kubernetes-list-type: set
                  items: {type: string, maxLength: 127, pattern: '^([a-z0-9]([-a-z0-9]*[a-z0-9])?|([a-z0-9][-a-z0-9]*)?\*)(/[-._a-zA-Z0-9]+)?$'}
                guaranteed: &guaranteed
                  description: What the queue can always get back, written as in a pod's requests.
                  type: object
                  additionalProperties: &quantity
                    anyOf: [{type: integer}, {type: string}]
                    x-kubernetes-int-or-string: true
                    minimum: 0
                    pattern: '^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$'
                guaranteedPercent: &guaranteedPercent
                  description: The guarantee as a part of the parent's, or of the cluster.
                  type: number
                  minimum: 0
                  maximum: 100
                max: &max
                  description: The most that the queue may use. A resource that is not named has no limit.
                  type: object
                  additionalProperties: *quantity
                maxPercent: &maxPercent
                  description: The most that the queue may use, as a part of the parent's most, or of the cluster.
                  type: number
                  minimum: 0
                  maximum: 100
                lendingLimit: &lendingLimit
                  description: The most of its guarantee that others may use while it is idle.
                  type: object
                  additionalProperties: *quantity
                partitions:
                  description: The quota on the nodes with each value of the configuration's partitionLabel.
                  type: object
                  maxProperties: 1000
                  additionalProperties:
                    type: object
                    x-kubernetes-validations: *oneOfEach
                    properties:
                      guaranteed: *guaranteed
                      guaranteedPercent: *guaranteedPercent
                      max: *max
                      maxPercent: *maxPercent
                      lendingLimit: *lendingLimit
                weight:
                  description: Divides among siblings what lies beyond their guarantees.
                  type: number
                  minimum: 0
                priority:
                  description: A sibling with a higher one is served first.
                  type: integer
                  format: int64
                protected:
                  description: Its pods are never victims.
                  type: boolean
                fence:
                  description: Claims from inside this queue take victims only from inside it.
                  type: boolean
                minRuntime:
                  description: Younger pods are not victims.
                  type: string
                  pattern: &duration '^(0|([0-9]+(\.[0-9]+)?(ns|us|ms|s|m|h))+)$'
                lossAllowance:
                  description: How much work a claim may destroy at once, for each unit of its own size.
                  type: string
                  pattern: *duration
                urgency:
                  description: The allowance grows by this many times a pod's wait.
                  type: number
                  minimum: 0
                maxWait:
                  description: After this wait the allowance has no limit.
                  type: string
                  pattern: *duration
            status:
              description: The bridge's figures for this queue and all those below it.
              type: object
              properties:
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string}
                      observedGeneration: {type: integer, format: int64}
                      lastTransitionTime: {type: string, format: date-time}
                      reason: {type: string}
                      message: {type: string}
                total: &amounts
                  description: Amounts by resource. The guarantee is scaled down if the nodes have less than is promised.
                  type: object
                  properties:
                    guaranteed: &byResource {type: object, additionalProperties: {type: string}}
                    used: *byResource
                    pending: *byResource
                    fair: *byResource
                partitions:
                  type: object
                  additionalProperties: *amounts
                runningPods: {type: integer}
                waitingPods: {type: integer}
                unserved:
                  description: The waiting pods that have no claim, by reason.
                  type: object
                  additionalProperties: {type: integer}
                waitsUntil:
                  description: When the first of the waits that have a known end is over, rounded up to the minute.
                  type: string
                notices:
                  description: What is valid but probably a mistake.
                  type: array
                  items: {type: string}
                summary:
                  description: The text of the columns.
                  type: object
                  properties:
                    guaranteed: {type: string}
                    used: {type: string}
                    why: {type: string}
