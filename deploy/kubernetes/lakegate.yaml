listen: :8181
public_url: http://lakegate.lakegate.svc:8181 # as engines reach the Service
state: postgres://lakegate:${file:/run/secrets/lakegate/database-password}@db.example.com/lakegate?sslmode=verify-full
secret_key: ${file:/run/secrets/lakegate/secret-key} # the same on every replica, so that each accepts the others' tokens

catalogs:
  lake: {type: native, location: s3://bucket/lake}
storage:
  - {prefix: s3://bucket/, region: us-east-1, credentials: default}

auth:
  clients:
    operator: {secret: "${file:/run/secrets/lakegate/operator-secret}"}
  grants:
    - {to: operator, allow: admin, on: "*"}

log: {format: json}
