# docs/install.md says what to edit, and how to make the Secret.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: lakegate
resources: [deployment.yaml, service.yaml, disruption-budget.yaml]
labels:
  - pairs: {app.kubernetes.io/name: lakegate}
    includeSelectors: true
images:
  - {name: lakegate, newName: registry.example.com/lakegate, newTag: dev}
# The name gets a hash of the file, so a change to it rolls the replicas.
configMapGenerator:
  - {name: lakegate, files: [lakegate.yaml]}
