AWSTemplateFormatVersion: "2010-09-09"
Description: Connects another account or region to a deployment of unsnag. See docs/deploy.md.

Parameters:
  RemediateRoleArn:
    Type: String
    AllowedPattern: "(arn:.+:iam::.+:role/.+)?"
    Default: ""
    Description: The deployment's output. It makes the role, which each other account needs once.
  RoleRegion:
    Type: String
    Default: ""
    Description: For a StackSet that goes to several regions, the one in which the role is made. By default, this one.
  RoleName: {Type: String, Default: unsnag, Description: For the scope's role in unsnag.toml.}
  AwsMode:
    Type: String
    AllowedValues: [report, ask, fix]
    Default: report
    Description: The role's rights. Only ask and fix let it delete.
  EventBusArn:
    Type: String
    AllowedPattern: "(arn:.+:events:.+:event-bus/.+)?"
    Default: ""
    Description: The deployment's output. Without it, this region is only swept.
  VpcArns:
    Type: CommaDelimitedList
    AllowedPattern: "(arn:[a-z-]+:ec2:[a-z0-9*-]+:[0-9*]+:vpc/[a-z0-9*-]+)?"
    Default: ""
    Description: The only VPCs whose security groups it may change. By default, all.

Rules:
  DoesSomething:
    Assertions:
      - Assert: !Or [!Not [!Equals [!Ref RemediateRoleArn, ""]], !Not [!Equals [!Ref EventBusArn, ""]]]
        AssertDescription: Give RemediateRoleArn, EventBusArn or both.

Conditions:
  HasVpcs: !Not [!Equals [!Join ["", !Ref VpcArns], ""]]
  InRoleRegion: !Or [!Equals [!Ref RoleRegion, ""], !Equals [!Ref RoleRegion, !Ref "AWS::Region"]]
  HasRole: !And [!Not [!Equals [!Ref RemediateRoleArn, ""]], !Condition InRoleRegion]
  Forwards: !Not [!Equals [!Ref EventBusArn, ""]]
  MayDelete: !And [!Condition HasRole, !Not [!Equals [!Ref AwsMode, report]]]

Resources:
  Role:
    Type: AWS::IAM::Role
    Condition: HasRole
    Properties:
      RoleName: !Ref RoleName
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {AWS: !Ref RemediateRoleArn}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: unsnag-reads
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Resource: "*"
                Action:
                  # Generated: reads.
                  - cloudtrail:LookupEvents
                  - ec2:DescribeAddresses
                  - ec2:DescribeCarrierGateways
                  - ec2:DescribeEgressOnlyInternetGateways
                  - ec2:DescribeInstances
                  - ec2:DescribeInternetGateways
                  - ec2:DescribeLaunchTemplateVersions
                  - ec2:DescribeLaunchTemplates
                  - ec2:DescribeNetworkAcls
                  - ec2:DescribeNetworkInterfaces
                  - ec2:DescribeRegions
                  - ec2:DescribeRouteTables
                  - ec2:DescribeSecurityGroupRules
                  - ec2:DescribeSecurityGroups
                  - ec2:DescribeSnapshots
                  - ec2:DescribeSubnets
                  - ec2:DescribeTransitGatewayVpcAttachments
                  - ec2:DescribeVolumes
                  - ec2:DescribeVpcEndpointServiceConfigurations
                  - ec2:DescribeVpcEndpoints
                  - ec2:DescribeVpcPeeringConnections
                  - ec2:DescribeVpcs
                  - ec2:DescribeVpnGateways
                  - eks:DescribeCluster
                  - eks:ListClusters
                  - elasticloadbalancing:DescribeInstanceHealth
                  - elasticloadbalancing:DescribeListenerCertificates
                  - elasticloadbalancing:DescribeListeners
                  - elasticloadbalancing:DescribeLoadBalancerAttributes
                  - elasticloadbalancing:DescribeLoadBalancers
                  - elasticloadbalancing:DescribeRules
                  - elasticloadbalancing:DescribeTags
                  - elasticloadbalancing:DescribeTargetGroups
                  - elasticloadbalancing:DescribeTargetHealth
                  - route53:GetHostedZone
                  - route53:ListHostedZones
                  - route53:ListResourceRecordSets
                  - tag:GetResources
                  # End.

  Deletes:
    Type: AWS::IAM::Policy
    Condition: MayDelete
    Properties:
      Roles: [!Ref Role]
      PolicyName: unsnag-deletes
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          # For doctor, which asks IAM what the role may delete.
          - {Effect: Allow, Action: ["iam:SimulatePrincipalPolicy"], Resource: !GetAtt Role.Arn}
          # Generated: the reads for backups, and the changes that tags limit.
          - Effect: Allow
            Resource: "*"
            Action:
              - elasticloadbalancing:DescribeLoadBalancerPolicies
              - elasticloadbalancing:DescribeTargetGroupAttributes
          - Effect: Allow
            Action: ["ec2:CreateSnapshot", "ec2:DeleteVolume"]
            Resource: "*"
            Condition: {"Null": {"aws:ResourceTag/CSIVolumeName": "false"}}
          - Effect: Allow
            Action: ["ec2:DeleteSecurityGroup"]
            Resource: "*"
            Condition: {"Null": {"aws:ResourceTag/aws:eks:cluster-name": "false"}}
          - Effect: Allow
            Action: ["ec2:DeleteSecurityGroup", "elasticloadbalancing:DeleteLoadBalancer", "elasticloadbalancing:DeleteTargetGroup"]
            Resource: "*"
            Condition: {"Null": {"aws:ResourceTag/eks:eks-cluster-name": "false"}}
          - Effect: Allow
            Action: ["ec2:DeleteNetworkInterface"]
            Resource: "*"
            Condition: {"Null": {"aws:ResourceTag/eks:eni:owner": "false"}}
          - Effect: Allow
            Action: ["ec2:DeleteNetworkInterface"]
            Resource: "*"
            Condition: {"Null": {"aws:ResourceTag/eks:kubernetes-cni-node-name": "false"}}
          - Effect: Allow
            Action: ["ec2:DeleteSecurityGroup", "elasticloadbalancing:DeleteLoadBalancer", "elasticloadbalancing:DeleteTargetGroup"]
            Resource: "*"
            Condition: {"Null": {"aws:ResourceTag/elbv2.k8s.aws/cluster": "false"}}
          - Effect: Allow
            Action: ["ec2:DeleteSecurityGroup", "elasticloadbalancing:DeleteLoadBalancer", "elasticloadbalancing:DeleteTargetGroup"]
            Resource: "*"
            Condition: {"Null": {"aws:ResourceTag/ingress.k8s.aws/cluster": "false"}}
          - Effect: Allow
            Action: ["ec2:DeleteLaunchTemplate"]
            Resource: "*"
            Condition: {"Null": {"aws:ResourceTag/karpenter.k8s.aws/cluster": "false"}}
          - Effect: Allow
            Action: ["ec2:TerminateInstances"]
            Resource: "*"
            Condition: {"Null": {"aws:ResourceTag/karpenter.sh/nodepool": "false"}}
          - Effect: Allow
            Action: ["ec2:TerminateInstances"]
            Resource: "*"
            Condition: {"Null": {"aws:ResourceTag/karpenter.sh/provisioner-name": "false"}}
          - Effect: Allow
            Action: ["ec2:CreateSnapshot", "ec2:DeleteVolume"]
            Resource: "*"
            Condition: {"Null": {"aws:ResourceTag/kubernetes.io/created-for/pv/name": "false"}}
          - Effect: Allow
            Action: ["elasticloadbalancing:DeleteLoadBalancer", "elasticloadbalancing:DeleteTargetGroup"]
            Resource: "*"
            Condition: {"Null": {"aws:ResourceTag/kubernetes.io/service-name": "false"}}
          - Effect: Allow
            Action: ["ec2:DeleteNetworkInterface"]
            Resource: "*"
            Condition: {"Null": {"aws:ResourceTag/node.k8s.amazonaws.com/instance_id": "false"}}
          - Effect: Allow
            Action: ["ec2:ReleaseAddress"]
            Resource: "*"
            Condition: {"Null": {"aws:ResourceTag/unsnag-release": "false"}}
          # End.
          # The cloud controller writes only kubernetes.io/cluster/NAME, and a condition's key takes no wildcard.
          # So its groups are told by the tags that they lack.
          - Effect: Allow
            Action: ["ec2:DeleteSecurityGroup"]
            Resource: "*"
            Condition: {"Null": {"aws:ResourceTag/Name": "true", "aws:ResourceTag/aws:cloudformation:stack-id": "true"}}
          # The rules that name a leftover are in anyone's groups. They are put back if its deletion then fails.
          - Effect: Allow
            Action:
              - ec2:RevokeSecurityGroupIngress
              - ec2:RevokeSecurityGroupEgress
              - ec2:AuthorizeSecurityGroupIngress
              - ec2:AuthorizeSecurityGroupEgress
            Resource:
              - !Sub arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:security-group/*
              - !Sub arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:security-group-rule/*
          - !If
            - HasVpcs
            - Effect: Deny
              Action: ["ec2:DeleteSecurityGroup", "ec2:Revoke*", "ec2:Authorize*"]
              Resource: !Sub arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:security-group/*
              Condition: {ArnNotLike: {"ec2:Vpc": !Ref VpcArns}}
            - !Ref AWS::NoValue
          # A volume's snapshot, with the tag by which unsnag finds it again.
          - Effect: Allow
            Action: ["ec2:CreateSnapshot"]
            Resource: !Sub arn:${AWS::Partition}:ec2:*::snapshot/*
          - Effect: Allow
            Action: ["ec2:CreateTags"]
            Resource: !Sub arn:${AWS::Partition}:ec2:*::snapshot/*
            Condition: {StringEquals: {"ec2:CreateAction": CreateSnapshot}}
          # external-dns's records, which go before what they point at.
          - Effect: Allow
            Action: ["route53:ChangeResourceRecordSets"]
            Resource: !Sub arn:${AWS::Partition}:route53:::hostedzone/*
            Condition: {"ForAllValues:StringEquals": {"route53:ChangeResourceRecordSetsRecordTypes": [A, AAAA, CNAME, TXT]}}
          - Effect: Deny
            Action: ["elasticloadbalancing:Delete*", "ec2:Delete*", "ec2:Revoke*", "ec2:Authorize*", "ec2:ReleaseAddress", "ec2:Terminate*"]
            Resource: "*"
            Condition: {"Null": {"aws:ResourceTag/unsnag-keep": "false"}}

  Forwarder:
    Type: AWS::IAM::Role
    Condition: Forwards
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: events.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: unsnag
          PolicyDocument:
            Version: "2012-10-17"
            Statement: [{Effect: Allow, Action: ["events:PutEvents"], Resource: !Ref EventBusArn}]

  ClusterDeleted:
    Type: AWS::Events::Rule
    Condition: Forwards
    Properties:
      EventPattern:
        source: [aws.eks]
        detail-type: [AWS API Call via CloudTrail]
        detail: {eventSource: [eks.amazonaws.com], eventName: [DeleteCluster], errorCode: [{exists: false}]}
      Targets: [{Id: bus, Arn: !Ref EventBusArn, RoleArn: !GetAtt Forwarder.Arn}]

  DeletionRefused:
    Type: AWS::Events::Rule
    Condition: Forwards
    Properties:
      EventPattern:
        source: [aws.ec2]
        detail-type: [AWS API Call via CloudTrail]
        detail:
          eventSource: [ec2.amazonaws.com]
          eventName: [DeleteSubnet, DeleteVpc, DeleteSecurityGroup, DetachInternetGateway, DeleteInternetGateway]
          errorCode: [Client.DependencyViolation]
          userIdentity:
            arn:
              - anything-but:
                  prefix: !Sub arn:${AWS::Partition}:sts::${AWS::AccountId}:assumed-role/${RoleName}/
              - exists: false
      Targets: [{Id: bus, Arn: !Ref EventBusArn, RoleArn: !GetAtt Forwarder.Arn}]
