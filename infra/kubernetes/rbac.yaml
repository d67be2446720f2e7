# All that unsnag needs in a cluster. Bind it with:
#   kubectl create clusterrolebinding unsnag --clusterrole unsnag --user USER
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: unsnag}
rules:
  - {apiGroups: [""], resources: [services], verbs: [list]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list]}
  # Without these, volumes and the load balancers of Gateways and IngressClasses are left alone.
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [list]}
  - {apiGroups: [networking.k8s.io], resources: [ingressclasses], verbs: [list]}
  - {apiGroups: [gateway.networking.k8s.io], resources: [gateways], verbs: [list]}
  # On GKE, these two tell which cluster's names a resource bears. They are optional.
  - {apiGroups: [""], resources: [namespaces], resourceNames: [kube-system], verbs: [get]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [ingress-uid], verbs: [get]}
