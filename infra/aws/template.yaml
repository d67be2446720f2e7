AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: unsnag finishes the cloud deletions that Kubernetes and Terraform leave stuck. See docs/deploy.md.

Parameters:
  SlackWebhook:
    Type: String
    NoEcho: true
    AllowedPattern: "(https://\\S+)?"
    ConstraintDescription: must be a URL that begins with https://
    Default: ""
    Description: Where alerts go. The stack keeps it in a secret.
  SecretsArn:
    Type: String
    AllowedPattern: "(arn:.+:secretsmanager:.+)?"
    Default: ""
    Description: A secret that holds remediate's variables as a JSON object, for other channels and clouds.
  IngressSecretsArn:
    Type: String
    AllowedPattern: "(arn:.+:secretsmanager:.+)?"
    Default: ""
    Description: The same for ingress, with UNSNAG_SLACK_SIGNING_SECRET for buttons.
  OciEvents:
    Type: String
    AllowedValues: [ENABLED, DISABLED]
    Default: DISABLED
    Description: Makes the password with which OCI Notifications pushes events.
  PushAccounts:
    Type: String
    AllowedPattern: "([^@, ]+@[^@, ]+[.]gserviceaccount[.]com(, *|$))*"
    ConstraintDescription: must be service accounts' addresses, with commas between them
    Default: ""
    Description: The Google service accounts that may push events, with commas between them.
  SubnetIds:
    Type: CommaDelimitedList
    AllowedPattern: "(subnet-[0-9a-f]+)?"
    Default: ""
    Description: Subnets from which private clusters can be reached. They need a way out to the internet.
  SecurityGroupIds: {Type: CommaDelimitedList, AllowedPattern: "(sg-[0-9a-f]+)?", Default: "", Description: For those subnets.}
  AlarmTopicArn: {Type: String, AllowedPattern: "(arn:.+:sns:.+)?", Default: "", Description: An SNS topic for the alarms.}
  AwsEvents:
    Type: String
    AllowedValues: [ENABLED, DISABLED]
    Default: ENABLED
    Description: Queues EKS's and EC2's deletion events. They come only if a CloudTrail trail is logging.
  CreateTrail:
    Type: String
    AllowedValues: ["true", "false"]
    Default: "false"
    Description: Makes such a trail, for an account that has none. AWS charges for a second trail's events.
  Mode:
    Type: String
    AllowedValues: ["", report, ask, fix]
    Default: ""
    Description: The most that any scope does, whatever the configuration says. By default, AwsMode.
  AwsMode:
    Type: String
    AllowedValues: [none, report, ask, fix]
    Default: report
    Description: remediate's rights in this account. Only ask and fix let it delete, and none lets it not even read.
  AwsRoleArns:
    Type: CommaDelimitedList
    AllowedPattern: "(arn:.+:iam::.+:role/.+)?"
    Default: ""
    Description: The roles that account.yaml made in other accounts. A * may stand for the account.
  OrganizationId:
    Type: String
    AllowedPattern: "(o-[a-z0-9]+)?"
    Default: ""
    Description: Lets unsnag list this organization's accounts and assume its role in each, and lets them forward their events here.
  OrganizationRoleName: {Type: String, AllowedPattern: "[\\w+=,.@/-]+", Default: unsnag, Description: account.yaml's RoleName.}
  OperatorGroups:
    Type: CommaDelimitedList
    Default: ""
    Description: The IAM groups whose members may invoke remediate, and so approve, pause and fix.
  LogRetentionDays:
    Type: Number
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653]
    Default: 30
  Architecture: {Type: String, AllowedValues: [x86_64, arm64], Default: x86_64}
  VpcArns:
    Type: CommaDelimitedList
    AllowedPattern: "(arn:[a-z-]+:ec2:[a-z0-9*-]+:[0-9*]+:vpc/[a-z0-9*-]+)?"
    Default: ""
    Description: The only VPCs whose security groups it may change. By default, all.

