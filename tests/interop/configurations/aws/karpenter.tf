# The shape of terraform-aws-modules' EKS module with Karpenter: its node group is Karpenter's to fill, so no node is in the state.
resource "aws_subnet" "private" {
  for_each          = { a = "10.0.11.0/24", b = "10.0.12.0/24" }
  vpc_id            = aws_vpc.main.id
  cidr_block        = each.value
  availability_zone = "us-east-1${each.key}"
  tags              = { "karpenter.sh/discovery" = "shop" }
  timeouts { delete = local.patience }
}

resource "aws_security_group" "karpenter" {
  name_prefix = "shop-node-"
  description = "EKS node shared security group"
  vpc_id      = aws_vpc.main.id
  tags        = { Name = "shop-node", "kubernetes.io/cluster/shop" = "owned", "karpenter.sh/discovery" = "shop" }
  timeouts { delete = local.patience }
}

resource "aws_eks_cluster" "this" {
  name     = "shop"
  role_arn = "arn:aws:iam::111122223333:role/eks-cluster"
  vpc_config {
    subnet_ids = [for subnet in aws_subnet.private : subnet.id]
  }
  depends_on = [aws_security_group.karpenter, aws_security_group.nodes, aws_subnet.public, aws_internet_gateway.main]
}

output "cluster" {
  value = aws_eks_cluster.this.arn
}

output "private_subnets" {
  value = [for subnet in aws_subnet.private : subnet.id]
}

output "karpenter" {
  value = aws_security_group.karpenter.id
}
