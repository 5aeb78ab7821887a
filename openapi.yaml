openapi: 3.0.3
info:
  title: preemptd
  version: "1"
  license: {name: Apache-2.0}
  description: |
    Cluster preemption as a service. A scheduler posts a snapshot to `/decide` and is told whom to preempt, and why.

    - Ids are the caller's own text: 1 to 512 bytes of UTF-8 with no NUL, compared byte for byte, and percent-encoded in paths.
    - Times are RFC 3339 with any offset, in the years 1970 to 9000, cut to microseconds. A space may stand for the `T`, and
      the offset may lack its colon. Go's zero time means absent. Replies use UTC.
    - Durations are text such as `15s` or `1h30m`, from 0 to 10 years. There is no unit for days.
    - Whole numbers have 64 bits. `4.0` and `1e3` are read exactly, and `"4"` and `0.5` are refused.
    - Deadlines run on the snapshots' `time`. Retention, `since`, `until` and `recordedAt` run on the database's clock.
    - A higher priority is more important, everywhere. A leaf is a queue with no children.
    - In a request `null` is the same as absent, and so is `""` for optional text outside a policy. An unknown field or a
      repeated key is refused. Any body but a snapshot may be 64 KB, and a text in it 512 bytes.
    - A reply always has every one of its lists. It may gain fields in later versions.
    - The console at `/ui/` is for browsers, and is no part of this API.
servers:
  - url: http://127.0.0.1:8080
security:
  - token: []
  - {}
