apiVersion: v1
kind: Service
metadata:
  name: lakegate
spec:
  selector: {app.kubernetes.io/name: lakegate}
  ports:
    - {name: http, port: 8181, targetPort: http}
