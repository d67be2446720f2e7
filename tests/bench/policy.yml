# Cloud Custodian's side of the clean-up. It is told which cluster is gone.
policies:
  - name: load-balancers
    resource: aws.app-elb
    filters:
      - "tag:kubernetes.io/cluster/dead": owned
    actions:
      - delete
  - name: target-groups
    resource: aws.app-elb-target-group
    filters:
      - "tag:kubernetes.io/cluster/dead": owned
    actions:
      - delete