tags:
  - {name: scheduler, description: For the scheduler of a cluster.}
  - {name: apps, description: "For apps and their tasks. A cluster, app, task or container need not have been in a snapshot."}
  - {name: history, description: For operators. Only the token's clusters are shown.}
  - {name: policy, description: The operator's overrides. Changing them takes an admin's token.}
  - {name: service, description: "Health, metrics and identity."}

paths:
  /decide:
    post:
      operationId: decide
      tags: [scheduler]
      summary: Decide whom to preempt
      description: >-
        Runs one round for the snapshot's cluster, and replies once the round is committed. Each reply is the whole
        current truth, so a caller that missed one recovers with the next. A refused snapshot changes nothing. The
        body is read as JSON whatever its content type.
      parameters:
        - name: dryRun
          in: query
          description: Decide as usual, but store nothing. The decision's id is 0, and an `Idempotency-Key` is ignored.
          schema: {type: boolean, default: false}
        - name: Idempotency-Key
          in: header
          description: >-
            Up to 255 ASCII characters. The same key and body, once unpacked, give the first reply again, and the same key with
            another body is refused with 422. A key belongs to its cluster, and lasts as long as its reply is kept.
          schema: {type: string}
        - name: Content-Encoding
          in: header
          description: How the body is compressed. `zstd` is the quickest to unpack.
          schema: {type: string, enum: [gzip, zstd, identity]}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Snapshot"}
      responses:
        "200":
          description: The decision.
          headers:
            Server-Timing:
              description: The stages `decode`, `decide` and `store`, in milliseconds.
              schema: {type: string}
            Idempotent-Replayed:
              description: Present when this is the stored reply to an earlier request with the same key.
              schema: {type: boolean}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Decision"}
        "400": {$ref: "#/components/responses/NotJSON"}
        "409": {$ref: "#/components/responses/Stale"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Problem"}
  /clusters/{cluster}/apps/{app}/message:
    parameters:
      - {$ref: "#/components/parameters/cluster"}
      - {$ref: "#/components/parameters/app"}
    get:
      operationId: getMessage
      tags: [apps]
      summary: Read an app's warnings
      description: The app's entry in the latest decision's `messages`, while that decision is valid.
      responses:
        "200":
          description: Some of its containers are warned.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Message"}
        "204":
          description: It has no message.
        default: {$ref: "#/components/responses/Problem"}
  /clusters/{cluster}/apps/{app}/containers/{id}/preemption:
    parameters:
      - {$ref: "#/components/parameters/cluster"}
      - {$ref: "#/components/parameters/app"}
      - {$ref: "#/components/parameters/container"}
    get:
      operationId: getHeartbeat
      tags: [apps]
      summary: Ask whether a container is being preempted
      description: Answers for any id, known or not. Once the latest decision's `validUntil` has passed, nothing is being preempted.
      responses:
        "200":
          description: What the task is to do.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Heartbeat"}
        default: {$ref: "#/components/responses/Problem"}
  /clusters/{cluster}/apps/{app}/containers/{id}/offer:
    parameters:
      - {$ref: "#/components/parameters/cluster"}
      - {$ref: "#/components/parameters/app"}
      - {$ref: "#/components/parameters/container"}
    post:
      operationId: offerContainer
      tags: [apps]
      summary: Offer a container
      description: >-
        The app has saved this container and would rather lose it than another. The offer is kept while the
        container lives, or for a day if no snapshot has it. Only the `fifo` selectors take offered containers first.
      responses:
        "204":
          description: Recorded.
        default: {$ref: "#/components/responses/Problem"}
  /clusters/{cluster}/apps/{app}/containers/{id}/outcome:
    parameters:
      - {$ref: "#/components/parameters/cluster"}
      - {$ref: "#/components/parameters/app"}
      - {$ref: "#/components/parameters/container"}
    post:
      operationId: reportOutcome
      tags: [apps]
      summary: Report how a container ended
      description: >-
        For the audit trail. `completed` also forgets the task's checkpoint. `failed` keeps it, so that a retry can
        resume. A repeat within a minute is recorded once.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Outcome"}
      responses:
        "204":
          description: Recorded.
        "400": {$ref: "#/components/responses/NotJSON"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Problem"}
  /clusters/{cluster}/apps/{app}/containers/{id}/saving:
    parameters:
      - {$ref: "#/components/parameters/cluster"}
      - {$ref: "#/components/parameters/app"}
      - {$ref: "#/components/parameters/container"}
    put:
      operationId: putSaving
      tags: [apps]
      summary: Say whether a container can save its work
      description: The last report stands until the container's outcome. No snapshot needs to have named it yet.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Saving"}
      responses:
        "204":
          description: Recorded.
        "400": {$ref: "#/components/responses/NotJSON"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: getSaving
      tags: [apps]
      summary: Read a container's last word on saving
      responses:
        "200":
          description: The last report.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Saving"}
        "204":
          description: It has made none.
        default: {$ref: "#/components/responses/Problem"}
  /clusters/{cluster}/apps/{app}/tasks/{task}/checkpoint/failures:
    parameters:
      - {$ref: "#/components/parameters/cluster"}
      - {$ref: "#/components/parameters/app"}
      - {$ref: "#/components/parameters/task"}
    post:
      operationId: reportRestoreFailure
      tags: [apps]
      summary: Report that a task could not resume
      description: A report on any checkpoint but the task's latest is ignored, so it is safe to send one twice.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RestoreFailure"}
      responses:
        "204":
          description: Recorded, or ignored.
        "400": {$ref: "#/components/responses/NotJSON"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Problem"}
  /clusters/{cluster}/apps/{app}/tasks/{task}/checkpoint:
    parameters:
      - {$ref: "#/components/parameters/cluster"}
      - {$ref: "#/components/parameters/app"}
      - {$ref: "#/components/parameters/task"}
    put:
      operationId: putCheckpoint
      tags: [apps]
      summary: Report a checkpoint
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Checkpoint"}
      responses:
        "200":
          description: The record as it is stored.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/CheckpointRecord"}
        "400": {$ref: "#/components/responses/NotJSON"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: getCheckpoint
      tags: [apps]
      summary: Find the checkpoint to resume from
      description: Only a 404 of the type `urn:preemptd:no-checkpoint` means that there is none.
      responses:
        "200":
          description: The record with the latest `takenAt`.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/CheckpointRecord"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteCheckpoint
      tags: [apps]
      summary: Forget a task's checkpoint
      description: The audit trail keeps every record.
      responses:
        "204":
          description: Forgotten, or there was none.
        default: {$ref: "#/components/responses/Problem"}
  /clusters/{cluster}/apps/{app}/tokens:
    parameters:
      - {$ref: "#/components/parameters/cluster"}
      - {$ref: "#/components/parameters/app"}
    post:
      operationId: issueAppToken
      tags: [scheduler]
      summary: Issue a token for one app
      description: The token is good for this app's routes only.
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: "#/components/schemas/TokenRequest"}
      responses:
        "201":
          description: The token, which is never shown again.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/IssuedToken"}
        "400": {$ref: "#/components/responses/NotJSON"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Problem"}
  /clusters:
    get:
      operationId: listClusters
      tags: [history]
      summary: List clusters
      description: >-
        Each cluster that has a decision or overrides, by name. `since` and `until` apply to its last
        decision, or with none to its overrides.
      parameters:
        - {$ref: "#/components/parameters/clusterFilter"}
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ClusterPage"}
        "422": {$ref: "#/components/responses/BadQuery"}
        default: {$ref: "#/components/responses/Problem"}
  /decisions:
    get:
      operationId: listDecisions
      tags: [history]
      summary: List decisions
      parameters:
        - {$ref: "#/components/parameters/clusterFilter"}
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/clock"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
        - name: changed
          in: query
          description: With `true`, only decisions with a new event. With `false`, only the others.
          schema: {type: boolean}
        - name: replayable
          in: query
          description: With `true`, only decisions that still have their input.
          schema: {type: boolean}
      responses:
        "200":
          description: One page, newest first.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/DecisionPage"}
        "422": {$ref: "#/components/responses/BadQuery"}
        default: {$ref: "#/components/responses/Problem"}
  /decisions/{id}:
    parameters:
      - {$ref: "#/components/parameters/decision"}
    get:
      operationId: getDecision
      tags: [history]
      summary: Read a decision
      responses:
        "200":
          description: The decision as it was answered.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Decision"}
        "404": {$ref: "#/components/responses/NotFound"}
        "410": {$ref: "#/components/responses/Pruned"}
        default: {$ref: "#/components/responses/Problem"}
  /decisions/{id}/snapshot:
    parameters:
      - {$ref: "#/components/parameters/decision"}
    get:
      operationId: getDecisionSnapshot
      tags: [history]
      summary: Read a decision's input
      responses:
        "200":
          description: The snapshot as it was sent, with any `null` that it had.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Snapshot"}
        "404": {$ref: "#/components/responses/NotFound"}
        "410": {$ref: "#/components/responses/Pruned"}
        default: {$ref: "#/components/responses/Problem"}
  /decisions/{id}/replay:
    parameters:
      - {$ref: "#/components/parameters/decision"}
    post:
      operationId: replayDecision
      tags: [history]
      summary: Decide a stored round again
      description: >-
        Runs the stored snapshot with the memory and the policy that the round had, and writes nothing. A deadline
        is fixed by the first warning, so to try another grace, replay the preemption's `openedDecision`.
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ReplayRequest"}
      responses:
        "200":
          description: The new decision, and how it differs.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Replay"}
        "400": {$ref: "#/components/responses/NotJSON"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Unreadable"}
        "410": {$ref: "#/components/responses/Pruned"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Problem"}
  /preemptions:
    get:
      operationId: listPreemptions
      tags: [history]
      summary: List preemptions
      description: One item for each preemption, however many rounds it lasted.
      parameters:
        - {$ref: "#/components/parameters/clusterFilter"}
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/clock"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
        - {$ref: "#/components/parameters/queueFilter"}
        - {$ref: "#/components/parameters/appFilter"}
        - name: container
          in: query
          description: Only this container.
          schema: {type: string}
        - name: forApp
          in: query
          description: Only victims that made room for this app.
          schema: {type: string}
        - name: state
          in: query
          description: Only those now in one of these states.
          explode: false
          schema: {type: array, items: {$ref: "#/components/schemas/PreemptionState"}}
      responses:
        "200":
          description: One page, newest first.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PreemptionPage"}
        "422": {$ref: "#/components/responses/BadQuery"}
        default: {$ref: "#/components/responses/Problem"}
  /shadow-preemptions:
    get:
      operationId: listShadowPreemptions
      tags: [history]
      summary: List the victims that observeOnly withheld
      description: One item for each victim, however many rounds named it, with what really followed.
      parameters:
        - {$ref: "#/components/parameters/clusterFilter"}
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/clock"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
        - {$ref: "#/components/parameters/queueFilter"}
        - {$ref: "#/components/parameters/appFilter"}
        - name: container
          in: query
          description: Only this container.
          schema: {type: string}
        - name: forApp
          in: query
          description: Only victims that would have made room for this app.
          schema: {type: string}
        - name: state
          in: query
          description: Only those now in this state.
          schema: {$ref: "#/components/schemas/ShadowState"}
      responses:
        "200":
          description: One page, newest first.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ShadowPreemptionPage"}
        "422": {$ref: "#/components/responses/BadQuery"}
        default: {$ref: "#/components/responses/Problem"}
  /claims:
    get:
      operationId: listClaims
      tags: [history]
      summary: List the claims that had victims
      parameters:
        - {$ref: "#/components/parameters/clusterFilter"}
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/clock"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
        - {$ref: "#/components/parameters/queueFilter"}
        - {$ref: "#/components/parameters/appFilter"}
        - name: state
          in: query
          description: Only those now in this state.
          schema: {$ref: "#/components/schemas/ClaimState"}
      responses:
        "200":
          description: One page, newest first.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ClaimPage"}
        "422": {$ref: "#/components/responses/BadQuery"}
        default: {$ref: "#/components/responses/Problem"}
  /checkpoints:
    get:
      operationId: listCheckpoints
      tags: [history]
      summary: List checkpoint records
      parameters:
        - {$ref: "#/components/parameters/clusterFilter"}
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
        - {$ref: "#/components/parameters/appFilter"}
        - name: task
          in: query
          description: Only this task.
          schema: {type: string}
      responses:
        "200":
          description: One page, newest first.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/CheckpointPage"}
        "422": {$ref: "#/components/responses/BadQuery"}
        default: {$ref: "#/components/responses/Problem"}
  /waiting:
    get:
      operationId: listWaiting
      tags: [history]
      summary: Ask why pending containers have not started
      description: >-
        One item for each cluster whose latest decision has matching entries in `unserved`, `claims` or `observed`.
        The list is not paged.
      parameters:
        - {$ref: "#/components/parameters/clusterFilter"}
        - {$ref: "#/components/parameters/queueFilter"}
        - {$ref: "#/components/parameters/appFilter"}
        - name: request
          in: query
          description: Only requests with this id.
          schema: {type: string}
      responses:
        "200":
          description: The clusters, by name.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/WaitingList"}
        "422": {$ref: "#/components/responses/BadQuery"}
        default: {$ref: "#/components/responses/Problem"}
  /names:
    get:
      operationId: listNames
      tags: [history]
      summary: Find the ids that a name may stand for
      description: >-
        Looks in each cluster's latest snapshot and newest preemptions. A Kubernetes pod or workload is found by
        `NAME` or `NAMESPACE/NAME`. Ids that are only alike are listed when nothing is closer. The list is not paged.
      parameters:
        - {$ref: "#/components/parameters/clusterFilter"}
        - name: name
          in: query
          required: true
          description: What was typed.
          schema: {type: string}
      responses:
        "200":
          description: The closest matches.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/NameList"}
        "422": {$ref: "#/components/responses/BadQuery"}
        default: {$ref: "#/components/responses/Problem"}
  /clusters/{cluster}/cost:
    parameters:
      - {$ref: "#/components/parameters/cluster"}
    get:
      operationId: getCost
      tags: [history]
      summary: Say who lost work, and for whom
      description: >-
        Covers the preemptions that began in the period, by the decisions' `time`. `until` defaults to now, and `since`
        to 24 hours before `until`.
      parameters:
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/queueFilter"}
        - name: by
          in: query
          description: What the rows are. By default, queues.
          schema: {$ref: "#/components/schemas/Grouping"}
        - name: app
          in: query
          description: Only this app's row. It needs `by=app`.
          schema: {type: string}
        - name: partition
          in: query
          description: Only the losses in this partition. An empty value is the partition "".
          allowEmptyValue: true
          schema: {type: string}
        - name: resource
          in: query
          description: What the rows are ranked by. By default GPUs, if there are any.
          schema: {type: string}
        - name: limit
          in: query
          description: The most rows.
          schema: {type: integer, minimum: 1, maximum: 100000, default: 1000}
        - name: shadow
          in: query
          description: With `true`, what `observeOnly` withheld, in place of real losses.
          schema: {type: boolean}
      responses:
        "200":
          description: The cost.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Cost"}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/BadQuery"}
        default: {$ref: "#/components/responses/Problem"}
  /clusters/{cluster}/usage:
    parameters:
      - {$ref: "#/components/parameters/cluster"}
    get:
      operationId: getUsage
      tags: [history]
      summary: Describe queues over a period
      description: The period goes by the decisions' `time`, with the same defaults as the cost's.
      parameters:
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/queueFilter"}
        - name: step
          in: query
          description: Adds the points of `queue`, in steps of a multiple of 5 minutes. At most 2,000 steps.
          schema: {type: string, example: 1h}
      responses:
        "200":
          description: The usage.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Usage"}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/BadQuery"}
        default: {$ref: "#/components/responses/Problem"}
  /report:
    get:
      operationId: getReport
      tags: [history]
      summary: Sum up a period
      description: >-
        Covers the preemptions and claims that began in the period. `until` defaults to now, and `since` to 24 hours
        before `until`.
      parameters:
        - {$ref: "#/components/parameters/clusterFilter"}
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/clock"}
        - name: step
          in: query
          description: Adds a timeline with buckets of this length, in whole minutes. At most 2,000 buckets.
          schema: {type: string, example: 1h}
      responses:
        "200":
          description: The report.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Report"}
        "422": {$ref: "#/components/responses/BadQuery"}
        default: {$ref: "#/components/responses/Problem"}
  /clusters/{cluster}/policy:
    parameters:
      - {$ref: "#/components/parameters/cluster"}
    get:
      operationId: getOverrides
      tags: [policy]
      summary: Read a cluster's overrides
      responses:
        "200":
          description: The overrides, or `{}`.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PolicyPatch"}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: putOverrides
      tags: [policy]
      summary: Replace a cluster's overrides
      description: >-
        They win over the snapshot's `policy`, field by field, from the next round on. `{"observeOnly": true}` is
        the emergency brake. The cluster need not have sent a snapshot. Each change is audited.
      parameters:
        - {$ref: "#/components/parameters/reason"}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/PolicyPatch"}
      responses:
        "200":
          description: The overrides.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PolicyPatch"}
        "400": {$ref: "#/components/responses/NotJSON"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: editOverrides
      tags: [policy]
      summary: Change some of a cluster's overrides
      description: In one step, so that it cannot undo what another operator sets at the same time.
      parameters:
        - {$ref: "#/components/parameters/reason"}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/OverridesEdit"}
      responses:
        "200":
          description: All the overrides.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PolicyPatch"}
        "400": {$ref: "#/components/responses/NotJSON"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Problem"}
  /clusters/{cluster}/cancel:
    post:
      operationId: cancelOpen
      tags: [policy]
      summary: Cancel all that is open in a cluster
      description: >-
        Withdraws every warning, kill and claim at once, with no snapshot. Their records close at the cluster's last
        decision, and `/policy-changes` gets an entry. The scheduler gets no `cancel` events. The next round
        decides afresh, with a full grace.
      parameters:
        - {$ref: "#/components/parameters/cluster"}
        - {$ref: "#/components/parameters/reason"}
      responses:
        "200":
          description: How much was open.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Cancelled"}
        default: {$ref: "#/components/responses/Problem"}
  /policy-changes:
    get:
      operationId: listPolicyChanges
      tags: [policy]
      summary: List the changes made to overrides
      parameters:
        - {$ref: "#/components/parameters/clusterFilter"}
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          description: One page, newest first.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PolicyChangePage"}
        "422": {$ref: "#/components/responses/BadQuery"}
        default: {$ref: "#/components/responses/Problem"}
  /whoami:
    get:
      operationId: whoami
      tags: [service]
      summary: Describe the caller's token
      responses:
        "200":
          description: The caller.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Identity"}
        default: {$ref: "#/components/responses/Problem"}
  /viewer-tokens:
    post:
      operationId: issueViewerToken
      tags: [service]
      summary: Trade an admin's or a scheduler's token for one that only reads
      description: >-
        The token reaches the caller's clusters for 12 hours, or until the caller's own is revoked or expires.
        The console keeps it in the browser in place of the one that was typed.
      responses:
        "201":
          description: The token, which is never shown again.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/IssuedToken"}
        default: {$ref: "#/components/responses/Problem"}
  /healthz:
    get:
      operationId: healthz
      tags: [service]
      summary: Ask whether the process is alive
      security: []
      responses:
        "200":
          description: It is.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Status"}
        default: {$ref: "#/components/responses/Problem"}
  /readyz:
    get:
      operationId: readyz
      tags: [service]
      summary: Ask whether the service can decide
      security: []
      responses:
        "200":
          description: It can.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Status"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Problem"}
  /metrics:
    get:
      operationId: metrics
      tags: [service]
      summary: Read the Prometheus metrics
      responses:
        "200":
          description: The metrics. They cover every cluster, so the token must too.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}
  /openapi.yaml:
    get:
      operationId: openapi
      tags: [service]
      summary: Read this description
      security: []
      responses:
        "200":
          description: This file.
          content:
            application/yaml:
              schema: {type: object}
        default: {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: Made with `preemptd token`. Until the first is made, the service is open on loopback.

  parameters:
    cluster: {name: cluster, in: path, required: true, schema: {type: string}}
    app: {name: app, in: path, required: true, schema: {type: string}}
    container: {name: id, in: path, required: true, schema: {type: string}}
    task: {name: task, in: path, required: true, schema: {type: string}}
    decision: {name: id, in: path, required: true, schema: {type: integer, format: int64, minimum: 1}}
    clusterFilter: {name: cluster, in: query, description: Only this cluster., schema: {type: string}}
    queueFilter: {name: queue, in: query, description: "Only this queue, and those below it.", schema: {type: string}}
    appFilter: {name: app, in: query, description: Only this app., schema: {type: string}}
    since:
      name: since
      in: query
      description: Only what began at or after this. A time, a date (UTC), or a time ago such as `2h` or `30d`.
      schema: {type: string}
    until:
      name: until
      in: query
      description: Only what began before this, written like `since`.
      schema: {type: string}
    clock:
      name: clock
      in: query
      description: What `since` and `until` go by. `recorded` is the database's clock, and `decision` the decisions' `time`.
      schema: {type: string, enum: [recorded, decision], default: recorded}
    limit:
      name: limit
      in: query
      description: The most items in the page.
      schema: {type: integer, minimum: 1, maximum: 1000, default: 100}
    cursor:
      name: cursor
      in: query
      description: The `next` of the previous page. Send the same filters with it.
      schema: {type: string}
    reason:
      name: reason
      in: query
      description: Why, for the audit trail.
      schema: {type: string, maxLength: 1000}

  responses:
    Problem:
      description: >-
        Any other refusal: 400, 401 for a missing or bad token, 403 for one without the right, 405, 408 for a slow body,
        413, 415 for an unknown `Content-Encoding`, 421 for a foreign `Host` on an open service, 429, 500 or 503.
      headers: &retry
        Retry-After:
          description: With 429 and 503, the seconds to wait.
          schema: {type: integer}
      content: &problem
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    BadQuery:
      description: A query parameter is unknown, repeated, empty or malformed. The detail names it.
      content: *problem
    NotJSON:
      description: The body is not JSON.
      content: *problem
    NotFound:
      description: There is no such thing, or it belongs to a cluster that the token cannot see.
      content: *problem
    Stale:
      description: The `epoch` is lower than the cluster's, or is the same and `time` is before the last decision.
      content: *problem
    Unreadable:
      description: An earlier version accepted the stored snapshot, and this one refuses it.
      content: *problem
    Pruned:
      description: Retention has removed it.
      content: *problem
    TooLarge:
      description: Past a size limit, before or after decompression.
      content: *problem
    Invalid:
      description: A parameter is wrong, or the body is JSON but wrong. `errors` points at each fault in the body.
      content: *problem
    Unavailable:
      description: There is no database, or the service is overloaded or stopping.
      headers: *retry
      content: *problem

  schemas:
    Resources:
      description: The caller's own resource names and units. A missing name is 0, except in `max`, `lendingLimit` and a cap, where it is unlimited.
      type: object
      additionalProperties: {type: integer, format: int64, minimum: 0}
      example: {gpu: 4, cpu: 8}
    Scales:
      description: >-
        What the scheduler counts resources in, so that amounts can be shown in people's units. It has no bearing on a decision.
        The latest that was stated for a resource holds for all of the cluster's history. With none, it is `whole`.
      type: object
      maxProperties: 64
      additionalProperties: {type: string, enum: [whole, milli, bytes, MiB]}
      example: {cpu: milli, memory: bytes}

    Snapshot:
      description: |
        One cluster at one moment. It has either `nodes` or `capacity`, which makes the cluster one node with the id "".
        The order of its lists never changes a decision.

        It is refused with 422 if its queues form a cycle, or if a sum passes 2⁶³ − 1 in any resource: that of all nodes,
        of all containers and requests, or of the guarantees of siblings. Past one of these limits it is refused with 413.

        | What | At most |
        |---|---|
        | Bytes in an id, name, label, duration or number | 512 |
        | Nesting of objects and lists | 32 |
        | Resource names; entries in `units`; caps of one request | 64 |
        | Queues | 20,000 |
        | Levels of queues; partitions besides "", those named only in quotas included | 1,000 |
        | Queues × partitions | 100,000 |
        | Queues × partitions × resource names | 1,000,000 |
        | Nodes | 200,000 |
        | Apps | 1,000,000 |
        | Containers | 2,000,000 |
        | Requests, whatever their `count` | 500,000 |
        | Budgets; caps | 100,000 |
        | Labels of one node or `nodeSelector` | 1,000 |
        | Labels of all nodes and selectors; entries in the `nodes` of all requests | 4,000,000 |
        | Different labels in `within` and `preferWithin`, a preferred one counted once for each `within` that it goes with | 300 |
        | Entries in one request's `nodes`; different node ids anywhere | 400,000 |
        | Different sizes, capacities and quotas × resource names | 4,000,000 |
      type: object
      required: [cluster, queues, apps]
      properties:
        cluster: {type: string, minLength: 1, description: "The name under which the service remembers warnings and claims."}
        time: {type: string, format: date-time, description: "When it was taken. By default the database's clock, which it may lead by at most 30 seconds."}
        epoch: {type: integer, format: int64, minimum: 0, description: "Raised by each new leader of the scheduler. A higher one restarts every warning, and a lower one is refused."}
        applied:
          {type: integer, format: int64, minimum: 0, description: "The last decision that the scheduler acted on, or 0. While it is sent, no kill follows a warning that was not heard."}
        policy: {$ref: "#/components/schemas/PolicyPatch"}
        queues: {type: array, items: {$ref: "#/components/schemas/Queue"}}
        nodes: {type: array, items: {$ref: "#/components/schemas/Node"}, description: "The live nodes."}
        capacity: {$ref: "#/components/schemas/Resources"}
        apps: {type: array, items: {$ref: "#/components/schemas/App"}}
        budgets: {type: array, items: {$ref: "#/components/schemas/Budget"}, description: "Limits on disruption, which containers name."}
        caps: {type: array, maxItems: 100000, items: {$ref: "#/components/schemas/Cap"}, description: "The scheduler's own limits, which requests name."}
        units: {$ref: "#/components/schemas/Scales"}
      example:
        cluster: prod
        queues:
          - {name: ads, guaranteed: {gpu: 4}}
          - {name: batch, guaranteed: {gpu: 4}}
        nodes:
          - {id: n1, capacity: {gpu: 8}}
        apps:
          - id: sweep
            queue: batch
            containers:
              - {id: c1, node: n1, resources: {gpu: 4}}
              - {id: c2, node: n1, resources: {gpu: 4}}
          - id: rank
            queue: ads
            requests:
              - {id: r1, resources: {gpu: 4}}
    Quota:
      description: >-
        What a queue is promised (`guaranteed`) and may claim at most (`max`) in one partition. The maximum may be below the
        guarantee. Each can instead be a percentage, which is of the nearest ancestor's that states one, or else of the
        partition's capacity, in every resource and rounded down. `lendingLimit` is the most of its guarantee that others may
        use while it is idle.
      type: object
      properties:
        guaranteed: {$ref: "#/components/schemas/Resources"}
        guaranteedPercent: &percent {type: number, format: double, minimum: 0, maximum: 100}
        max: {$ref: "#/components/schemas/Resources"}
        maxPercent: *percent
        lendingLimit: {$ref: "#/components/schemas/Resources"}
    Queue:
      description: One queue of the tree. Its own five fields of a `Quota` apply to the partition "".
      type: object
      required: [name]
      properties:
        name: {type: string, minLength: 1, description: "Unique in the whole tree."}
        parent: {type: string, description: "With none, it is at the top."}
        guaranteed: {$ref: "#/components/schemas/Resources"}
        guaranteedPercent: *percent
        max: {$ref: "#/components/schemas/Resources"}
        maxPercent: *percent
        lendingLimit: {$ref: "#/components/schemas/Resources"}
        partitions: {type: object, additionalProperties: {$ref: "#/components/schemas/Quota"}, description: "Its quota in each other partition."}
        weight: {type: number, format: double, minimum: 0, description: "Divides what lies beyond the guarantees among siblings. If none states one, the guarantees are the weights. Those of weight 0 share what is left."}
        priority: {type: integer, format: int64, description: "A higher sibling is served first."}
        protected: {type: boolean, description: Its guaranteed containers are never victims. Children inherit it.}
        minRuntime: {type: string, format: go-duration, description: Younger guaranteed containers are not victims. Children inherit it.}
        userFloorPercent: {type: number, format: double, minimum: 0, maximum: 100, description: "Under `intra-queue`, the part of this leaf that one user may hold without losing any of it to another user. It is of the leaf's guarantee or usage, whichever is more."}
        noIntraQueue: {type: boolean, description: Keeps the selector `intra-queue` out of this leaf.}
        fence: {type: boolean, description: Claims from inside it take victims only from inside it.}
        lossAllowance: {type: string, format: go-duration, description: "The policy's, for this queue's requests. Children inherit it."}
        urgency: {type: number, format: double, minimum: 0, description: "The policy's, for this queue's requests. Children inherit it."}
        maxWait: {type: string, format: go-duration, description: "The policy's, for this queue's requests. Children inherit it."}
    Node:
      description: One live machine. Leave a dead one out, and its containers with it. Its containers may exceed its `capacity`.
      type: object
      required: [id, capacity]
      properties:
        id: {type: string, minLength: 1, description: "Unique."}
        capacity: {$ref: "#/components/schemas/Resources"}
        partition: {type: string, default: "", description: "Its pool of nodes. Each is decided on its own."}
        labels: {type: object, additionalProperties: {type: string}, description: "For `nodeSelector`, `moveSelector`, `within` and `preferWithin`."}
        unschedulable: {type: boolean, description: "Cordoned: it takes no claim, but its capacity still counts."}
        drainBy: {type: string, format: date-time, description: When it must be empty. Its containers are warned in time for that.}
    App:
      description: One job or service.
      type: object
      required: [id]
      properties:
        id: {type: string, minLength: 1, description: "Unique."}
        queue: {type: string, description: "A queue with no children. With none, the app only takes room, is never a victim, and may have no requests."}
        grace: {type: string, format: go-duration, description: The time that it needs to save its work. It gets at most `maxGrace`.}
        restartTime: {type: string, format: go-duration, description: "What a restart wastes besides the lost work: pulling, loading, warming up. It counts for 30 minutes at most."}
        stateless: {type: boolean, description: "A service, which loses nothing but its `restartTime` when a container is stopped. Its last container is taken only when no other set works."}
        noRestart: {type: boolean, description: A kill ends it for good. It is taken only when no other set works.}
        interactive: {type: boolean, description: "Somebody is waiting at it. Where no `maxWait` is stated, it does not wait for cheaper victims."}
        user: {type: string, description: "Its owner, for reports and `intra-queue`."}
        priority: {type: integer, format: int64, description: "Compared only within its queue."}
        submittedAt: {type: string, format: date-time, description: "With none, it is the oldest."}
        minContainers: {type: integer, format: int64, minimum: 0, description: "Makes it a gang, which is no use with fewer. Leave out the workers that have finished."}
        onPreempt: {type: string, enum: [noop, kill, checkpoint], default: noop, description: "What its warned containers are asked to do: nothing, to `release` their room at once, or to `checkpoint` if they are `checkpointable`."}
        within: {type: string, example: rack, description: A node label. All its containers are on nodes with one value of it.}
        preferWithin: {type: array, maxItems: 8, uniqueItems: true, items: {type: string, minLength: 1}, description: Node labels from narrow to wide. They are followed only where that costs nothing.}
        movable: {type: boolean, description: Lets `compact` restart its containers on other nodes.}
        moveSelector: {type: object, additionalProperties: {type: string}, description: Labels that a node must have for a container to move there.}
        containers: {type: array, items: {$ref: "#/components/schemas/Container"}, description: "What it runs."}
        requests: {type: array, items: {$ref: "#/components/schemas/Request"}, description: "What it waits for."}
    Container:
      description: One run of one task.
      type: object
      required: [id, resources]
      properties:
        id: {type: string, minLength: 1, description: "Unique in the snapshot. An id that returns in another app, on another node or with a later start than its warning is a new container."}
        node: {type: string, description: "One of `nodes`. Left out when the snapshot has a `capacity`."}
        resources: {$ref: "#/components/schemas/Resources"}
        startedAt: {type: string, format: date-time, description: "By default the snapshot's time. A later time gives an age of 0."}
        priority: {type: integer, format: int64, description: "Compared only within its app."}
        master: {type: boolean, description: Its loss takes the whole app.}
        protected: {type: boolean, description: It is never a victim.}
        budget: {type: string, description: The name of one of `budgets`.}
        state: {type: string, enum: [running, reserved, queued], default: running, description: "A `reserved` one waits for room on its node, counts toward its queue, and claims like a request. A `queued` one does neither. Only running ones take room."}
        executionType: {type: string, enum: [guaranteed, opportunistic], default: guaranteed, description: "An opportunistic one counts toward no queue, and is taken first."}
        terminatingSince: {type: string, format: date-time, description: "It is already shutting down. Its room counts as coming free until `terminationGrace` and `stuckAfter` have passed."}
        terminationGrace: {type: string, format: go-duration, description: "How long its shutdown may take."}
        task: {type: string, description: Names the work across runs. Checkpoints are stored under it.}
        checkpointable: {type: boolean, description: "It can save its work when asked."}
        checkpointedAt: {type: string, format: date-time, description: "When it last saved its work."}
        preempted: {type: integer, format: int64, minimum: 0, description: "How often this work has been preempted before. With none, the service counts by app and `task`, under `victimOrder: cost`, and keeps a cluster's latest 20,000 counts for a day."}
        endsBy: {type: string, format: date-time, description: "When a limit that the scheduler enforces will have ended it. Never send an estimate."}
    Request:
      description: Identical containers that an app is waiting for. `resources` is the size of one.
      type: object
      required: [id, resources]
      properties:
        id: {type: string, minLength: 1, description: "Unique in its app, and not the id of one of the app's reserved containers."}
        resources: {$ref: "#/components/schemas/Resources"}
        count: {type: integer, format: int64, minimum: 0, default: 1, description: "How many. 0 asks for nothing. In the Go package `wire`, 0 is left out and so means 1."}
        partition: {type: string, default: "", description: "It may be one that has no nodes."}
        nodeSelector: {type: object, additionalProperties: {type: string}, description: Labels that must all match.}
        nodes: {type: array, items: {type: string}, description: "The only nodes allowed. `[]` allows none, and ids that are not in the snapshot are ignored."}
        master: {type: boolean, description: "It is for the app's master."}
        pendingSince: {type: string, format: date-time, description: "When its longest-waiting container began to wait. With none, it has waited past `patience` and `maxWait`, and no room is gathered or cleared by moves for it."}
        noPreempt: {type: boolean, description: "It may claim free room, but takes no victims."}
        alternatives: {type: array, maxItems: 8, items: {$ref: "#/components/schemas/Alternative"}, description: "Other ways to run it, in order of preference."}
        duration: {type: string, format: go-duration, description: Its enforced time limit. It can start on a node that drains later than that.}
        blocked: {type: string, description: "Unless it is empty, why the scheduler would not start it now even with room. Nothing is stopped or held for it, and its owner is shown this text."}
        caps: {type: array, maxItems: 64, items: {type: string}, description: The names of the snapshot's `caps` that it counts against.}
    Alternative:
      description: Another way to run a request. What it leaves out is the request's.
      type: object
      minProperties: 1
      properties:
        resources: {$ref: "#/components/schemas/Resources"}
        nodeSelector: {type: object, additionalProperties: {type: string}}
    Budget:
      description: A limit on how many of a group of containers may be victims.
      type: object
      required: [name, allowed]
      properties:
        name: {type: string, minLength: 1, description: "Unique in the snapshot."}
        allowed: {type: integer, format: int64, minimum: 0, description: How many more of its containers may be disrupted.}
    Cap:
      description: >-
        What is left of one of the scheduler's own limits, which may cut across queues. All claims together stay within it,
        and victims give nothing back to it.
        `resources` is how much more may start. What is not named is unlimited.
      type: object
      required: [name]
      properties:
        name: {type: string, minLength: 1, description: Unique in the snapshot.}
        resources: {$ref: "#/components/schemas/Resources"}
        apps: {type: integer, format: int64, minimum: 0, description: How many more apps that run nothing now may start.}

    PolicyPatch:
      description: >-
        Some fields of a policy. The defaults come first, then the snapshot's, then the operator's overrides.
        `observeOnly` is on if either says so. Fractions are taken as exact decimals.
      type: object
      properties: &policy
        selectors:
          description: The chain of selectors, in the order in which they run. By default `fit` and `opportunistic`.
          type: array
          items: {type: string, enum: [fit, opportunistic, balance, intra-queue, priority, compact, lend, fifo, fifo-balance]}
        grace: {type: string, format: go-duration, description: From warning to kill. By default 15s.}
        balanceGrace: {type: string, format: go-duration, description: The same for `balance` and `fifo-balance`. By default 5m.}
        opportunisticGrace: {type: string, format: go-duration, description: "The same for opportunistic containers. By default 0s, which kills with no warning."}
        maxGrace: {type: string, format: go-duration, description: The most grace that an app can ask for. By default 10m.}
        patience: {type: string, format: go-duration, description: How long a request waits before it may take victims. By default 0s.}
        governed: {type: array, items: {type: string}, description: The resources that quotas are about. By default those with a guarantee.}
        roundLimit: {type: number, format: double, minimum: 0, maximum: 1, description: The largest fraction of a partition selected at once. By default 1.}
        tolerance: {type: number, format: double, minimum: 0, description: A queue this fraction or less over its guarantee is left alone. By default 0.}
        damping: {type: number, format: double, minimum: 0, maximum: 1, description: The fraction of the excess that `fifo` takes. By default 1.}
        masterReserve: {type: number, format: double, minimum: 0, maximum: 1, description: "`fifo` keeps masters within this fraction of the guarantee. By default 0.1."}
        minRuntime: {type: string, format: go-duration, description: Younger guaranteed containers are not victims. By default 0s.}
        intraQueueOrder: {type: string, enum: [priority, user], description: By default `priority`.}
        executionPolicy: {type: string, enum: [guaranteed, share], description: By default `guaranteed`.}
        stuckAfter: {type: string, format: go-duration, description: "How long a kill, a leaving container or a ready claim is waited for. By default 2m."}
        maxGap: {type: string, format: go-duration, description: "A longer silence restarts every warning. By default 2m, or three times the usual interval between rounds if that is longer."}
        backoff: {type: string, format: go-duration, description: The pause for an app that does not use the room freed for it. By default 10m.}
        observeOnly: {type: boolean, description: "Decide and record, but order nothing."}
        lossAllowance: {type: string, format: go-duration, description: "The work that a claim may destroy at once, for each unit of its own size. By default a quarter of the mean age of the running work, from 10m to 1h."}
        urgency: {type: number, format: double, minimum: 0, description: "The allowance grows by this many times the request's wait. By default 0."}
        maxWait: {type: string, format: go-duration, description: "After this wait the allowance has no limit. 0s turns waiting off. By default a request waits only while that is likely to pay, and for 15m to 6h by how much of its guarantee its queue runs."}
        victimOrder: {type: string, enum: [cost, rank], description: "Whether cost or priority decides which queue pays. By default `cost`."}
        reclaimUngoverned: {type: boolean, description: "Lets `fit` take a container that holds nothing governed from a queue within its guarantee."}
        gatherAfter: {type: string, format: go-duration, description: How long a request waits before room is gathered for it. By default 1h.}
        gatherLimit: {type: number, format: double, minimum: 0, maximum: 1, description: "The largest fraction of a partition's nodes that gathers at once. 0 turns gathering off. By default 0.1."}
        usageHalfLife: {type: string, format: go-duration, description: "How fast a queue's past usage is forgotten. By default 0s, which keeps none."}
    Policy:
      description: The policy that a decision was made under. One that an earlier version stored lacks the fields that came later.
      type: object
      required:
        [selectors, grace, balanceGrace, opportunisticGrace, maxGrace, patience, governed, roundLimit, tolerance, damping,
         masterReserve, minRuntime, intraQueueOrder, executionPolicy, stuckAfter, maxGap, backoff, observeOnly]
      properties: *policy

    Decision:
      type: object
      required:
        [id, cluster, time, validUntil, policy, notices, shares, events, claims, unserved, messages, executionTypes, promotions, observed]
      properties:
        id: {type: integer, format: int64, description: Grows with each decision. It is 0 for a dry run.}
        cluster: {type: string}
        time: {type: string, format: date-time, description: "The snapshot's."}
        validUntil: {type: string, format: date-time, description: "After this, obey nothing here and drop every hold."}
        policy: {$ref: "#/components/schemas/Policy"}
        adaptive: {type: array, items: {type: string, enum: [lossAllowance, maxGap, maxWait]}, description: "The settings of `policy` that nobody stated, and that follow the cluster."}
        notices: {type: array, items: {$ref: "#/components/schemas/Notice"}}
        shares: {type: array, items: {$ref: "#/components/schemas/Share"}}
        events: {type: array, items: {$ref: "#/components/schemas/Event"}, description: "Every open warning and kill, and this round's cancels."}
        claims: {type: array, items: {$ref: "#/components/schemas/Claim"}, description: "All the room to hold. A claim that is not listed is over."}
        unserved: {type: array, items: {$ref: "#/components/schemas/Unserved"}, description: Empty when the chain has only `fifo` selectors.}
        messages: {type: array, items: {$ref: "#/components/schemas/Message"}, description: "One for each app that has a warned container."}
        executionTypes: {type: array, items: {$ref: "#/components/schemas/ExecutionCount"}, description: Empty unless `executionPolicy` is `share`.}
        promotions: {type: array, items: {type: string}, description: Opportunistic containers to treat as guaranteed from now on.}
        observed: {type: array, items: {$ref: "#/components/schemas/Event"}, description: The events that `observeOnly` withheld.}
    Notice:
      description: Something that is valid, but probably a mistake.
      type: object
      required: [code, message]
      properties:
        code: {type: string, enum: [guarantees_scaled, unknown_resource, missing_guarantee, warnings_restarted, no_effect, drain_blocked], description: "`guarantees_scaled`: siblings are promised more than their parent has. `unknown_resource`: no node has it. `missing_guarantee`: a queue uses a governed resource that its guarantee leaves out. `warnings_restarted`: they may not have been heard. `no_effect`: nothing reads a setting. `drain_blocked`: a node will not be empty in time."}
        queue: {type: string}
        node: {type: string, description: The node of a drain.}
        message: {type: string}
    Share:
      description: One queue in one partition. `used` is its running and reserved containers, without the opportunistic and the terminating ones.
        `pending` leaves out what is blocked or over a cap. `fair` is its share of everything, and `ideal` the part that `fifo` preempts for.
        `keptBack` is what lending limits keep from others. `pastUsage` is what it has used beyond its guarantee, in resource-seconds that halve every `usageHalfLife`.
      type: object
      required: [queue, partition, guaranteed, used, pending, ideal, fair]
      properties:
        queue: {type: string}
        parent: {type: string}
        partition: {type: string}
        guaranteed: {$ref: "#/components/schemas/Resources"}
        used: {$ref: "#/components/schemas/Resources"}
        pending: {$ref: "#/components/schemas/Resources"}
        ideal: {$ref: "#/components/schemas/Resources"}
        fair: {$ref: "#/components/schemas/Resources"}
        keptBack: {$ref: "#/components/schemas/Resources"}
        pastUsage: {$ref: "#/components/schemas/Resources"}
    Event:
      description: An order about one container.
      type: object
      required: [type, container, app, queue, node, resources, selector, message, lostSeconds, repeat]
      properties:
        type: {type: string, enum: [warn, kill, cancel, unreserve]}
        container: {type: string}
        app: {type: string}
        queue: {type: string}
        node: {type: string}
        resources: {$ref: "#/components/schemas/Resources"}
        selector: {type: string, description: "The one that chose it, or `drain`."}
        message: {type: string, description: "The reason, with its numbers."}
        lostSeconds: {type: integer, format: int64, description: "The work that goes with the container: expected in a warning, real in a kill."}
        repeat: {type: boolean, description: "The previous decision said the same, with the same deadline."}
        deadline: {type: string, format: date-time, description: "The earliest time for its kill. It may move later, and never moves earlier."}
        grace: {type: string, example: 15s, description: "In a warning or a kill, the time from the warning to `deadline`. Left out when there is none."}
        for: {$ref: "#/components/schemas/Claimant"}
        stuck: {type: boolean, description: Marks the cancel of a kill that was never carried out.}
        moveTo: {type: string, description: The node on which room is held for the container to start again.}
    Claimant:
      description: The request that a victim makes room for.
      type: object
      required: [queue, app, request]
      properties:
        queue: {type: string}
        app: {type: string}
        request: {type: string}
    Claim:
      description: Room to hold on one node for one request. `idle` is the room that stands empty while it gathers.
      type: object
      required: [app, request, queue, node, count, selector, victims, ready]
      properties:
        app: {type: string}
        request: {type: string, description: "For a reservation or a move, the container's id."}
        queue: {type: string}
        node: {type: string}
        count: {type: integer, format: int64, description: "How many containers to hold room for."}
        selector: {type: string}
        victims: {type: array, items: {type: string}, description: "The containers that must go first, which may be on other nodes."}
        ready: {type: integer, format: int64, description: How many of `count` can start now.}
        gathering: {type: boolean, description: "Its room is not free yet, and nobody is being preempted for it."}
        gatheringSince: {type: string, format: date-time, description: When its request began to gather. Not set for a claim that waits for a known end.}
        readyBy: {type: string, format: date-time, description: "The known end that it, or its gang, waits for."}
        idle: {$ref: "#/components/schemas/Resources"}
        alternative: {type: integer, format: int64, default: 0, description: "0 for the request as it stands, and 1 for the first of its alternatives."}
    Unserved:
      description: >-
        The containers of one request that have no claim, or only gather room. All the requests of a gang give the reason of the
        member that stops it, and one with alternatives gives the reason of that which comes nearest to being served.
      type: object
      required: [app, request, queue, count, reason, message]
      properties:
        app: {type: string}
        request: {type: string}
        queue: {type: string}
        count: {type: integer, format: int64, description: "How many of its containers."}
        reason:
          type: string
          enum: [blocked, never_fits, over_max, over_cap, over_share, backoff, not_preempting, gang_incomplete, round_limit, budget, min_runtime, no_room]
        message: {type: string}
        until: {type: string, format: date-time, description: Set where waiting will help.}
        wait: {$ref: "#/components/schemas/Wait"}
        budget: {type: string, description: "With the reason `budget`, one that is in the way."}
    Wait:
      description: >-
        Why a request does not take victims yet. Work is in seconds of the request's own size: that of one container,
        or of all that a gang is short of.
      type: object
      required: [lossSeconds, allowedSeconds, urgency]
      properties:
        lossSeconds: {type: integer, format: int64, description: What the cheapest victims would lose.}
        allowedSeconds: {type: integer, format: int64, description: What may be lost now.}
        urgency: {type: number, format: double, description: How many seconds the allowance grows by every second.}
        limitSeconds: {type: integer, format: int64, description: "The longest that it waits in all, counted from its `pendingSince`. A decision that an earlier version stored lacks it."}
    ExecutionCount:
      type: object
      required: [app, request, guaranteed, opportunistic]
      properties:
        app: {type: string}
        request: {type: string}
        guaranteed: {type: integer, format: int64}
        opportunistic: {type: integer, format: int64}

    Message:
      description: Tells one app which of its containers are warned, and what to do.
      type: object
      required: [app, deadline, strict, fungible, actions]
      properties:
        app: {type: string}
        deadline: {type: string, format: date-time, description: The earliest of the app's deadlines.}
        strict: {type: array, items: {type: string}, description: Containers that are needed themselves.}
        fungible: {$ref: "#/components/schemas/Fungible"}
        actions: {type: array, items: {$ref: "#/components/schemas/Action"}}
    Fungible:
      description: >-
        The victims of `fifo`, which are spared if the app offers others of the same total. Under `onPreempt: checkpoint`, the app's
        newest checkpointable containers are asked to save in their place, but never a master or a gang's member.
      type: object
      required: [resources, containers]
      properties:
        resources: {$ref: "#/components/schemas/Resources"}
        containers: {type: array, items: {type: string}}
    Action:
      type: object
      required: [container, action, deadline]
      properties:
        container: {type: string}
        action: {type: string, enum: [checkpoint, release]}
        deadline: {type: string, format: date-time}
    Heartbeat:
      type: object
      required: [preempted, action]
      properties:
        preempted: {type: boolean, description: "It is warned, and its app's `onPreempt` asks something of it. False after a cancel, and also once the kill is ordered."}
        action: {type: string, enum: [checkpoint, release, none]}
        deadline: {type: string, format: date-time}
    OutcomeType: {type: string, enum: [preempted, completed, failed]}
    Outcome:
      type: object
      required: [outcome]
      properties:
        outcome: {$ref: "#/components/schemas/OutcomeType"}
        task: {type: string}
    Checkpoint:
      type: object
      required: [checkpointId]
      properties:
        checkpointId: {type: string, minLength: 1, description: Whatever the task needs to find its saved work.}
        bytes: {type: integer, format: int64, minimum: 0}
        durationMs: {type: integer, format: int64, minimum: 0}
        takenAt: {type: string, format: date-time, description: "By default the database's clock, which it may lead by at most 30 seconds. A retry with the same id and `takenAt` is recorded once."}
        frozen: {type: boolean, description: "It is an image of the task's processes, which the task did not write itself."}
    CheckpointRecord:
      type: object
      required: [cluster, app, task, checkpointId, takenAt, recordedAt]
      properties:
        cluster: {type: string}
        app: {type: string}
        task: {type: string}
        checkpointId: {type: string}
        bytes: {type: integer, format: int64}
        durationMs: {type: integer, format: int64}
        takenAt: {type: string, format: date-time}
        recordedAt: {type: string, format: date-time}
        forgottenAt: {type: string, format: date-time, description: Set once the task has completed or its checkpoint was deleted.}
        frozen: {type: boolean}
        failedRestores: {type: integer, description: The `number` of its latest failure to be restored.}
        failure: {type: string, description: The `reason` of that failure.}
    RestoreFailure:
      type: object
      required: [checkpointId, number, reason]
      properties:
        checkpointId: {type: string, minLength: 1}
        number: {type: integer, minimum: 1, description: Counts the failures of this checkpoint.}
        reason: {type: string}
        givenUp: {type: boolean, description: "Forgets the checkpoint, and counts the work that it held as lost."}
    Saving:
      type: object
      required: [able]
      properties:
        able: {type: boolean}
        reason: {type: string, description: Why not.}
        grace: {type: string, format: go-duration, description: How long a save would take now.}
    TokenRequest:
      type: object
      properties:
        ttl: {type: string, format: go-duration, description: "How long the token lasts. By default 720h, and at most 9600h."}
    IssuedToken:
      type: object
      required: [id, token]
      properties:
        id: {type: integer, format: int64}
        token: {type: string}
        expiresAt: {type: string, format: date-time}

    DecisionSummary:
      type: object
      required: [id, cluster, time, recordedAt, changed, observeOnly, newEvents, observed, claims, unserved, engineVersion, replayable]
      properties:
        id: {type: integer, format: int64}
        cluster: {type: string}
        time: {type: string, format: date-time}
        recordedAt: {type: string, format: date-time}
        changed: {type: boolean, description: "It has an event, ordered or observed, that is no repeat."}
        observeOnly: {type: boolean}
        newEvents: {$ref: "#/components/schemas/EventCounts"}
        observed: {type: integer, format: int64, description: The length of its `observed`.}
        claims: {type: integer, format: int64, description: The length of its `claims`.}
        unserved: {type: integer, format: int64, description: The length of its `unserved`.}
        engineVersion: {type: string}
        replayable: {type: boolean, description: False once retention has removed its input.}
    EventCounts:
      type: object
      required: [warn, kill, cancel, unreserve]
      properties:
        warn: {type: integer, format: int64}
        kill: {type: integer, format: int64}
        cancel: {type: integer, format: int64}
        unreserve: {type: integer, format: int64}
    PreemptionState:
      description: "`released` means that the container left before any kill."
      type: string
      enum: [warned, killed, cancelled, released]
    Preemption:
      description: >-
        One container, from its first event to its end. Its times are the snapshots', except `recordedAt`.
        `firstFor` is the request that it was first chosen for, if its room then went to another.
      type: object
      required:
        [cluster, container, app, queue, node, partition, resources, state, type, selector, message, lostSeconds, ageSeconds, size,
         recordedAt, openedAt, openedDecision]
      properties:
        cluster: {type: string}
        container: {type: string}
        app: {type: string}
        queue: {type: string}
        node: {type: string}
        partition: {type: string}
        resources: {$ref: "#/components/schemas/Resources"}
        state: {$ref: "#/components/schemas/PreemptionState"}
        type: {type: string, enum: [warn, kill, cancel, unreserve], description: The type of its latest event.}
        selector: {type: string}
        message: {type: string, description: Why it was chosen.}
        cancelMessage: {type: string, description: Why it was cancelled.}
        for: {$ref: "#/components/schemas/Claimant"}
        firstFor: {$ref: "#/components/schemas/Claimant"}
        moveTo: {type: string, description: The node on which room was held for it to start again.}
        user: {type: string}
        deadline: {type: string, format: date-time}
        stuck: {type: boolean, description: It was cancelled because its kill was never carried out.}
        outcome: {$ref: "#/components/schemas/OutcomeType"}
        asked: {type: string, enum: [checkpoint, release], description: What its app was told to do at the warning.}
        checkpointedAt: {type: string, format: date-time, description: "Set, to within a second, if a checkpoint came after the warning."}
        frozen: {type: boolean, description: Its last checkpoint was an image of this run.}
        givenUpAt: {type: string, format: date-time, description: When the checkpoint that held its work was given up. Reports count that loss at this time.}
        stateless: {type: boolean, description: "It was a service's, and so neither lost work nor saved any."}
        lostSeconds: {type: integer, format: int64, description: "The work since its start or last checkpoint. 0 if it was cancelled, or completed in time. While it is warned, this is only at stake."}
        ageSeconds: {type: integer, format: int64}
        size: {type: number, format: double, description: Its largest fraction of any resource of its partition.}
        recordedAt: {type: string, format: date-time}
        openedAt: {type: string, format: date-time}
        killedAt: {type: string, format: date-time, description: "When a kill was last ordered. In any state but `killed`, that order was withdrawn."}
        closedAt: {type: string, format: date-time}
        openedDecision: {type: integer, format: int64}
        killedDecision: {type: integer, format: int64}
        closedDecision: {type: integer, format: int64}
    ClaimState:
      description: "`met` means that its app started a container on the node."
      type: string
      enum: [waiting, ready, met, dropped]
    ClaimRecord:
      description: One claim that had victims. Its times are the snapshots', except `recordedAt`.
      type: object
      required: [cluster, app, request, queue, node, count, selector, victims, state, recordedAt, openedAt, openedDecision]
      properties:
        cluster: {type: string}
        app: {type: string}
        request: {type: string}
        queue: {type: string}
        node: {type: string}
        count: {type: integer, format: int64}
        selector: {type: string}
        victims: {type: array, items: {type: string}, description: Every victim that it has had.}
        alternative: {type: integer, format: int64, description: As in a decision's claim.}
        startedElsewhere: {type: boolean, description: It was dropped because its request started on another node.}
        state: {$ref: "#/components/schemas/ClaimState"}
        recordedAt: {type: string, format: date-time}
        openedAt: {type: string, format: date-time}
        readyAt: {type: string, format: date-time}
        closedAt: {type: string, format: date-time}
        openedDecision: {type: integer, format: int64}
        closedDecision: {type: integer, format: int64}
    ClusterSummary:
      type: object
      required: [cluster, open, overrides]
      properties:
        cluster: {type: string}
        lastDecision: {$ref: "#/components/schemas/DecisionSummary"}
        open: {$ref: "#/components/schemas/OpenCounts"}
        expired: {type: boolean, description: "The last decision is no longer valid, by either clock."}
        units: {$ref: "#/components/schemas/Scales"}
        overrides: {$ref: "#/components/schemas/PolicyPatch"}
    OpenCounts:
      type: object
      required: [warned, killed, claims]
      properties:
        warned: {type: integer, format: int64}
        killed: {type: integer, format: int64, description: Kills that are ordered and not yet carried out.}
        claims: {type: integer, format: int64}
    Waiting:
      description: What the latest decision of one cluster says about the pending containers that were asked about.
      type: object
      required: [cluster, decision, time, recordedAt, policy, unserved, claims, victims, observed]
      properties:
        cluster: {type: string}
        decision: {type: integer, format: int64}
        time: {type: string, format: date-time}
        recordedAt: {type: string, format: date-time}
        expired: {type: boolean, description: "That decision is no longer valid, so this may no longer be so."}
        policy: {$ref: "#/components/schemas/Policy"}
        unserved: {type: array, items: {$ref: "#/components/schemas/Unserved"}}
        claims: {type: array, items: {$ref: "#/components/schemas/Claim"}}
        victims: {type: array, items: {$ref: "#/components/schemas/Event"}, description: The events of the victims of those claims.}
        observed: {type: array, items: {$ref: "#/components/schemas/Event"}, description: The events for these requests that `observeOnly` withheld.}
    OverridesEdit:
      type: object
      properties:
        set: {$ref: "#/components/schemas/PolicyPatch"}
        unset: {type: array, items: {type: string}, description: Fields to hand back to the snapshot and the defaults.}
    Cancelled:
      type: object
      required: [warnings, kills, claims]
      properties:
        warnings: {type: integer}
        kills: {type: integer}
        claims: {type: integer}
    PolicyChange:
      type: object
      required: [id, cluster, recordedAt, actor, before, after]
      properties:
        id: {type: integer, format: int64}
        cluster: {type: string}
        recordedAt: {type: string, format: date-time}
        actor: {type: string, description: "The name of the token that made it, or `anonymous` on an open service."}
        reason: {type: string}
        before: {$ref: "#/components/schemas/PolicyPatch"}
        after: {$ref: "#/components/schemas/PolicyPatch"}

    ReplayRequest:
      description: The policy is laid over the one that the stored decision was made under.
      type: object
      properties:
        policy: {$ref: "#/components/schemas/PolicyPatch"}
    Replay:
      type: object
      required: [identical, decision, diff, stored, engineVersion, recordedEngineVersion]
      properties:
        identical: {type: boolean, description: "The new decision equals the stored one in every field that the stored one's version had. Between versions, the wording of messages does not count."}
        decision: {$ref: "#/components/schemas/Decision"}
        diff: {$ref: "#/components/schemas/Diff"}
        engineVersion: {type: string, description: The engine that made the new decision.}
        recordedEngineVersion: {type: string, description: The engine that made the stored one.}
        stored: {$ref: "#/components/schemas/Orders"}
        units: {$ref: "#/components/schemas/Scales"}
    Orders:
      description: These lists of the stored decision, which no policy that is tried changes.
      type: object
      required: [events, observed, claims, unserved]
      properties:
        events: {type: array, items: {$ref: "#/components/schemas/Event"}}
        observed: {type: array, items: {$ref: "#/components/schemas/Event"}}
        claims: {type: array, items: {$ref: "#/components/schemas/Claim"}}
        unserved: {type: array, items: {$ref: "#/components/schemas/Unserved"}}
    Diff:
      description: When both decisions are `observeOnly`, their `observed` events are compared.
      type: object
      required: [fields, spared, hit, changed, requests]
      properties:
        fields: {type: array, items: {type: string}, description: The top-level fields of the decision that differ.}
        spared: {type: array, items: {$ref: "#/components/schemas/Event"}, description: Victims of the stored decision only.}
        hit: {type: array, items: {$ref: "#/components/schemas/Event"}, description: Victims of the replay only.}
        changed: {type: array, items: {$ref: "#/components/schemas/EventChange"}, description: Victims of both whose event has another type or deadline.}
        requests: {type: array, items: {$ref: "#/components/schemas/RequestChange"}}
    EventChange:
      type: object
      required: [before, after]
      properties:
        before: {$ref: "#/components/schemas/Event"}
        after: {$ref: "#/components/schemas/Event"}
    RequestChange:
      description: A request for which the replay claims another number of containers.
      type: object
      required: [queue, app, request, before, after]
      properties:
        queue: {type: string}
        app: {type: string}
        request: {type: string}
        before: {type: integer, format: int64}
        after: {type: integer, format: int64}

    Report:
      type: object
      required: [since, until, total, queues, takings, timeline]
      properties:
        since: {type: string, format: date-time}
        until: {type: string, format: date-time}
        total: {$ref: "#/components/schemas/Figures"}
        queues: {type: array, items: {$ref: "#/components/schemas/QueueReport"}, description: By cluster and queue.}
        takings: {type: array, items: {$ref: "#/components/schemas/Taking"}, description: The most work lost first.}
        timeline: {type: array, items: {$ref: "#/components/schemas/TimeBucket"}, description: Oldest first. Empty without `step`.}
        shadow: {$ref: "#/components/schemas/ShadowSummary"}
    Figures:
      description: Work is in partition-seconds, a container's seconds times its `size`.
      type: object
      required: [preemptions, warned, killed, released, cancelled, workLost, workSaved, lostSeconds, savedSeconds, claims, claimsMet, claimsDropped, claimsElsewhere, claimsWasted]
      properties:
        preemptions: {type: integer, format: int64, description: The sum of the four states.}
        warned: {type: integer, format: int64}
        killed: {type: integer, format: int64}
        released: {type: integer, format: int64}
        cancelled: {type: integer, format: int64}
        workLost: {type: number, format: double, description: Of killed and released victims.}
        workSaved: {type: number, format: double, description: Their age less what they lost.}
        lostSeconds: {type: integer, format: int64, description: "`workLost`, with every container counted alike."}
        savedSeconds: {type: integer, format: int64, description: "`workSaved`, with every container counted alike."}
        claims: {type: integer, format: int64, description: Claims that had victims.}
        claimsMet: {type: integer, format: int64}
        claimsDropped: {type: integer, format: int64}
        claimsElsewhere: {type: integer, format: int64, description: Dropped claims whose request started on another node.}
        claimsWasted: {type: integer, format: int64, description: The other dropped claims for which a victim had gone.}
        startedRatio: {type: number, format: double, description: "How often a claimant started: (met + elsewhere) ÷ (met + elsewhere + wasted). Absent with none of those."}
        metRatio: {type: number, format: double, description: "Met ÷ (met + dropped), which counts as failures the claims that started elsewhere or cost nothing. Absent when none has ended."}
        meanReadySeconds: {type: number, format: double, description: From claim to ready. Absent when none became ready.}
    QueueReport:
      description: What one queue lost as a victim, and gained as a claimant.
      allOf:
        - type: object
          required: [cluster, queue]
          properties:
            cluster: {type: string}
            queue: {type: string}
        - {$ref: "#/components/schemas/Figures"}
    Taking:
      description: The killed and released victims of one queue that made room for another.
      type: object
      required: [cluster, from, for, preemptions, workLost]
      properties:
        cluster: {type: string}
        from: {type: string}
        for: {type: string, description: Empty for victims that made room for no named request.}
        preemptions: {type: integer, format: int64}
        workLost: {type: number, format: double}
    TimeBucket:
      description: The preemptions that began in one step, by their state now.
      type: object
      required: [start, warned, killed, released, cancelled]
      properties:
        start: {type: string, format: date-time, description: A whole number of steps after the Unix epoch.}
        warned: {type: integer, format: int64}
        killed: {type: integer, format: int64}
        released: {type: integer, format: int64}
        cancelled: {type: integer, format: int64}
        shadow: {type: integer, format: int64, description: Shadow preemptions that would have been carried out.}

    ShadowState:
      description: >-
        Only `taken` counts as a cost. `spared` ended, or was no longer needed, within its grace. `stand_in` was named
        for a request that earlier victims would have served by then.
      type: string
      enum: [taken, spared, stand_in]
    ShadowPreemption:
      description: A victim that `observeOnly` withheld, as the first round to name it saw it, and what really followed.
      type: object
      required:
        [cluster, container, app, queue, node, resources, state, type, selector, message, wouldLoseSeconds, ageSeconds,
         recordedAt, openedAt, openedDecision, followedUntil, waitedSeconds]
      properties:
        cluster: {type: string}
        container: {type: string}
        app: {type: string}
        user: {type: string}
        queue: {type: string}
        node: {type: string}
        resources: {$ref: "#/components/schemas/Resources"}
        state: {$ref: "#/components/schemas/ShadowState"}
        type: {type: string, enum: [warn, kill, unreserve]}
        selector: {type: string}
        message: {type: string}
        for: {$ref: "#/components/schemas/Claimant"}
        moveTo: {type: string}
        wouldLoseSeconds: {type: integer, format: int64, description: The work that it was expected to lose.}
        ageSeconds: {type: integer, format: int64}
        recordedAt: {type: string, format: date-time}
        openedAt: {type: string, format: date-time}
        openedDecision: {type: integer, format: int64}
        followedUntil: {type: string, format: date-time, description: The last round that looked for what follows here.}
        waitedSeconds: {type: integer, format: int64, description: How long the request went on waiting.}
        waitOutcome: {type: string, enum: [started, withdrawn], description: Absent if it had not stopped waiting.}
        endedAt: {type: string, format: date-time, description: The first round in which the victim had gone by itself.}
        outcome: {$ref: "#/components/schemas/OutcomeType"}
    ShadowSummary:
      description: The shadow preemptions of a period. No other figure of a report counts them.
      type: object
      required: [taken, spared, standIns, ended, completed, requests, started, withdrawn, meanWaitSeconds, longestWaitSeconds]
      properties:
        taken: {type: integer, format: int64}
        spared: {type: integer, format: int64}
        standIns: {type: integer, format: int64}
        ended: {type: integer, format: int64, description: Those of `taken` that have since gone by themselves.}
        completed: {type: integer, format: int64, description: Those of `ended` whose app said that they completed.}
        requests: {type: integer, format: int64, description: The requests that `taken` would have served.}
        started: {type: integer, format: int64, description: Those of `requests` that then started.}
        withdrawn: {type: integer, format: int64, description: Those of `requests` that went without starting.}
        meanWaitSeconds: {type: integer, format: int64, description: "How long those requests went on waiting, so far."}
        longestWaitSeconds: {type: integer, format: int64}

    Grouping:
      description: A `pair` is a queue that lost, and the queue for which it did.
      type: string
      enum: [queue, pair, user, app]
    Unit:
      description: How people count a resource.
      type: object
      required: [resource, name, per]
      properties:
        resource: {type: string}
        name: {type: string, description: "Such as `GPU` or `core`, or else the resource's own."}
        per: {type: number, format: double, description: How many of the scheduler's units make one.}
        minor: {type: boolean, description: "One such as memory, which a table has no room for."}
    Hours:
      description: Amounts times hours by resource, each in its unit.
      type: object
      additionalProperties: {type: number, format: double}
    Cost:
      type: object
      required: [cluster, since, until, by, shadow, open, final, units, total, rows]
      properties:
        cluster: {type: string}
        since: {type: string, format: date-time}
        until: {type: string, format: date-time}
        by: {$ref: "#/components/schemas/Grouping"}
        shadow: {type: boolean, description: "These losses were withheld, and are not real."}
        open: {type: integer, format: int64, description: The period's preemptions that are still under way. What they lose is not known yet.}
        final: {type: boolean, description: "The period is over, and nothing that began in it can change."}
        units: {type: array, items: {$ref: "#/components/schemas/Unit"}, description: The first is what the rows are ranked by. Pairs have no other.}
        total: {$ref: "#/components/schemas/Losses"}
        rows: {type: array, items: {$ref: "#/components/schemas/CostRow"}, description: "The dearest first. By queue, each is followed by its children."}
        more: {type: boolean, description: The limit left rows out. `total` still has them.}
    CostRow:
      description: One queue, pair, user or app. A parent queue includes its children. One that was moved in the period has a row under each parent, for its time there.
      allOf:
        - type: object
          properties:
            queue: {type: string, description: Absent by user.}
            parent: {type: string}
            level: {type: integer, description: "By queue, 1 for the topmost rows, which add up to the total, and 2 for their children."}
            name: {type: string, description: "The user, the app, or the queue that a pair's loss was for. Absent where there was none."}
        - {$ref: "#/components/schemas/Losses"}
    Losses:
      description: "`saved` is the work of its victims that checkpoints kept, and `frozen` the part of that which images kept."
      type: object
      required: [victims, taken, lost, saved, frozen, caused]
      properties:
        victims: {type: integer, format: int64, description: Its killed and released containers.}
        taken: {type: integer, format: int64, description: Those of others that made room for it.}
        lost: {$ref: "#/components/schemas/Hours"}
        saved: {$ref: "#/components/schemas/Hours"}
        frozen: {$ref: "#/components/schemas/Hours"}
        caused: {$ref: "#/components/schemas/Hours"}
    Usage:
      type: object
      required: [cluster, since, until, units, queues]
      properties:
        cluster: {type: string}
        since: {type: string, format: date-time, description: "Widened to whole five minutes, as `until` is."}
        until: {type: string, format: date-time}
        units: {type: array, items: {$ref: "#/components/schemas/Unit"}}
        queues: {type: array, items: {$ref: "#/components/schemas/QueueUsage"}, description: "Each queue before its children. One that was moved in the period is under each parent, for its time there."}
        omittedHours: {type: number, format: double, description: The time in which the cluster had too many shares to record.}
    QueueUsage:
      description: One queue's share of one resource in one partition.
      allOf:
        - type: object
          required: [queue, level, partition, resource]
          properties:
            level: {type: integer, description: "1 for the topmost queues of the reply, and 2 for their children."}
            queue: {type: string}
            parent: {type: string}
            partition: {type: string}
            resource: {type: string}
            points: {type: array, items: {$ref: "#/components/schemas/UsagePoint"}, description: "Oldest first. Only for the queue that was asked about, with `step`."}
        - {$ref: "#/components/schemas/Levels"}
    UsagePoint:
      description: One step, with the preemptions that began in it in that partition.
      allOf:
        - type: object
          required: [start, victims, taken, lost, caused]
          properties:
            start: {type: string, format: date-time, description: A whole number of steps after the Unix epoch.}
            victims: {type: integer, format: int64}
            taken: {type: integer, format: int64}
            lost: {type: number, format: double}
            caused: {type: number, format: double}
        - {$ref: "#/components/schemas/Levels"}
    Levels:
      description: Amounts are means over `hours`, in the resource's unit.
      type: object
      required: [hours, used, guaranteed, pending, hoursBelow]
      properties:
        hours: {type: number, format: double, description: How much of the time had a valid decision with this queue and partition.}
        used: {type: number, format: double}
        guaranteed: {type: number, format: double}
        pending: {type: number, format: double}
        hoursBelow: {type: number, format: double, description: The time in which the queue waited for something that its guarantee has room for.}
    Name:
      type: object
      required: [cluster, kind, id, app, match, current, running, pending]
      properties:
        cluster: {type: string}
        kind: {type: string, enum: [app, container, request]}
        id: {type: string}
        app: {type: string}
        match:
          type: string
          enum: [exact, short, owner, near]
          description: "`short` is a pod or workload by its own name, and `owner` a waiting workload after which the pod is named."
        current: {type: boolean, description: The latest snapshot has it.}
        stateless: {type: boolean, description: "Its app's, in that snapshot."}
        cannotSave: {type: string, description: The reason of one of its containers that has said that it cannot save its work.}
        seenAt: {type: string, format: date-time, description: That snapshot's time.}
        expired: {type: boolean, description: "Its decision is no longer valid, so nothing is known of the present."}
        running: {type: integer, format: int64}
        pending: {type: integer, format: int64}
        selectors: {type: array, items: {type: string}, description: "Those of the latest decision, when some are pending."}
        observeOnly: {type: boolean, description: Likewise.}
    NameList:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Name"}}

    Cursor: {type: string, description: Send it as `cursor` for the next page. The last page has none.}
    ClusterPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/ClusterSummary"}}
        next: {$ref: "#/components/schemas/Cursor"}
    DecisionPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/DecisionSummary"}}
        next: {$ref: "#/components/schemas/Cursor"}
    PreemptionPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Preemption"}}
        next: {$ref: "#/components/schemas/Cursor"}
    ShadowPreemptionPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/ShadowPreemption"}}
        next: {$ref: "#/components/schemas/Cursor"}
    ClaimPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/ClaimRecord"}}
        next: {$ref: "#/components/schemas/Cursor"}
    CheckpointPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/CheckpointRecord"}}
        next: {$ref: "#/components/schemas/Cursor"}
    PolicyChangePage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/PolicyChange"}}
        next: {$ref: "#/components/schemas/Cursor"}
    WaitingList:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Waiting"}}

    Identity:
      type: object
      required: [name, role, open]
      properties:
        name: {type: string}
        role: {type: string, enum: [admin, viewer, scheduler, app]}
        clusters: {type: array, items: {type: string}, description: Absent when the token is good for every cluster.}
        app: {type: string}
        open: {type: boolean, description: "No token has been made yet, so every caller is an admin."}
    Status:
      type: object
      required: [status]
      properties:
        status: {type: string, enum: [ok]}
    Problem:
      description: As in RFC 9457.
      type: object
      required: [type, title, status, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string}
        errors: {type: array, items: {$ref: "#/components/schemas/Fault"}}
    Fault:
      description: One mistake in a request's body.
      type: object
      required: [pointer, detail]
      properties:
        pointer: {type: string, description: "The place, as in RFC 6901."}
        detail: {type: string}
