# What values.yaml needs and the chart does not create.
apiVersion: v1
kind: Namespace
metadata:
  name: vendorwatch
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# Keeps what a run spooled while the database was away, for the next pod to store.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: vendorwatch-state, namespace: vendorwatch}
spec:
  # storageClassName: one that several nodes can mount, with file locks and hard links, such as NFS 4
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}
---
# Neither the web server nor the code location has a login, and either can run a job.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: only-from-within, namespace: vendorwatch}
spec:
  podSelector: {}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {}
    # For an ingress with a login, admit its controller to the web server's port alone:
    # - from:
    #     - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress-nginx}}
    #   ports: [{port: 3000}]
