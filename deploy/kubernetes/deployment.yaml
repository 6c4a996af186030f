apiVersion: v1
kind: ServiceAccount # to which a cloud role for the storage can be tied
metadata:
  name: lakegate
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lakegate
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: lakegate}
  template:
    metadata:
      labels: {app.kubernetes.io/name: lakegate}
    spec:
      serviceAccountName: lakegate
      enableServiceLinks: false
      # Above the preStop pause plus limits.drain_timeout, so that commits in flight finish.
      terminationGracePeriodSeconds: 65
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: lakegate}
      containers:
        - name: lakegate
          image: lakegate
          args: [serve, --config, /etc/lakegate/lakegate.yaml]
          ports:
            - {name: http, containerPort: 8181}
          # The first replica of a release migrates the schema before it answers, and the others wait for it.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          lifecycle:
            preStop:
              sleep: {seconds: 5} # SIGTERM closes the listeners at once, so the Service must have let go by then
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 2Gi} # above cache.max_size plus limits.request_memory
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/lakegate, readOnly: true}
            - {name: secrets, mountPath: /run/secrets/lakegate, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: lakegate}}
        - {name: secrets, secret: {secretName: lakegate, defaultMode: 288}} # 0440
        - {name: scratch, emptyDir: {}}
