apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lakegate
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: lakegate}
