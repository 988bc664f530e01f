# All that the kubernetes, gke and nirvana drivers need, in a namespace of their own.
# If vendorwatch runs inside the cluster, bind the role to its service account instead.
apiVersion: v1
kind: Namespace
metadata:
  name: vendorwatch-canaries
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: vendorwatch, namespace: vendorwatch-canaries}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: vendorwatch, namespace: vendorwatch-canaries}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, delete]
  # A WebSocket opens with GET, and newer API servers also ask for `create`.
  - apiGroups: [""]
    resources: [pods/exec, pods/portforward]
    verbs: [get, create]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [create, delete]
  # To learn why a pod did not start, and so whose fault that is.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: vendorwatch, namespace: vendorwatch-canaries}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: vendorwatch}
subjects:
  - {kind: ServiceAccount, name: vendorwatch, namespace: vendorwatch-canaries}