Rules:
  SubnetsNeedGroups:
    RuleCondition: !Not [{"Fn::EachMemberEquals": [!Ref SubnetIds, ""]}]
    Assertions:
      - Assert: !Not [{"Fn::EachMemberEquals": [!Ref SecurityGroupIds, ""]}]
        AssertDescription: SubnetIds needs SecurityGroupIds.

Conditions:
  HasWebhook: !Not [!Equals [!Ref SlackWebhook, ""]]
  HasSecrets: !Not [!Equals [!Ref SecretsArn, ""]]
  HasOciEvents: !Equals [!Ref OciEvents, ENABLED]
  HasTrail: !Equals [!Ref CreateTrail, "true"]
  HasMode: !Not [!Equals [!Ref Mode, ""]]
  HasOperators: !Not [!Equals [!Join ["", !Ref OperatorGroups], ""]]
  HasVpcs: !Not [!Equals [!Join ["", !Ref VpcArns], ""]]
  HasAlarmTopic: !Not [!Equals [!Ref AlarmTopicArn, ""]]
  HasIngressSecrets: !Not [!Equals [!Ref IngressSecretsArn, ""]]
  HasAwsRoles: !Not [!Equals [!Join ["", !Ref AwsRoleArns], ""]]
  HasOrganization: !Not [!Equals [!Ref OrganizationId, ""]]
  MayRead: !Not [!Equals [!Ref AwsMode, none]]
  MayDelete: !Or [!Equals [!Ref AwsMode, ask], !Equals [!Ref AwsMode, fix]]
  HasNetwork: !Not [!Equals [!Join ["", !Ref SubnetIds], ""]]

Globals:
  Function:
    Runtime: provided.al2023
    Handler: bootstrap
    Architectures: [!Ref Architecture]
    MemorySize: 128
    Environment:
      Variables:
        UNSNAG_QUEUE: !Ref Queue

