AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: unsnag finishes the cloud deletions that Kubernetes and Terraform leave stuck. See docs/deploy.md.

Parameters:
  SecretsArn:
    Type: String
    AllowedPattern: "arn:.+:secretsmanager:.+"
    Description: A secret that holds remediate's variables as a JSON object, for the clouds' credentials and for chat.
  IngressSecretsArn:
    Type: String
    AllowedPattern: "(arn:.+:secretsmanager:.+)?"
    Default: ""
    Description: A secret with UNSNAG_PUSH_PASSWORD for OCI's events, and UNSNAG_SLACK_SIGNING_SECRET for buttons.
  PushAccounts:
    Type: String
    Default: ""
    Description: The Google service accounts that may push events, with commas between them.
  SubnetIds:
    Type: CommaDelimitedList
    Default: ""
    Description: Subnets from which private clusters can be reached. They need a way out to the internet.
  SecurityGroupIds: {Type: CommaDelimitedList, Default: "", Description: For those subnets.}
  AlarmTopicArn: {Type: String, Default: "", Description: An SNS topic for the alarms.}
  AwsEvents:
    Type: String
    AllowedValues: [ENABLED, DISABLED]
    Default: ENABLED
    Description: Queues EKS's and EC2's deletion events. They come only if a CloudTrail trail is logging.
  AwsMode:
    Type: String
    AllowedValues: [none, report, ask, fix]
    Default: report
    Description: remediate's rights in this account. Only ask and fix let it delete, and none lets it not even read.
  AwsRoleArns:
    Type: CommaDelimitedList
    Default: ""
    Description: The roles that account.yaml made in other accounts. A * may stand for the account.
  OrganizationId:
    Type: String
    AllowedPattern: "(o-[a-z0-9]+)?"
    Default: ""
    Description: Lets the accounts of this organization forward their events here.
  LogRetentionDays: {Type: Number, Default: 30}
  Architecture: {Type: String, AllowedValues: [x86_64, arm64], Default: x86_64}

Conditions:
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
      VpcConfig: !If
        - HasNetwork
        - {SubnetIds: !Ref SubnetIds, SecurityGroupIds: !Ref SecurityGroupIds}
        - !Ref AWS::NoValue
      Environment:
        Variables:
          UNSNAG_SECRETS: !Ref SecretsArn
          UNSNAG_STATE: !Sub s3://${Journal}/unsnag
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
      ManagedPolicyArns: !If
        - HasNetwork
        - [!Sub "arn:${AWS::Partition}:iam::aws:policy/service-role/AWSLambdaVPCAccessExecutionRole"]
        - []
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
              - {Effect: Allow, Action: ["secretsmanager:GetSecretValue"], Resource: !Ref SecretsArn}
              - {Effect: Allow, Action: ["s3:ListBucket"], Resource: !GetAtt Journal.Arn}
              - Effect: Allow
                Action: ["s3:GetObject", "s3:PutObject", "s3:DeleteObject"]
                Resource: !Sub ${Journal.Arn}/unsnag/*
              - !If
                - HasAwsRoles
                - {Effect: Allow, Action: ["sts:AssumeRole"], Resource: !Ref AwsRoleArns}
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
              - eks:ListClusters
              - eks:DescribeCluster
              - cloudtrail:LookupEvents
              - elasticloadbalancing:DescribeLoadBalancers
              - elasticloadbalancing:DescribeTags
              - elasticloadbalancing:DescribeLoadBalancerAttributes
              - elasticloadbalancing:DescribeInstanceHealth
              - elasticloadbalancing:DescribeTargetGroups
              - elasticloadbalancing:DescribeTargetHealth
              - ec2:DescribeSecurityGroups
              - ec2:DescribeSecurityGroupRules
              - ec2:DescribeNetworkInterfaces
              - ec2:DescribeAddresses
              - ec2:DescribeInstances
              - ec2:DescribeVolumes
              - ec2:DescribeSubnets
              - ec2:DescribeVpcs
              - ec2:DescribeInternetGateways
              - ec2:DescribeRouteTables
              - ec2:DescribeNetworkAcls
              - ec2:DescribeVpcEndpoints
              - ec2:DescribeVpcEndpointServiceConfigurations

  Deletes:
    Type: AWS::IAM::Policy
    Condition: MayDelete
    Properties:
      Roles: [!Ref RemediateRole]
      PolicyName: unsnag-deletes
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          # For the backups.
          - Effect: Allow
            Resource: "*"
            Action:
              - elasticloadbalancing:DescribeLoadBalancerPolicies
              - elasticloadbalancing:DescribeListeners
              - elasticloadbalancing:DescribeListenerCertificates
              - elasticloadbalancing:DescribeRules
              - elasticloadbalancing:DescribeTargetGroupAttributes
          - Effect: Allow
            Action: ["elasticloadbalancing:DeleteLoadBalancer", "elasticloadbalancing:DeleteTargetGroup"]
            Resource: "*"
            Condition: {"Null": {"aws:ResourceTag/kubernetes.io/service-name": "false"}}
          - Effect: Allow
            Action: ["elasticloadbalancing:DeleteLoadBalancer", "elasticloadbalancing:DeleteTargetGroup"]
            Resource: "*"
            Condition: {"Null": {"aws:ResourceTag/elbv2.k8s.aws/cluster": "false"}}
          - Effect: Allow
            Action: ["elasticloadbalancing:DeleteLoadBalancer", "elasticloadbalancing:DeleteTargetGroup"]
            Resource: "*"
            Condition: {"Null": {"aws:ResourceTag/ingress.k8s.aws/cluster": "false"}}
          - Effect: Allow
            Action: ["elasticloadbalancing:DeleteLoadBalancer", "elasticloadbalancing:DeleteTargetGroup"]
            Resource: "*"
            Condition: {"Null": {"aws:ResourceTag/eks:eks-cluster-name": "false"}}
          # A condition cannot say "any kubernetes.io/cluster/ tag", and the rules are in the user's own groups.
          - Effect: Allow
            Action: ["ec2:DeleteSecurityGroup", "ec2:RevokeSecurityGroupIngress", "ec2:RevokeSecurityGroupEgress"]
            Resource: !Sub arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:security-group/*
          - Effect: Allow
            Action: ["ec2:DeleteNetworkInterface"]
            Resource: "*"
            Condition: {"Null": {"aws:ResourceTag/node.k8s.amazonaws.com/instance_id": "false"}}
          - Effect: Allow
            Action: ["ec2:ReleaseAddress"]
            Resource: "*"
            Condition: {"Null": {"aws:ResourceTag/unsnag-release": "false"}}
          - Effect: Deny
            Action: ["elasticloadbalancing:Delete*", "ec2:Delete*", "ec2:Revoke*", "ec2:ReleaseAddress"]
            Resource: "*"
            Condition: {"Null": {"aws:ResourceTag/unsnag-keep": "false"}}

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
  IngressUrl: {Description: "For the OCI and GCP modules. Slack's request URL is this, then slack.", Value: !GetAtt IngressUrl.FunctionUrl}
  PushAudience: {Description: For the GCP module., Value: !Sub "unsnag/${AWS::AccountId}/${AWS::StackName}"}
  RemediateRoleName: {Description: For the GCP module., Value: !Ref RemediateRole}
  RemediateFunction: {Description: For manual invokes., Value: !Ref Remediate}
  RemediateRoleArn: {Description: For account.yaml., Value: !GetAtt RemediateRole.Arn}
  EventBusArn:
    Description: For account.yaml.
    Value: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/default
