# configuration.md lists every key. To try this file and then apply it:
#   sudo -u lakegate lakegate doctor --config /etc/lakegate/lakegate.yaml
#   sudo systemctl reload lakegate

listen: 127.0.0.1:8181 # any other address needs auth
data: /var/lib/lakegate

catalogs:
  lake:
    type: native
    # Engines write a table's files themselves. With no location these lie under data, which only lakegate's user may write.
    # location: s3://bucket/lake

#  hive:
#    type: hms
#    uri: thrift://metastore.example.com:9083
#    location: s3://bucket/hive
#    thrift_listen: 127.0.0.1:9084

#default_catalog: lake

#storage:
#  - prefix: s3://bucket/
#    region: us-east-1
#    credentials: default

#auth:
#  clients:
#    operator: {secret: "${file:/etc/lakegate/operator.secret}"}
#  grants:
#    - {to: operator, allow: admin, on: "*"}