Resources:
  Journal:
    Type: AWS::S3::Bucket
    # It holds the backups of all that was deleted.
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}

  Webhook:
    Type: AWS::SecretsManager::Secret
    Condition: HasWebhook
    Properties: {Description: "unsnag's Slack webhook", SecretString: !Ref SlackWebhook}

  PushPassword:
    Type: AWS::SecretsManager::Secret
    Condition: HasOciEvents
    Properties:
      Description: Ends the URL to which OCI Notifications pushes
      GenerateSecretString: {PasswordLength: 48, ExcludePunctuation: true}

  Queue:
    Type: AWS::SQS::Queue
    Properties:
      # Six times remediate's time-out, as Lambda advises.
      VisibilityTimeout: 2160
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadLetters.Arn, maxReceiveCount: 5}

  DeadLetters:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 1209600, SqsManagedSseEnabled: true}

  DeadLettersWait:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: unsnag gave up on a message. Mend what remediate's log names, then redrive the queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt DeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 0
      ComparisonOperator: GreaterThanThreshold
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], []]

  Ingress:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: ../../target/lambda/ingress/bootstrap.zip
      Role: !GetAtt IngressRole.Arn
      LoggingConfig: {LogGroup: !Ref IngressLogs}
      Timeout: 10
      # Slack allows three seconds, a cold start included, and CPU comes with memory.
      MemorySize: 512
      FunctionUrlConfig: {AuthType: NONE}
      Environment:
        Variables:
          UNSNAG_SECRETS: !Ref IngressSecretsArn
          UNSNAG_PUSH_PASSWORD: !If [HasOciEvents, !Ref PushPassword, ""]
          UNSNAG_PUSH_ACCOUNTS: !Ref PushAccounts
          UNSNAG_PUSH_AUDIENCE: !Sub unsnag/${AWS::AccountId}/${AWS::StackName}

  IngressRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: unsnag
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt IngressLogs.Arn}
              - {Effect: Allow, Action: ["sqs:SendMessage"], Resource: !GetAtt Queue.Arn}
              - !If
                - HasIngressSecrets
                - {Effect: Allow, Action: ["secretsmanager:GetSecretValue"], Resource: !Ref IngressSecretsArn}
                - !Ref AWS::NoValue
              - !If
                - HasOciEvents
                - {Effect: Allow, Action: ["secretsmanager:GetSecretValue"], Resource: !Ref PushPassword}
                - !Ref AWS::NoValue

  IngressLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  IngressErrors:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: unsnag's ingress function failed. Its log says why.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref Ingress}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 0
      ComparisonOperator: GreaterThanThreshold
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], []]

  Remediate:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: ../../target/lambda/remediate/bootstrap.zip
      Role: !GetAtt RemediateRole.Arn
      LoggingConfig: {LogGroup: !Ref RemediateLogs}
      Timeout: 360
      # For 100,000 resources in a scope. See docs/performance.md.
      MemorySize: 1024
      VpcConfig: !If
        - HasNetwork
        - {SubnetIds: !Ref SubnetIds, SecurityGroupIds: !Ref SecurityGroupIds}
        - !Ref AWS::NoValue
      Environment:
        Variables:
          UNSNAG_SECRETS: !Ref SecretsArn
          UNSNAG_SLACK_WEBHOOK: !If [HasWebhook, !Ref Webhook, ""]
          UNSNAG_MODE: !If [HasMode, !Ref Mode, !If [MayRead, !Ref AwsMode, report]]
          UNSNAG_STATE: !Sub s3://${Journal}/unsnag
          UNSNAG_CONFIG: !Sub s3://${Journal}/config/unsnag.toml
          # Serves while that object is missing. It has no keep list, so it only reports.
          UNSNAG_CONFIG_TEXT: !If [MayRead, !Sub "mode = 'report'\n[[scope]]\naws = '${AWS::Region}'\n", ""]
      Events:
        Work:
          Type: SQS
          Properties:
            Queue: !GetAtt Queue.Arn
            # One slow scope then delays no other.
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 20}
        Digest:
          Type: Schedule
          Properties: {Schedule: "cron(0 8 ? * MON *)", Input: '{"action": "digest"}'}

  RemediateRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: unsnag
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt RemediateLogs.Arn}
              - {Effect: Allow, Action: ["sqs:SendMessage"], Resource: !GetAtt Queue.Arn}
              - Effect: Allow
                Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
                Resource: !GetAtt Queue.Arn
              - !If
                - HasSecrets
                - {Effect: Allow, Action: ["secretsmanager:GetSecretValue"], Resource: !Ref SecretsArn}
                - !Ref AWS::NoValue
              - !If
                - HasWebhook
                - {Effect: Allow, Action: ["secretsmanager:GetSecretValue"], Resource: !Ref Webhook}
                - !Ref AWS::NoValue
              - {Effect: Allow, Action: ["s3:ListBucket"], Resource: !GetAtt Journal.Arn}
              - {Effect: Allow, Action: ["s3:GetObject"], Resource: !Sub "${Journal.Arn}/config/unsnag.toml"}
              - Effect: Allow
                Action: ["s3:GetObject", "s3:PutObject", "s3:DeleteObject"]
                Resource: !Sub ${Journal.Arn}/unsnag/*
              # For Lambda's own interfaces. The key is set on every call that the function's code makes, and on no other.
              - !If
                - HasNetwork
                - Effect: Allow
                  Action:
                    - ec2:CreateNetworkInterface
                    - ec2:DeleteNetworkInterface
                    - ec2:DescribeNetworkInterfaces
                    - ec2:DescribeSubnets
                    - ec2:AssignPrivateIpAddresses
                    - ec2:UnassignPrivateIpAddresses
                  Resource: "*"
                  Condition: {"Null": {"lambda:SourceFunctionArn": "true"}}
                - !Ref AWS::NoValue
              - !If
                - HasAwsRoles
                - {Effect: Allow, Action: ["sts:AssumeRole"], Resource: !Ref AwsRoleArns}
                - !Ref AWS::NoValue
              - !If
                - HasOrganization
                - {Effect: Allow, Action: ["organizations:DescribeAccount", "organizations:ListAccounts"], Resource: "*"}
                - !Ref AWS::NoValue
              - !If
                - HasOrganization
                - Effect: Allow
                  Action: ["sts:AssumeRole"]
                  Resource: !Sub arn:${AWS::Partition}:iam::*:role/${OrganizationRoleName}
                  Condition: {StringEquals: {"aws:ResourceOrgID": !Ref OrganizationId}}
                - !Ref AWS::NoValue

  Reads:
    Type: AWS::IAM::Policy
    Condition: MayRead
    Properties:
      Roles: [!Ref RemediateRole]
      PolicyName: unsnag-reads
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
      Roles: [!Ref RemediateRole]
      PolicyName: unsnag-deletes
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          # For doctor, which asks IAM what the role may delete.
          - {Effect: Allow, Action: ["iam:SimulatePrincipalPolicy"], Resource: !GetAtt RemediateRole.Arn}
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

  Operators:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Operates unsnag, by invoking its function or with the command line on its store.
      Groups: !If [HasOperators, !Ref OperatorGroups, !Ref AWS::NoValue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: ["lambda:InvokeFunction"], Resource: !GetAtt Remediate.Arn}
          - {Effect: Allow, Action: ["s3:ListBucket"], Resource: !GetAtt Journal.Arn}
          - {Effect: Allow, Action: ["s3:GetObject"], Resource: !Sub "${Journal.Arn}/config/unsnag.toml"}
          - Effect: Allow
            Action: ["s3:GetObject", "s3:PutObject", "s3:DeleteObject"]
            Resource: !Sub ${Journal.Arn}/unsnag/*

  RemediateLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  RemediateErrors:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: unsnag's remediate function failed. Its log says why.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref Remediate}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 0
      ComparisonOperator: GreaterThanThreshold
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], []]

  Sweep:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: ../../target/lambda/sweep/bootstrap.zip
      Role: !GetAtt SweepRole.Arn
      LoggingConfig: {LogGroup: !Ref SweepLogs}
      Timeout: 120
      Environment:
        Variables:
          UNSNAG_STATE: !Sub s3://${Journal}/unsnag
          UNSNAG_CONFIG: !Sub s3://${Journal}/config/unsnag.toml
          UNSNAG_CONFIG_TEXT: !If [MayRead, !Sub "mode = 'report'\n[[scope]]\naws = '${AWS::Region}'\n", ""]
      Events:
        Hourly:
          Type: Schedule
          Properties: {Schedule: rate(1 hour)}

  SweepRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: unsnag
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt SweepLogs.Arn}
              - {Effect: Allow, Action: ["sqs:SendMessage"], Resource: !GetAtt Queue.Arn}
              - {Effect: Allow, Action: ["s3:ListBucket"], Resource: !GetAtt Journal.Arn}
              - {Effect: Allow, Action: ["s3:GetObject"], Resource: !Sub "${Journal.Arn}/config/unsnag.toml"}
              - {Effect: Allow, Action: ["s3:GetObject"], Resource: !Sub "${Journal.Arn}/unsnag/open/*"}

  SweepLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  SweepErrors:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: unsnag's sweep function failed. Its log says why.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref Sweep}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 0
      ComparisonOperator: GreaterThanThreshold
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], []]

  SweepStopped:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: unsnag has not swept for three hours.
      Namespace: AWS/Lambda
      MetricName: Invocations
      Dimensions: [{Name: FunctionName, Value: !Ref Sweep}]
      Statistic: Sum
      Period: 3600
      EvaluationPeriods: 3
      Threshold: 1
      ComparisonOperator: LessThanThreshold
      TreatMissingData: breaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], []]

  ClusterDeleted:
    Type: AWS::Events::Rule
    Properties:
      State: !Ref AwsEvents
      EventPattern:
        source: [aws.eks]
        detail-type: [AWS API Call via CloudTrail]
        detail: {eventSource: [eks.amazonaws.com], eventName: [DeleteCluster], errorCode: [{exists: false}]}
      Targets: [{Id: queue, Arn: !GetAtt Queue.Arn}]

  DeletionRefused:
    Type: AWS::Events::Rule
    Properties:
      State: !Ref AwsEvents
      EventPattern:
        source: [aws.ec2]
        detail-type: [AWS API Call via CloudTrail]
        detail:
          eventSource: [ec2.amazonaws.com]
          eventName: [DeleteSubnet, DeleteVpc, DeleteSecurityGroup, DetachInternetGateway, DeleteInternetGateway]
          errorCode: [Client.DependencyViolation]
          # Never unsnag's own refusals. anything-but alone would drop the callers that have no ARN.
          userIdentity:
            arn:
              - anything-but:
                  prefix: !Sub arn:${AWS::Partition}:sts::${AWS::AccountId}:assumed-role/${RemediateRole}/
              - exists: false
      Targets: [{Id: queue, Arn: !GetAtt Queue.Arn}]

  Trail:
    Type: AWS::CloudTrail::Trail
    Condition: HasTrail
    DependsOn: TrailMayWrite
    Properties:
      TrailName: !Ref AWS::StackName
      S3BucketName: !Ref TrailLogs
      IsLogging: true
      EventSelectors: [{ReadWriteType: WriteOnly, IncludeManagementEvents: true}]

  TrailLogs:
    Type: AWS::S3::Bucket
    Condition: HasTrail
    # A bucket that is not empty would keep the stack from being deleted.
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      LifecycleConfiguration: {Rules: [{Status: Enabled, ExpirationInDays: !Ref LogRetentionDays}]}

  TrailMayWrite:
    Type: AWS::S3::BucketPolicy
    Condition: HasTrail
    Properties:
      Bucket: !Ref TrailLogs
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: cloudtrail.amazonaws.com}
            Action: ["s3:GetBucketAcl", "s3:PutObject"]
            Resource: [!GetAtt TrailLogs.Arn, !Sub "${TrailLogs.Arn}/AWSLogs/${AWS::AccountId}/*"]
            Condition:
              ArnEquals:
                aws:SourceArn: !Sub arn:${AWS::Partition}:cloudtrail:${AWS::Region}:${AWS::AccountId}:trail/${AWS::StackName}

  RulesMayEnqueue:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Queue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt Queue.Arn
            Condition: {ArnEquals: {"aws:SourceArn": [!GetAtt ClusterDeleted.Arn, !GetAtt DeletionRefused.Arn]}}

  OrganizationMayForward:
    Type: AWS::Events::EventBusPolicy
    Condition: HasOrganization
    Properties:
      StatementId: !Sub ${AWS::StackName}-forwarding
      Statement:
        Effect: Allow
        Principal: "*"
        Action: events:PutEvents
        Resource: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/default
        Condition:
          StringEquals: {"aws:PrincipalOrgID": !Ref OrganizationId}
          ForAllValues:StringEquals: {"events:source": [aws.eks, aws.ec2]}

Outputs:
  State: {Description: "For --state or UNSNAG_STATE.", Value: !Sub "s3://${Journal}/unsnag"}
  Config: {Description: Copy unsnag.toml here., Value: !Sub "s3://${Journal}/config/unsnag.toml"}
  OperatorPolicyArn: {Description: For operators' roles and permission sets., Value: !Ref Operators}
  PushPasswordArn: {Condition: HasOciEvents, Description: For OCI's subscription., Value: !Ref PushPassword}
  IngressUrl: {Description: "For OCI's subscription and the GCP module. Slack's request URL is this, then slack.", Value: !GetAtt IngressUrl.FunctionUrl}
  PushAudience: {Description: For the GCP module., Value: !Sub "unsnag/${AWS::AccountId}/${AWS::StackName}"}
  RemediateRoleName: {Description: For the GCP module., Value: !Ref RemediateRole}
  RemediateFunction: {Description: For manual invokes., Value: !Ref Remediate}
  RemediateRoleArn: {Description: For account.yaml., Value: !GetAtt RemediateRole.Arn}
  EventBusArn:
    Description: For account.yaml.
    Value: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/default
