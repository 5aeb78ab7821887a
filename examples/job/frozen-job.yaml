# A Job that is frozen when it is preempted, and goes on in its next pod. See docs/freezing.md.
# The image needs preemptd and criu. The claim "work" is ReadWriteMany, and the user 1000 can write to it.
# Set no fsGroup: that lets the group write to the images, which are then refused.
apiVersion: batch/v1
kind: Job
metadata:
  name: simulate
spec:
  podFailurePolicy:
    rules:
      - {action: Ignore, onExitCodes: {operator: In, values: [75]}} # A failed restore, too, is run again.
  template:
    metadata:
      annotations:
        preemptd.io/checkpointable: "true"
        preemptd.io/task: main
    spec:
      restartPolicy: Never
      hostUsers: false # procMount needs it. Such a pod cannot use NFS; with that, make the container privileged instead.
      containers:
        - name: main
          image: example.com/simulate:1.0
          command: [preemptd, run, --freeze, /data/frozen, --, python3, /app/simulate.py]
          workingDir: /data
          resources:
            requests: {cpu: "4", memory: 8Gi}
          securityContext:
            runAsUser: 1000
            runAsGroup: 1000
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            procMount: Unmasked # The job mounts a /proc of its own.
            # The default profiles forbid namespaces and mounts, and CRIU cannot save a process under seccomp.
            seccompProfile: {type: Unconfined}
            appArmorProfile: {type: Unconfined}
          env:
            - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
            - {name: PREEMPTD_URL, value: "http://preemptd.preemptd:8080"}
            - {name: PREEMPTD_TOKEN, valueFrom: {secretKeyRef: {name: simulate-token, key: token}}}
            - {name: PREEMPTD_CLUSTER, value: kubernetes}
            - {name: PREEMPTD_APP, value: $(NAMESPACE)/Job/simulate}
            - {name: PREEMPTD_CONTAINER, value: $(NAMESPACE)/$(POD)/$(POD_UID)}
            - {name: PREEMPTD_TASK, value: main}
            # A later Job of the same name must not go on from this one's image.
            - {name: PREEMPTD_IDENTITY, valueFrom: {fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/controller-uid']"}}}
          volumeMounts:
            - {name: work, mountPath: /data}
      volumes:
        - name: work
          persistentVolumeClaim: {claimName: work}
